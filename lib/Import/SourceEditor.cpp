//===- SourceEditor.cpp - Edits MLIR text by tokens -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "SourceEditor.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace kiln;

static constexpr StringLiteral kByteOrderMark = "\xEF\xBB\xBF";

/// The length of the token that `text` starts with. Mistakes are left for the
/// parser to report.
static size_t measureToken(StringRef text) {
  if (text.starts_with("->"))
    return 2;
  size_t size = 0;
  if (text.front() == '"') {
    for (size = 1; size < text.size() && text[size] != '\n'; ++size) {
      if (text[size] == '"')
        return size + 1;
      size += text[size] == '\\';
    }
    return size;
  }
  auto continuesWord = [](StringRef rest) {
    return llvm::isAlnum(rest.front()) ||
           (StringRef("_.$%#!@^-").contains(rest.front()) &&
            !rest.starts_with("->"));
  };
  while (size < text.size() && continuesWord(text.drop_front(size)))
    ++size;
  return std::max<size_t>(size, 1);
}

/// The length of the `<=` or `>=` that `text` starts with, or zero.
static size_t measureComparison(StringRef text) {
  StringRef rest = text.drop_front().ltrim();
  bool compares =
      StringRef("<>").contains(text.front()) && rest.starts_with("=");
  return compares ? text.size() - rest.size() + 1 : 0;
}

static std::vector<Token> tokenize(StringRef text) {
  std::vector<Token> tokens;
  // Only in an affine set can `<` and `>` be anything but brackets.
  bool isInSet = false;
  while (!(text = text.ltrim()).empty()) {
    if (text.starts_with("//")) {
      text = text.drop_until([](char c) { return c == '\n' || c == '\r'; });
      continue;
    }
    Token token = text.take_front(
        std::max(measureToken(text), isInSet ? measureComparison(text) : 0));
    isInSet = token == "affine_set" || (isInSet && token != ">");
    tokens.push_back(token);
    text = text.drop_front(token.size());
  }
  return tokens;
}

int kiln::getNesting(Token token) {
  if (token.size() != 1)
    return 0;
  return StringRef("([{<").contains(token.front()) -
         StringRef(")]}>").contains(token.front());
}

bool kiln::hasLineBreakBetween(StringRef first, StringRef second) {
  StringRef gap(first.end(), second.begin() - first.end());
  return gap.find_first_of("\r\n") != StringRef::npos;
}

Tokens kiln::takeGroup(Tokens tokens) {
  int depth = 0;
  for (auto [index, token] : llvm::enumerate(tokens))
    if ((depth += getNesting(token)) <= 0)
      return tokens.take_front(index + 1);
  return tokens;
}

size_t kiln::findOutsideBrackets(Tokens tokens, StringRef text) {
  size_t index = 0;
  while (index < tokens.size() && tokens[index] != text)
    index += takeGroup(tokens.drop_front(index)).size();
  return index;
}

SmallVector<Tokens> kiln::splitAtCommas(Tokens tokens) {
  SmallVector<Tokens> parts;
  while (!tokens.empty()) {
    size_t comma = findOutsideBrackets(tokens, ",");
    parts.push_back(tokens.take_front(comma));
    tokens = tokens.drop_front(std::min(comma + 1, tokens.size()));
  }
  return parts;
}

StringRef kiln::getText(Tokens tokens) {
  if (tokens.empty())
    return {};
  const char *begin = tokens.front().begin();
  return {begin, static_cast<size_t>(tokens.back().end() - begin)};
}

SourceEditor::SourceEditor(const llvm::SourceMgr &sourceMgr,
                           MLIRContext *context)
    : sourceMgr(sourceMgr), context(context) {
  const auto *file = sourceMgr.getMemoryBuffer(sourceMgr.getMainFileID());
  fileName = StringAttr::get(context, file->getBufferIdentifier());
  text = file->getBuffer();
  StringRef code = text;
  if (code.consume_front(kByteOrderMark))
    erase(text.take_front(kByteOrderMark.size()));
  tokens = tokenize(code);
}

void SourceEditor::replace(StringRef range, const Twine &replacement) {
  if (!range.data())
    return;
  std::string padded = replacement.str();
  llvm::replace(padded, '\n', ' ');
  padded.append(range.count('\n'), '\n');
  edits.push_back({range, std::move(padded), edits.size()});
}

std::unique_ptr<llvm::MemoryBuffer> SourceEditor::apply() {
  llvm::sort(edits, [](const Edit &a, const Edit &b) {
    return std::tuple(a.range.begin(), a.range.end(), a.number) <
           std::tuple(b.range.begin(), b.range.end(), b.number);
  });
  std::string result;
  std::vector<Edit> applied;
  const char *copied = text.begin();
  for (Edit &edit : edits) {
    if (edit.range.begin() < copied)
      continue;
    result.append(copied, edit.range.begin());
    edit.editedOffset = result.size();
    result += edit.replacement;
    copied = edit.range.end();
    applied.push_back(std::move(edit));
  }
  result.append(copied, text.end());
  edits = std::move(applied);
  return llvm::MemoryBuffer::getMemBufferCopy(result, fileName.getValue());
}

Location SourceEditor::locate(StringRef range) const {
  auto [line, column] = sourceMgr.getLineAndColumn(
      SMLoc::getFromPointer(range.begin()), sourceMgr.getMainFileID());
  return FileLineColLoc::get(fileName, line, column);
}

Location SourceEditor::locateEdited(size_t offset) const {
  auto next = llvm::partition_point(
      edits, [&](const Edit &edit) { return edit.editedOffset <= offset; });
  if (next == edits.begin())
    return locate(text.substr(offset));
  const Edit &edit = *std::prev(next);
  size_t editEnd = edit.editedOffset + edit.replacement.size();
  if (offset < editEnd)
    return locate(edit.range);
  return locate(
      text.substr(edit.range.end() - text.begin() + offset - editEnd));
}
