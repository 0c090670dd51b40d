//===- JSON.cpp - Reading JSON that users wrote ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/JSON.h"

#include "kiln/Bundle/Errors.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

/// LLVM's parser recurses once for each level.
static constexpr int64_t maxNesting = 64;

static bool nestsTooDeeply(StringRef text) {
  int64_t depth = 0;
  bool inString = false;
  for (size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    if (c == '"')
      inString = !inString;
    else if (inString)
      i += c == '\\';
    else if (c == ']' || c == '}')
      --depth;
    else if ((c == '[' || c == '{') && ++depth > maxNesting)
      return true;
  }
  return false;
}

Expected<json::Value> kiln::parseJSON(StringRef text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    return makeError("the file is UTF-16; save it as UTF-8");
  text.consume_front("\xEF\xBB\xBF");
  if (nestsTooDeeply(text))
    return makeError("JSON nests deeper than the limit of {0}", maxNesting);
  return addPlace("invalid JSON", json::parse(text));
}

Error kiln::checkKeys(const json::Object &object, ArrayRef<StringRef> known) {
  SmallVector<StringRef> unknown;
  for (const auto &field : object)
    if (!is_contained(known, StringRef(field.first)))
      unknown.push_back(field.first);
  if (unknown.empty())
    return Error::success();
  return makeError("unknown key \"{0}\"; the keys here are {1}",
                   *min_element(unknown), join(known, ", "));
}
