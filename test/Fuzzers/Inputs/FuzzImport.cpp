//===- FuzzImport.cpp - Fuzzes the import of IR ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fuzzer.h"
#include "kiln/Compiler/Registration.h"
#include "kiln/Import/Import.h"

#include "llvm/Support/SourceMgr.h"

using namespace mlir;

void kiln::fuzz(StringRef input) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});
  llvm::SourceMgr file;
  file.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(input, "input"),
                          {});
  (void)importModule(file, &context, {});
}
