//===- kiln.cpp - The compiler driver -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Driver.h"
#include "kiln/Bundle/Files.h"
#include "kiln/Compiler/Registration.h"
#include "kiln/Support/Reproducer.h"
#include "kiln/Target/VISA/VISA.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/WithColor.h"

using namespace kiln;
using namespace kiln::driver;
using namespace mlir;
namespace cl = llvm::cl;

cl::SubCommand &driver::getCompileCommand() {
  static cl::SubCommand command("compile", "Compile kernels for GPUs");
  return command;
}

cl::SubCommand &driver::getRunCommand() {
  static cl::SubCommand command("run", "Run a kernel on a GPU, or without one");
  return command;
}

cl::SubCommand &driver::getInspectCommand() {
  static cl::SubCommand command("inspect", "Show what a bundle holds");
  return command;
}

cl::OptionCategory &driver::getCategory() {
  static cl::OptionCategory category("Options");
  return category;
}

/// The shared flags that were given, in order, with their values.
static SmallVector<std::pair<StringRef, std::string>> settings;

namespace {

/// A flag of both `compile` and `run`. Its meaning is `Request::set`'s, as it
/// is for the libraries' options.
template <typename T>
struct SharedFlag : cl::opt<T> {
  template <typename... Modifiers>
  SharedFlag(StringRef name, StringRef description,
             const Modifiers &...modifiers)
      : cl::opt<T>(name, cl::desc(description), cl::cat(getCategory()),
                   cl::sub(getCompileCommand()), cl::sub(getRunCommand()),
                   modifiers...) {
    this->setCallback([name](const T &value) {
      settings.emplace_back(name, llvm::formatv("{0}", value));
    });
  }
};

} // namespace

static SharedFlag<unsigned>
    numWarps("num-warps", "Warps for each program (default: Kiln's choice)",
             cl::value_desc("N"));
static SharedFlag<unsigned>
    numStages("num-stages", "The most stages that a pipelined loop may have",
              cl::value_desc("N"));
static SharedFlag<bool> noFMA("no-fma",
                              "Do not fuse multiplications and additions");
static SharedFlag<bool>
    pdl("pdl", "Let a launch overlap the end of the one before it");
static SharedFlag<bool> cooperative("cooperative",
                                    "Keep all blocks of a launch resident");
static SharedFlag<bool>
    plainABI("plain-abi", "One entry point, with exactly the IR's arguments");
static SharedFlag<bool>
    remarks("remarks", "Say what each load, store and dot became, and why");
static SharedFlag<std::string> ptxasPath("ptxas", "The PTX assembler",
                                         cl::value_desc("PATH"));
static SharedFlag<std::string>
    libdevicePath("libdevice", "NVIDIA's math library", cl::value_desc("PATH"));
static SharedFlag<std::string> lldPath("lld", "The linker for AMD's code",
                                       cl::value_desc("PATH"));
static SharedFlag<std::string>
    deviceLibsPath("device-libs", "The folder of AMD's ocml.bc and ockl.bc",
                   cl::value_desc("DIR"));
static SharedFlag<std::string> oclocPath("ocloc", "Intel's offline compiler",
                                         cl::value_desc("PATH"));
static SharedFlag<std::string> libclcPath("libclc", "The math library for vISA",
                                          cl::value_desc("PATH"));
static SharedFlag<bool>
    viaVISA("via-visa", "Make zebins from Kiln's own vISA, not from SPIR-V");
static SharedFlag<std::string>
    e4m3("e4m3", "What f8E4M3FNUZ means in IR from Triton 3.1 or older",
         cl::value_desc("fn|fnuz"));

LogicalResult driver::refuse(const Twine &message) {
  llvm::WithColor::error(llvm::errs(), "kiln") << message << "\n";
  return failure();
}

LogicalResult driver::report(llvm::Error error) {
  return error ? refuse(llvm::toString(std::move(error))) : success();
}

FailureOr<Request> driver::readSharedFlags() {
  Request request;
  for (const auto &[name, value] : settings)
    if (failed(report(request.set(name, value))))
      return failure();
  return request;
}

Reader::Reader()
    : context(MLIRContext::Threading::DISABLED), handler(sources, &context) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
}

OwningOpRef<ModuleOp> Reader::read(StringRef path,
                                   const ImportOptions &options) {
  auto file = readFile(path);
  if (failed(report(file.takeError())))
    return nullptr;
  if (isBundle((*file)->getBuffer())) {
    (void)refuse(path + " is a bundle, which kiln-launch runs; give the IR "
                        "that it was compiled from");
    return nullptr;
  }
  llvm::SourceMgr input;
  input.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(**file, false), {});
  sources.AddNewSourceBuffer(std::move(*file), {});
  return importModule(input, &context, options);
}

bool driver::isLLVMFile(StringRef path) {
  return path.ends_with_insensitive(".ll") || path.ends_with_insensitive(".bc");
}

OwningOpRef<ModuleOp> Reader::readGenX(StringRef path, const Chip &chip,
                                       const TargetOptions &options) {
  auto file = readFile(path);
  if (failed(report(file.takeError())))
    return nullptr;
  llvm::MemoryBufferRef text = **file;
  sources.AddNewSourceBuffer(std::move(*file), {});
  return visa::selectGenXKernels(text, chip, options, &context);
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  llvm::setBugReportMsg(
      "kiln: this crash is a bug in Kiln; please report it\n");
  enableReproducers();
  for (cl::SubCommand *command : cl::getRegisteredSubcommands())
    cl::HideUnrelatedOptions(getCategory(), *command);
  cl::SetVersionPrinter(
      [](raw_ostream &os) { os << "kiln " KILN_VERSION "\n"; });
  cl::ParseCommandLineOptions(argc, argv, "Kiln compiles Triton IR for GPUs\n");

  return failed(getCompileCommand() ? compileMain()
                : getRunCommand()   ? runMain()
                : getInspectCommand()
                    ? inspectMain()
                    : refuse("give a command: compile, run or inspect"));
}
