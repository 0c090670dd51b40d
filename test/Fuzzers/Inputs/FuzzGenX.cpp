//===- FuzzGenX.cpp - Fuzzes the way from GenX LLVM IR to vISA ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fuzzer.h"
#include "kiln/Chip/Chip.h"
#include "kiln/Target/VISA/Printer.h"
#include "kiln/Target/VISA/VISA.h"

#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;

void kiln::fuzz(StringRef input) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<visa::VISADialect>();
  ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});
  auto file = llvm::MemoryBuffer::getMemBufferCopy(input, "input");
  if (OwningOpRef<ModuleOp> module =
          visa::selectGenXKernels(*file, *findChip("xe3p"), {}, &context))
    (void)visa::printAssembly(*module);
}
