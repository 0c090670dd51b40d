//===- Bytecode.cpp - MLIR's bytecode, as text ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// MLIR's reader trusts its input. Damage can make it crash, hang, ask for
// gigabytes, or build types and attributes that its parser would refuse. So it
// runs in a child process, and only text comes back.
//
//===----------------------------------------------------------------------===//

#include "Bytecode.h"

#include "HostCode.h"

#include "kiln/Process/ChildProcess.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

/// Triton's bytecode has the names of Kiln's ops, but other fields in them.
static bool isFromKiln(llvm::MemoryBufferRef file) {
  // The producer follows four bytes of magic and one of version.
  std::string producer =
      llvm::formatv("MLIR{0}.{1}.", LLVM_VERSION_MAJOR, LLVM_VERSION_MINOR);
  return file.getBuffer().substr(5).starts_with(producer);
}

static llvm::Expected<std::string> readAndPrint(llvm::MemoryBufferRef file,
                                                MLIRContext &context) {
  std::string problem;
  ScopedDiagnosticHandler keepFirst(&context, [&](Diagnostic &diagnostic) {
    if (problem.empty())
      problem = diagnostic.str();
  });
  Block block;
  if (failed(readBytecodeFile(
          file, &block, ParserConfig(&context, /*verifyAfterParse=*/false))))
    return llvm::createStringError(problem);
  auto module = detail::constructContainerOpForParserIfNecessary<ModuleOp>(
      &block, &context, UnknownLoc::get(&context));
  if (!module || failed(kiln::verifyWithoutTargets(*module)))
    return llvm::createStringError(problem);

  // The defaults follow kiln-opt's flags, which may leave parts out.
  OpPrintingFlags flags;
  flags.printGenericOpForm().enableDebugInfo().skipRegions(false);
  flags.elideLargeElementsAttrs(INT64_MAX).elideLargeResourceString(INT64_MAX);
  std::string text;
  llvm::raw_string_ostream os(text);
  module->print(os, flags);
  return text;
}

std::unique_ptr<llvm::MemoryBuffer>
kiln::disassemble(llvm::MemoryBufferRef file, MLIRContext *context) {
  Location loc = FileLineColLoc::get(context, file.getBufferIdentifier(), 0, 0);
  if (!isFromKiln(file)) {
    emitError(loc,
              "this bytecode was not written by Kiln; give the IR as text");
    return nullptr;
  }

  // Loading dialects takes global locks, which a child could find held.
  MLIRContext own(context->getDialectRegistry(),
                  MLIRContext::Threading::DISABLED);
  own.loadAllAvailableDialects();
  own.allowUnregisteredDialects();
  llvm::Expected<std::string> text =
      runInChildProcess([&] { return readAndPrint(file, own); });
  if (!text) {
    emitError(loc, "MLIR's reader failed on this bytecode, which may be "
                   "damaged: ")
        << toString(text.takeError());
    return nullptr;
  }
  return llvm::MemoryBuffer::getMemBufferCopy(
      *text, file.getBufferIdentifier() + " (as text)");
}
