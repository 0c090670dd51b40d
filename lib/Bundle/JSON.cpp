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

/// `text` without white space, and with its strings emptied.
static std::string getSkeleton(StringRef text) {
  std::string skeleton;
  bool inString = false;
  for (size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    if (c == '"')
      inString = !inString;
    if (inString && c != '"')
      i += c == '\\';
    else if (!isSpace(c))
      skeleton += c;
  }
  return skeleton;
}

static bool nestsTooDeeply(StringRef skeleton) {
  int64_t depth = 0;
  return any_of(skeleton, [&](char c) {
    depth += (c == '[' || c == '{') - (c == ']' || c == '}');
    return depth > maxNesting;
  });
}

/// Names what people and Python often write, but JSON does not have.
static StringRef guessMistake(StringRef skeleton) {
  auto has = [&](auto... marks) { return (skeleton.contains(marks) || ...); };
  if (skeleton.empty())
    return "; the file is empty";
  if (has("```"))
    return "; remove the Markdown fence";
  if (has("//", "/*", "#"))
    return "; JSON has no comments";
  if (has("'"))
    return "; JSON takes only double quotes";
  if (has(",]", ",}"))
    return "; JSON takes no comma before a closing bracket";
  if (has("NaN", "nan", "Inf", "inf"))
    return R"(; write "nan", "inf" or "-inf", with the quotes)";
  return "";
}

Expected<json::Value> kiln::parseJSON(StringRef text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    return makeError("the file is UTF-16; save it as UTF-8");
  text.consume_front("\xEF\xBB\xBF");
  std::string skeleton = getSkeleton(text);
  if (nestsTooDeeply(skeleton))
    return makeError("JSON nests deeper than the limit of {0}", maxNesting);
  Expected<json::Value> value = json::parse(text);
  if (!value)
    return makeError("invalid JSON: {0}{1}", toString(value.takeError()),
                     guessMistake(skeleton));
  return value;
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
