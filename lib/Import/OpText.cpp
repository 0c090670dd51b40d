//===- OpText.cpp - The parts of an op's text -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OpText.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace kiln;

/// Whether an op goes on from `last` to `next`. It ends at its location or with
/// its line, unless punctuation shows that the line was broken by hand.
static bool continuesOp(Token last, Token next) {
  if (next == "loc" || getNesting(next) < 0)
    return false;
  if (!hasLineBreakBetween(last, next))
    return true;
  static constexpr StringLiteral kJoiners[] = {":", ",", "->", "*", "=", "{"};
  return llvm::is_contained(kJoiners, last) ||
         llvm::is_contained(kJoiners, next);
}

OpText::OpText(SourceEditor &editor, Tokens tokens)
    : editor(editor), name(tokens.front().trim('"')),
      generic(tokens.front().starts_with("\"")) {
  size_t size = 1;
  while (size < tokens.size() && continuesOp(tokens[size - 1], tokens[size]))
    size += takeGroup(tokens.drop_front(size)).size();
  Tokens body = tokens.slice(1, size - 1);

  Tokens head = body.take_front(findOutsideBrackets(body, ":"));
  types = body.drop_front(std::min(head.size() + 1, body.size()));
  size_t start = std::min(findOutsideBrackets(head, "{"),
                          generic ? findOutsideBrackets(head, "<") : size);
  operands = head.take_front(start);
  Tokens rest = head.drop_front(start);
  properties = !rest.empty() && rest.front() == "<";
  Tokens group = takeGroup(rest.drop_front(properties));
  if (group.size() < 2 || group.front() != "{" || group.back() != "}")
    return;
  dictionary = group;
  attributes = splitAtCommas(dictionary.drop_front().drop_back());
  llvm::erase_if(attributes, [](Tokens entry) { return entry.empty(); });
}

void OpText::appendToOperands(const Twine &text) {
  editor.insertAfter(operands.empty() ? name : operands.back(), " " + text);
}

SmallVector<Token> OpText::getAttributeNames() const {
  return llvm::map_to_vector(
      attributes, [](Tokens entry) { return entry.front().trim('"'); });
}

bool OpText::hasAttribute(StringRef key) const {
  return llvm::is_contained(getAttributeNames(), key);
}

std::optional<Tokens> OpText::takeAttribute(StringRef key) {
  SmallVector<Token> names = getAttributeNames();
  size_t index = llvm::find(names, key) - names.begin();
  if (index == names.size())
    return std::nullopt;
  Tokens entry = attributes[index];
  attributes.erase(attributes.begin() + index);
  attributesChanged = true;
  return entry.drop_front(std::min<size_t>(2, entry.size()));
}

void OpText::addAttribute(const Twine &entry) {
  addedAttributes.push_back(entry.str());
  attributesChanged = true;
}

void OpText::commitAttributes() {
  if (!attributesChanged)
    return;
  SmallVector<StringRef> entries = llvm::map_to_vector(attributes, getText);
  llvm::append_range(entries, addedAttributes);
  std::string text = "{" + llvm::join(entries, ", ") + "}";
  if (dictionary.empty())
    appendToOperands(text);
  else
    editor.replace(getText(dictionary), text);
}
