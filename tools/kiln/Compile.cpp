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
    targets("target", cl::CommaSeparated, cl::OneOrMore,
            cl::desc("The chips to compile for"), cl::value_desc("T[,T...]"),
            cl::cat(getCategory()), cl::sub(getCompileCommand()));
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

static FailureOr<Request> getRequest() {
  FailureOr<Request> request = readSharedFlags();
  if (failed(request))
    return failure();
  request->format = &getFormatOfFile(output);
  request->name = kernelName;
  request->options.tune = tune;
  if (!prefix.empty())
    request->prefix = prefix;
  else if (output != "-")
    request->prefix = llvm::sys::path::stem(output);
  if (failed(report(request->set("target", llvm::join(targets, ",")))) ||
      (!emitName.empty() && failed(report(request->set("emit", emitName)))))
    return failure();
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
  if (inputs.size() > 1 || request.chips.size() > 1 ||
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

LogicalResult driver::compileMain() {
  FailureOr<Request> request = getRequest();
  if (failed(request))
    return failure();
  if (!planPath.empty() && getAbsolutePath(planPath) == getAbsolutePath(output))
    return refuse("--plan and -o name the same file");
  for (StringRef path : inputs)
    if (isSameFile(output, path) || isSameFile(planPath, path))
      return refuse("the output would overwrite the input '" + path + "'");
  if (llvm::any_of(inputs, isLLVMFile))
    return compileGenX(*request);

  Reader reader;
  Program program(reader.getContext());
  for (StringRef path : inputs) {
    OwningOpRef<ModuleOp> module = reader.read(path, request->import);
    if (!module || failed(program.add(std::move(module))))
      return failure();
  }

  // Threads cost a single job more than they save.
  reader.getContext()->enableMultithreading(
      tune || request->chips.size() * program.getKernels().size() > 1);
  FailureOr<Output> result =
      withProgress(program, [&] { return produce(program, *request); });
  if (failed(result))
    return failure();
  SmallVector<OutputFile> files = {{output, {result->bytes}}};
  if (!planPath.empty())
    files.push_back({planPath, {result->plan}});
  return report(writeFiles(files));
}
