//===- Command.cpp - The kiln command, as a function ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Driver.h"
#include "kiln/Process/Tool.h"
#include "kiln/Support/Reproducer.h"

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

LogicalResult driver::refuse(const Twine &message) {
  llvm::WithColor::error(llvm::errs(), "kiln") << message << "\n";
  return failure();
}

LogicalResult driver::report(llvm::Error error) {
  return error ? refuse(llvm::toString(std::move(error))) : success();
}

int driver::runCommand(int argc, const char **argv,
                       std::vector<Setting> defaults) {
  getSettings() = std::move(defaults);
  handleSignals();
  llvm::InitLLVM init(argc, argv);
  llvm::setBugReportMsg(
      "kiln: this crash is a bug in Kiln; please report it\n");
  enableReproducers();
  for (cl::SubCommand *command : cl::getRegisteredSubcommands())
    cl::HideUnrelatedOptions(getCategory(), *command);
  cl::SetVersionPrinter(
      [](raw_ostream &os) { os << "kiln " KILN_VERSION "\n"; });
  cl::ParseCommandLineOptions(argc, argv, "Kiln compiles Triton IR for GPUs\n");

  LogicalResult result =
      getCompileCommand()   ? compileMain()
      : getRunCommand()     ? runMain()
      : getInspectCommand() ? inspectMain()
                            : refuse("give a command: compile, run or inspect");
  return finishOutput("kiln", failed(result));
}
