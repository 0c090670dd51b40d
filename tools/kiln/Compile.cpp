//===- Compile.cpp - kiln compile -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Driver.h"
#include "Progress.h"
#include "kiln/Bundle/Files.h"
#include "kiln/Target/VISA/Printer.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace kiln;
using namespace kiln::driver;
using namespace mlir;
namespace cl = llvm::cl;

static cl::list<std::string> inputs(cl::Positional, cl::OneOrMore,
                                    cl::desc("INPUT..."),
                                    cl::cat(getCategory()),
                                    cl::sub(getCompileCommand()));
static cl::list<std::string>
    targets("target", cl::CommaSeparated,
            cl::desc("The chips to compile for, and to keep of a bundle"),
            cl::value_desc("T[,T...]"), cl::cat(getCategory()),
            cl::sub(getCompileCommand()));
static cl::opt<std::string>
    output("o", cl::Required,
           cl::desc("The output file, or - for standard output"),
           cl::value_desc("OUT"), cl::cat(getCategory()),
           cl::sub(getCompileCommand()));
static cl::opt<std::string> emitName(
    "emit",
    cl::desc("What to write (default: by OUT's extension, else bundle)"),
    cl::value_desc("KIND"), cl::cat(getCategory()),
    cl::sub(getCompileCommand()));
static cl::opt<std::string> kernelName("name", cl::desc("Rename the kernel"),
                                       cl::value_desc("NAME"),
                                       cl::cat(getCategory()),
                                       cl::sub(getCompileCommand()));

static cl::opt<std::string>
    prefix("prefix",
           cl::desc("What a header's names start with (default: OUT's stem)"),
           cl::value_desc("NAME"), cl::cat(getCategory()),
           cl::sub(getCompileCommand()));

static cl::opt<std::string>
    planPath("plan", cl::desc("Also write the launch plan, as JSON"),
             cl::value_desc("FILE"), cl::cat(getCategory()),
             cl::sub(getCompileCommand()));

static cl::opt<bool>
    tune("tune",
         cl::desc("Add the candidates that `kiln-launch --tune` chooses among"),
         cl::cat(getCategory()), cl::sub(getCompileCommand()));

static cl::opt<std::string>
    headerPath("header",
               cl::desc("Also write the declarations of a .c or a .o"),
               cl::value_desc("FILE"), cl::cat(getCategory()),
               cl::sub(getCompileCommand()));

static cl::opt<bool> compress("compress",
                              cl::desc("Compress the bundle, as format 2 does"),
                              cl::cat(getCategory()),
                              cl::sub(getCompileCommand()));

namespace {
/// A flag that may be repeated, and whose meaning is `Request::set`'s.
struct RepeatedFlag : cl::list<std::string> {
  RepeatedFlag(StringRef name, StringRef value, StringRef description)
      : cl::list<std::string>(name, cl::desc(description),
                              cl::value_desc(value), cl::cat(getCategory()),
                              cl::sub(getCompileCommand())) {
    setCallback([name](const std::string &text) {
      getSettings().push_back({name.str(), text});
    });
  }
};
} // namespace

static RepeatedFlag kernels("kernel", "NAME[,NAME...]",
                            "Keep only these kernels");
static RepeatedFlag constants("constant", "[KERNEL:]NAME=VALUE",
                              "Say what a constant in the IR is");
static RepeatedFlag choices("choice", "[KERNEL:]NAME=VALUE",
                            "The same, for one that callers never give");
static RepeatedFlag guards("guard", "[KERNEL:]EXPR",
                           "Take only calls for which this holds");
static RepeatedFlag grids("grid", "[KERNEL:]X[,Y[,Z]]",
                          "Compute the grid from arguments and constants");

static FailureOr<Request> getRequest() {
  FailureOr<Request> request = readSharedFlags();
  if (failed(request))
    return failure();
  request->format = &getFormatOfFile(output);
  request->name = kernelName;
  request->options.tune = tune;
  request->compress = compress;
  if (!prefix.empty())
    request->prefix = prefix;
  else if (StringRef path = headerPath.empty() ? output : headerPath;
           path != "-")
    request->prefix = llvm::sys::path::stem(path);
  if ((!targets.empty() &&
       failed(report(request->set("target", llvm::join(targets, ","))))) ||
      (!emitName.empty() && failed(report(request->set("emit", emitName)))))
    return failure();
  if (!headerPath.empty() && !request->format->isLinked())
    return refuse("--header goes with --emit c or --emit object");
  return request;
}

static bool isSameFile(StringRef a, StringRef b) {
  return llvm::sys::fs::is_regular_file(a) && llvm::sys::fs::equivalent(a, b);
}

static SmallString<128> getAbsolutePath(StringRef given) {
  SmallString<128> path = given;
  (void)llvm::sys::fs::make_absolute(path);
  llvm::sys::path::remove_dots(path, /*remove_dot_dot=*/true);
  return path;
}

static LogicalResult compileGenX(const Request &request) {
  if (inputs.size() > 1 || request.chips.size() != 1 ||
      request.format->code != OutputKind::VISA || !planPath.empty() || tune)
    return refuse("GenX LLVM IR compiles with --emit visa, from one file, for "
                  "one target and without a plan");
  Reader reader;
  OwningOpRef<ModuleOp> module =
      reader.readGenX(inputs[0], *request.chips[0], request.options.target);
  if (!module)
    return failure();
  if (!kernelName.empty()) {
    auto kernels = module->getOps<visa::KernelOp>();
    if (!llvm::hasSingleElement(kernels))
      return refuse("--name needs one kernel, but there are several");
    visa::KernelOp kernel = *kernels.begin();
    kernel.setKernelName(kernelName);
    if (failed(kernel.verify()))
      return failure();
  }
  return report(writeFile(output, visa::printAssembly(*module)));
}

static LogicalResult checkOutputs() {
  SmallVector<const cl::opt<std::string> *> given;
  for (const cl::opt<std::string> *file : {&output, &planPath, &headerPath}) {
    if (file->empty())
      continue;
    for (const cl::opt<std::string> *other : given)
      if (getAbsolutePath(*file) == getAbsolutePath(*other))
        return refuse("--" + file->ArgStr + " and " +
                      (other == &output ? "-" : "--") + other->ArgStr +
                      " name the same file");
    for (StringRef path : inputs)
      if (isSameFile(*file, path))
        return refuse("the output would overwrite the input '" + path + "'");
    given.push_back(file);
  }
  return success();
}

LogicalResult driver::compileMain() {
  FailureOr<Request> request = getRequest();
  if (failed(request) || failed(checkOutputs()))
    return failure();
  if (llvm::any_of(inputs, isLLVMFile))
    return compileGenX(*request);

  Reader reader;
  MLIRContext *context = reader.getContext();
  Inputs all(context, *request);
  for (StringRef path : inputs)
    if (failed(reader.read(path, request->import, all)))
      return failure();

  // Threads cost a single job more than they save.
  size_t numKernels = all.countKernelsToCompile();
  context->enableMultithreading(tune || request->chips.size() * numKernels > 1);
  FailureOr<Output> result =
      withProgress(context, numKernels, [&] { return all.produce(); });
  if (failed(result))
    return failure();
  SmallVector<OutputFile> files = {{output, {result->bytes}}};
  if (!planPath.empty())
    files.push_back({planPath, {result->plan}});
  if (!headerPath.empty())
    files.push_back({headerPath, {result->declarations}});
  return report(writeFiles(files));
}
