//===- WordMutator.cpp - Mutates IR so that it often still parses ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <random>

using namespace llvm;

static bool isInWord(char c) { return isAlnum(c) || c == '_'; }

static SmallVector<StringRef> findWords(StringRef text) {
  SmallVector<StringRef> words;
  while (!(text = text.drop_until(isInWord)).empty()) {
    // The number that starts `4xf32` is a word of its own.
    words.push_back(text.take_while(isDigit(text[0]) ? isDigit : isInWord));
    text = text.drop_front(words.back().size());
  }
  return words;
}

/// Replaces one word, or each of its kind, by an awkward number or by another
/// word of the text.
static std::string replaceWord(StringRef text, ArrayRef<StringRef> words,
                               std::minstd_rand &random) {
  static constexpr StringRef numbers[] = {
      "0",  "1",  "2",   "3",   "4",     "7",          "8",
      "16", "64", "255", "256", "65536", "2147483647", "4294967296"};
  static constexpr StringRef types[] = {"i1",  "i4",  "i8",  "i16",
                                        "i32", "i64", "i128"};
  auto pick = [&](ArrayRef<StringRef> from) {
    return from[random() % from.size()];
  };
  StringRef old = pick(words);
  StringRef replacement = isDigit(old[0]) ? pick(numbers)
                          : is_contained(types, old) && random() % 2
                              ? pick(types)
                              : pick(words);
  bool everywhere = random() % 2;
  std::string result;
  const char *copied = text.begin();
  for (StringRef word : words) {
    if (everywhere ? word == old : word.data() == old.data()) {
      result.append(copied, word.begin()).append(replacement);
      copied = word.end();
    }
  }
  return result.append(copied, text.end());
}

// NOLINTBEGIN(readability-identifier-naming)

extern "C" size_t LLVMFuzzerMutate(char *data, size_t size, size_t maxSize);

extern "C" size_t LLVMFuzzerCustomMutator(char *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  std::minstd_rand random(seed);
  SmallVector<StringRef> words = findWords({data, size});
  if (words.empty() || random() % 4 == 0)
    return LLVMFuzzerMutate(data, size, maxSize);
  return replaceWord({data, size}, words, random).copy(data, maxSize);
}

// NOLINTEND(readability-identifier-naming)
