//===- Compile.cpp - kiln compile -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Driver.h"
#include "kiln/Bundle/Files.h"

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

static cl::opt<bool>
    tune("tune",
         cl::desc("Add the candidates that `kiln-launch --tune` chooses among"),
         cl::cat(getCategory()), cl::sub(getCompileCommand()));

namespace {

struct Format {
  StringLiteral name;
  StringLiteral extension;
  /// Set for what a back end writes.
  std::optional<OutputKind> code = std::nullopt;
};

} // namespace

static constexpr Format formats[] = {
    {"bundle", ".kiln"},
    {"gpu", ".mlir"},
    {"llvm", ".ll", OutputKind::LLVM},
    {"ptx", ".ptx", OutputKind::PTX},
    {"cubin", ".cubin", OutputKind::Cubin},
    {"amdgcn", ".amdgcn", OutputKind::AMDGCN},
    {"hsaco", ".hsaco", OutputKind::HSACO},
    {"spirv", ".spv", OutputKind::SPIRV},
    {"zebin", ".zebin", OutputKind::Zebin},
};
static constexpr const Format &bundleFormat = formats[0];

static FailureOr<const Format *> getFormat() {
  for (const Format &format : formats)
    if (emitName.empty()
            ? format.extension == llvm::sys::path::extension(output)
            : format.name == emitName)
      return &format;
  if (emitName.empty())
    return &bundleFormat;
  auto names = llvm::map_range(formats, [](const Format &f) { return f.name; });
  return refuse("unknown --emit '" + emitName + "'; the kinds are " +
                llvm::join(names, ", "));
}

static FailureOr<std::string> produce(const Program &program,
                                      ArrayRef<const Chip *> chips,
                                      const Format &format,
                                      const CompileOptions &options) {
  if (&format == &bundleFormat) {
    FailureOr<Bundle> bundle = compile(program, chips, options);
    if (failed(bundle))
      return failure();
    return serializeBundle(*bundle);
  }

  if (chips.size() > 1)
    return refuse(
        "only a bundle holds several targets; give one --target for " +
        format.name);
  FailureOr<LoweredProgram> lowered =
      LoweredProgram::lower(program, *chips.front(), options);
  if (failed(lowered))
    return failure();
  if (!format.code) {
    std::string text;
    llvm::raw_string_ostream os(text);
    lowered->getRoot().print(os);
    return text;
  }
  if (failed(lowered->finish()))
    return failure();
  return emit(lowered->getModule(), *format.code, options.target);
}

LogicalResult driver::compileMain() {
  llvm::SetVector<const Chip *> chips;
  for (StringRef target : targets) {
    llvm::Expected<const Chip &> chip = lookupChip(target.trim());
    if (!chip)
      return report(chip.takeError());
    chips.insert(&*chip);
  }
  FailureOr<const Format *> format = getFormat();
  FailureOr<CompileOptions> options = getCompileOptions();
  if (failed(format) || failed(options))
    return failure();

  options->tune = tune;
  if (tune && *format != &bundleFormat)
    return refuse("only a bundle holds the candidates of --tune");

  Reader reader;
  Program program(reader.getContext());
  for (StringRef path : inputs) {
    if (llvm::sys::fs::is_regular_file(output) &&
        llvm::sys::fs::equivalent(path, output))
      return refuse("the output would overwrite the input '" + path + "'");
    OwningOpRef<ModuleOp> module = reader.read(path);
    if (!module || failed(program.add(std::move(module))))
      return failure();
  }
  if (!kernelName.empty() && failed(program.rename(kernelName)))
    return failure();

  // Threads cost a single job more than they save.
  reader.getContext()->enableMultithreading(
      tune || chips.size() * program.getKernels().size() > 1);
  FailureOr<std::string> bytes =
      produce(program, chips.getArrayRef(), **format, *options);
  if (failed(bytes))
    return failure();
  return report(writeFile(output, *bytes));
}
