//===- kiln-opt.cpp - Runs Kiln's passes on IR ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TestPasses.h"

#include "kiln/Bundle/Files.h"
#include "kiln/Compiler/Registration.h"
#include "kiln/Import/Import.h"
#include "kiln/Process/Tool.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
namespace cl = llvm::cl;

static cl::opt<kiln::E4M3Format> e4m3(
    "e4m3", cl::desc("What f8E4M3FNUZ means in IR from before Triton 3.2"),
    cl::values(clEnumValN(kiln::E4M3Format::FN, "fn", "NVIDIA's format"),
               clEnumValN(kiln::E4M3Format::FNUZ, "fnuz", "AMD's format")));

static cl::opt<bool>
    testImport("test-import",
               cl::desc("Read the input as the compiler does, with its checks "
                        "and locations, and print it without running passes"));

static LogicalResult report(const std::string &error) {
  llvm::WithColor::error() << error << "\n";
  return failure();
}

static LogicalResult run(StringRef inputPath, StringRef outputPath,
                         DialectRegistry &registry,
                         const MlirOptMainConfig &config) {
  std::string error;
  auto input = openInputFile(inputPath, &error);
  if (!input)
    return report(error);
  llvm::SourceMgr sourceMgr;
  sourceMgr.AddNewSourceBuffer(std::move(input), SMLoc());
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  SourceMgrDiagnosticHandler handler(sourceMgr, &context);
  kiln::ImportOptions options;
  if (e4m3.getNumOccurrences())
    options.e4m3 = e4m3;

  std::string text;
  llvm::raw_string_ostream stream(text);
  if (testImport) {
    auto module = kiln::importModule(sourceMgr, &context, options);
    if (!module)
      return failure();
    module->print(stream);
  } else {
    auto upgraded = kiln::upgradeSource(sourceMgr, &context, options);
    if (!upgraded ||
        failed(MlirOptMain(stream, std::move(upgraded), registry, config)))
      return failure();
  }

  if (llvm::Error unwritten = kiln::writeFile(outputPath, text))
    return report(toString(std::move(unwritten)));
  return success();
}

int main(int argc, char **argv) {
  kiln::handleSignals();
  DialectRegistry registry;
  kiln::registerDialects(registry);
  kiln::registerPasses();
  kiln::registerTestPasses();
  kiln::registerTestAddressFactsPass();
  auto [input, output] =
      registerAndParseCLIOptions(argc, argv, "Kiln's pass driver\n", registry);
  auto config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));
  llvm::InitLLVM init(argc, argv);
  return kiln::finishOutput(
      "kiln-opt", asMainReturnCode(run(input, output, registry, config)));
}
