//===- ReadModule.cpp - Reads a user's LLVM IR ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ReadModule.h"

#include "kiln/Process/ChildProcess.h"

#include "llvm/AsmParser/AsmParserContext.h"
#include "llvm/AsmParser/LLLexer.h"
#include "llvm/AsmParser/LLParser.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/ProgramStack.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;
using namespace kiln;

static constexpr size_t maxFileMiB = 32;
/// LLVM's parser recurses once for each bracket.
static constexpr int maxNesting = 256;
/// It writes out each element of a `splat`.
static constexpr int maxVectorElements = 1 << 15;
/// Each definition may name the next, so that the brackets of all of them nest.
/// A chain of types or aliases also takes quadratic time.
static constexpr int maxTypeLevels = 1 << 13;
static constexpr int maxMetadataLevels = 1 << 18;
static constexpr unsigned stackBytesPerLevel = 1024;

namespace {

/// Measures a file by its tokens, before the parser sees it.
class Meter {
public:
  /// Returns the complaint, if the lexer's token passes a limit.
  std::optional<std::string> add(const LLLexer &lexer);

private:
  int depth = 0;
  int typeLevels = 0;
  int metadataLevels = 0;
  /// Where the current definition's brackets count.
  int *levels = nullptr;
  lltok::Kind previous = lltok::Eof;
};

} // namespace

std::optional<std::string> Meter::add(const LLLexer &lexer) {
  using namespace lltok;
  auto is = [&](auto... kinds) { return ((lexer.getKind() == kinds) || ...); };
  Kind before = std::exchange(previous, lexer.getKind());
  bool opens = is(lparen, lsquare, lbrace, less);
  depth += opens - is(rparen, rsquare, rbrace, greater);

  // Only the name of a metadata node ends in a number of its own.
  if (depth <= 0 && is(lltok::equal, kw_define, kw_declare))
    levels =
        is(lltok::equal) && before == lltok::APSInt ? &metadataLevels : nullptr;
  if (is(kw_type, kw_alias, kw_ifunc))
    levels = &typeLevels;
  if (levels)
    *levels += opens;
  typeLevels += is(kw_alias, kw_ifunc, kw_no_cfi, kw_dso_local_equivalent);

  if (depth > maxNesting)
    return formatv("brackets nest deeper than the limit of {0}; flatten them",
                   maxNesting);
  if (before == less && is(lltok::APSInt) &&
      lexer.getAPSIntVal() > maxVectorElements)
    return formatv("the vector passes the limit of {0} elements; loop over "
                   "smaller vectors",
                   maxVectorElements);
  if (typeLevels > maxTypeLevels)
    return formatv("named types and aliases pass the limit of {0} levels; give "
                   "each kernel a file of its own",
                   maxTypeLevels);
  if (metadataLevels > maxMetadataLevels)
    return formatv("the metadata passes the limit of {0} nodes; strip the "
                   "debug information",
                   maxMetadataLevels);
  return std::nullopt;
}

/// Leaves other mistakes for the parser.
static bool passesLimit(MemoryBufferRef file, LLVMContext &context,
                        SMDiagnostic &problem) {
  SourceMgr sources;
  sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(file), {});
  LLLexer lexer(file.getBuffer(), sources, problem, context);
  Meter meter;
  while (!is_contained({lltok::Eof, lltok::Error}, lexer.Lex())) {
    if (std::optional<std::string> complaint = meter.add(lexer)) {
      problem =
          sources.GetMessage(lexer.getLoc(), SourceMgr::DK_Error, *complaint);
      return true;
    }
  }
  return false;
}

/// LLVM's own entry points abort on invalid IR that has debug information.
static std::unique_ptr<Module> parse(MemoryBufferRef file, LLVMContext &context,
                                     SMDiagnostic &problem,
                                     AsmParserContext &places) {
  SourceMgr sources;
  sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(file), {});
  auto module = std::make_unique<Module>(file.getBufferIdentifier(), context);
  LLParser parser(file.getBuffer(), sources, problem, module.get(),
                  /*Index=*/nullptr, context, /*Slots=*/nullptr, &places);
  if (parser.Run(/*UpgradeDebugInfo=*/false))
    return nullptr;
  return module;
}

static std::unique_ptr<Module> readText(MemoryBufferRef file,
                                        LLVMContext &context,
                                        mlir::FileLineColLoc loc,
                                        AsmParserContext &places) {
  SMDiagnostic problem;
  std::unique_ptr<Module> module;
  std::string faults;
  bool isInvalid = false;
  if (!passesLimit(file, context, problem)) {
    runOnNewStack(maxMetadataLevels * stackBytesPerLevel, [&] {
      module = parse(file, context, problem, places);
      raw_string_ostream stream(faults);
      bool hasBrokenDebugInfo = false;
      isInvalid = module && verifyModule(*module, &stream, &hasBrokenDebugInfo);
      if (!isInvalid && hasBrokenDebugInfo)
        StripDebugInfo(*module);
    });
  }
  if (!module) {
    mlir::emitError(mlir::FileLineColLoc::get(loc.getContext(),
                                              file.getBufferIdentifier(),
                                              std::max(problem.getLineNo(), 0),
                                              problem.getColumnNo() + 1),
                    problem.getMessage());
    return nullptr;
  }
  if (isInvalid) {
    mlir::emitError(loc, "invalid LLVM IR: ") << StringRef(faults).trim();
    return nullptr;
  }
  return module;
}

/// LLVM's reader trusts its input, so it runs in a child process, and only text
/// comes back.
static Expected<std::string> disassemble(MemoryBufferRef bitcode) {
  return runInChildProcess([&]() -> Expected<std::string> {
    LLVMContext context;
    Expected<std::unique_ptr<Module>> module =
        parseBitcodeFile(bitcode, context);
    if (!module)
      return module.takeError();
    std::string text;
    raw_string_ostream(text) << **module;
    return text;
  });
}

std::unique_ptr<Module> visa::readModule(MemoryBufferRef file,
                                         LLVMContext &context,
                                         mlir::FileLineColLoc loc) {
  if (file.getBufferSize() > maxFileMiB << 20) {
    mlir::emitError(loc, "the file passes the limit of ")
        << maxFileMiB << " MiB; give each kernel a file of its own";
    return nullptr;
  }
  StringRef bytes = file.getBuffer(), name = file.getBufferIdentifier();
  AsmParserContext places;
  if (identify_magic(bytes) == file_magic::bitcode) {
    Expected<std::string> text = disassemble(file);
    if (text)
      return readText({*text, (name + " (as text)").str()}, context, loc,
                      places);
    mlir::emitError(loc, "LLVM's reader failed on this bitcode, which may be "
                         "damaged: ")
        << toString(text.takeError());
    return nullptr;
  }

  bytes.consume_front("\xEF\xBB\xBF");
  std::unique_ptr<Module> module =
      readText({bytes, name}, context, loc, places);
  if (!module)
    return nullptr;
  for (Function &function : *module)
    for (Instruction &instruction : instructions(function))
      if (std::optional range = places.getInstructionLocation(&instruction))
        setPlace(instruction, range->Start.Line + 1, range->Start.Col + 1);
  return module;
}
