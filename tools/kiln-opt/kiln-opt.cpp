//===- kiln-opt.cpp - Runs Kiln's passes on IR ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TestPasses.h"
#include "Upstream.h"

#include "kiln/Bundle/Files.h"
#include "kiln/Compiler/Registration.h"
#include "kiln/Import/Import.h"
#include "kiln/Process/Tool.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Support/ToolUtilities.h"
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

/// Runs `action`, and prints or verifies its diagnostics as `config` says.
/// Returns whether the chunk passes.
static LogicalResult diagnose(llvm::SourceMgr &sourceMgr, MLIRContext &context,
                              const MlirOptMainConfig &config,
                              function_ref<LogicalResult()> action) {
  if (!config.shouldVerifyDiagnostics()) {
    SourceMgrDiagnosticHandler printer(sourceMgr, &context);
    return action();
  }
  SourceMgrDiagnosticVerifierHandler verifier(sourceMgr, &context,
                                              config.verifyDiagnosticsLevel());
  (void)action();
  return verifier.verify();
}

/// Each chunk is upgraded alone, as it may be from another release than the
/// next.
static LogicalResult runChunk(std::unique_ptr<llvm::MemoryBuffer> chunk,
                              raw_ostream &os, DialectRegistry &registry,
                              MlirOptMainConfig config) {
  llvm::SourceMgr sourceMgr;
  sourceMgr.AddNewSourceBuffer(std::move(chunk), SMLoc());
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  kiln::ImportOptions options;
  if (e4m3.getNumOccurrences())
    options.e4m3 = e4m3;

  if (testImport)
    return diagnose(sourceMgr, context, config, [&] {
      auto module = kiln::importModule(sourceMgr, &context, options);
      if (module)
        module->print(os);
      return success(static_cast<bool>(module));
    });

  std::vector<Diagnostic> diagnostics;
  std::unique_ptr<llvm::MemoryBuffer> upgraded;
  {
    ScopedDiagnosticHandler collect(&context, [&](Diagnostic &diagnostic) {
      diagnostics.push_back(std::move(diagnostic));
    });
    upgraded = kiln::upgradeSource(sourceMgr, &context, options);
  }
  auto replay = [&] {
    for (Diagnostic &diagnostic : diagnostics)
      context.getDiagEngine().emit(std::move(diagnostic));
    return success(upgraded != nullptr);
  };
  if (!upgraded)
    return diagnose(sourceMgr, context, config, replay);
  // What the chunk expects is then left for the passes to meet.
  (void)diagnose(sourceMgr, context, MlirOptMainConfig(), replay);
  return MlirOptMain(os, std::move(upgraded), registry,
                     config.splitInputFile(""));
}

/// A copy of `chunk` that has the name of its `file`, and its lines there.
static std::unique_ptr<llvm::MemoryBuffer>
keepPlace(const llvm::MemoryBuffer &chunk, llvm::MemoryBufferRef file) {
  StringRef before = file.getBuffer().take_front(chunk.getBufferStart() -
                                                 file.getBufferStart());
  return llvm::MemoryBuffer::getMemBufferCopy(
      std::string(before.count('\n'), '\n') + chunk.getBuffer().str(),
      file.getBufferIdentifier());
}

static LogicalResult run(StringRef inputPath, StringRef outputPath,
                         DialectRegistry &registry,
                         const MlirOptMainConfig &config) {
  std::string error;
  auto input = openInputFile(inputPath, &error);
  if (!input)
    return report(error);
  if (auto converted = kiln::convertFromUTF16(*input))
    input = std::move(converted);

  std::string text;
  llvm::raw_string_ostream stream(text);
  LogicalResult result = splitAndProcessBuffer(
      std::move(input),
      [&](std::unique_ptr<llvm::MemoryBuffer> chunk,
          const llvm::MemoryBufferRef &file, raw_ostream &os) {
        return runChunk(keepPlace(*chunk, file), os, registry, config);
      },
      stream, config.inputSplitMarker(), config.outputSplitMarker());
  // As with mlir-opt, the good chunks are printed, but replace no file.
  if (failed(result) && outputPath != "-")
    return failure();
  if (llvm::Error unwritten = kiln::writeFile(outputPath, text))
    return report(toString(std::move(unwritten)));
  return result;
}

int main(int argc, char **argv) {
  kiln::handleSignals();
  DialectRegistry registry;
  kiln::registerDialects(registry);
  kiln::registerUpstreamExtensions(registry);
  kiln::registerPasses();
  kiln::registerUpstreamPasses();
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
