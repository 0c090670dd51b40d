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
/// It writes out each element of a `splat`.
static constexpr int maxVectorElements = 1 << 15;

/// Leaves other mistakes for the parser. Bitcode starts with one.
static bool passesLimit(MemoryBufferRef file, LLVMContext &context,
                        SMDiagnostic &problem) {
  SourceMgr sources;
  sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(file), {});
  LLLexer lexer(file.getBuffer(), sources, problem, context);
  auto is = [&](auto... kinds) { return ((lexer.getKind() == kinds) || ...); };
  auto refuse = [&](const Twine &message) {
    problem = sources.GetMessage(lexer.getLoc(), SourceMgr::DK_Error, message);
    return true;
  };
  int depth = 0;
  bool startsVector = false;
  for (lexer.Lex(); !is(lltok::Eof, lltok::Error); lexer.Lex()) {
    depth += is(lltok::lparen, lltok::lsquare, lltok::lbrace, lltok::less) -
             is(lltok::rparen, lltok::rsquare, lltok::rbrace, lltok::greater);
    if (depth > maxNesting)
      return refuse("brackets nest deeper than the limit of " +
                    Twine(maxNesting) + "; flatten them");
    if (startsVector && is(lltok::APSInt) &&
        lexer.getAPSIntVal() > maxVectorElements)
      return refuse("the vector passes the limit of " +
                    Twine(maxVectorElements) +
                    " elements; loop over smaller vectors");
    startsVector = is(lltok::less);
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
      passesLimit(file, context, problem)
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
