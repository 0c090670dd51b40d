//===- ReadModule.cpp - Reads a user's LLVM IR ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ReadModule.h"

#include "llvm/AsmParser/AsmParserContext.h"
#include "llvm/AsmParser/LLLexer.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;
using namespace kiln;

/// LLVM's parser recurses once for each bracket.
static constexpr int maxNesting = 256;

/// Leaves other mistakes for the parser. Bitcode starts with one.
static bool nestsTooDeeply(MemoryBufferRef file, LLVMContext &context,
                           SMDiagnostic &problem) {
  using namespace lltok;
  SourceMgr sources;
  sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(file), {});
  LLLexer lexer(file.getBuffer(), sources, problem, context);
  int depth = 0;
  while (!is_contained({Eof, lltok::Error}, lexer.Lex())) {
    depth += is_contained({lparen, lsquare, lbrace, less}, lexer.getKind());
    depth -= is_contained({rparen, rsquare, rbrace, greater}, lexer.getKind());
    if (depth > maxNesting) {
      problem = sources.GetMessage(lexer.getLoc(), SourceMgr::DK_Error,
                                   "brackets nest deeper than the limit of " +
                                       Twine(maxNesting) + "; flatten them");
      return true;
    }
  }
  return false;
}

std::unique_ptr<Module> visa::readModule(MemoryBufferRef file,
                                         LLVMContext &context,
                                         mlir::FileLineColLoc loc) {
  StringRef text = file.getBuffer();
  text.consume_front("\xEF\xBB\xBF");
  file = {text, file.getBufferIdentifier()};
  SMDiagnostic problem;
  AsmParserContext places;
  std::unique_ptr<Module> module =
      nestsTooDeeply(file, context, problem)
          ? nullptr
          : parseIR(file, problem, context, {}, &places);
  if (!module) {
    mlir::emitError(mlir::FileLineColLoc::get(loc.getFilename(),
                                              std::max(problem.getLineNo(), 0),
                                              problem.getColumnNo() + 1),
                    problem.getMessage());
    return nullptr;
  }
  std::string faults;
  raw_string_ostream stream(faults);
  if (verifyModule(*module, &stream)) {
    mlir::emitError(loc, "invalid LLVM IR: ") << StringRef(faults).trim();
    return nullptr;
  }
  for (Function &function : *module)
    for (Instruction &instruction : instructions(function))
      if (std::optional range = places.getInstructionLocation(&instruction))
        setPlace(instruction, range->Start.Line + 1, range->Start.Col + 1);
  return module;
}
