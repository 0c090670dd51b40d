//===- Header.cpp - A bundle as part of a C program -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/Header.h"

#include "Launchers.h"
#include "ObjectFile.h"
#include "kiln/Bundle/Editing.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

using namespace kiln;
using namespace llvm;

static constexpr const char *header = R"(/* Written by Kiln. */

#ifndef KILN_BUNDLE_{0}_{1:X-16}
#define KILN_BUNDLE_{0}_{1:X-16}

#include <kiln-c/Runtime.h>
{2}
/* This header's kernels, loaded on one device. */
typedef struct {0}_module {0}_module;

static inline kiln_error *{0}_load(kiln_device *device, {0}_module **module) {{{3}
  kiln_bundle *bundle = NULL;
  kiln_module *loaded = NULL;
  kiln_error *error = kiln_bundle_from_memory({4}, &bundle);
  if (!error)
    error = kiln_module_load(device, bundle, &loaded);
  kiln_bundle_destroy(bundle);
  *module = ({0}_module *)loaded;
  return error;
}

static inline void {0}_unload({0}_module *module) {{
  kiln_module_destroy((kiln_module *)module);
}
{5}
#endif
)";

static constexpr const char *symbols = R"(
#ifdef __cplusplus
extern "C" {{
#endif
extern const unsigned char {0}[];
extern const uint64_t {0}_size;
#ifdef __cplusplus
}
#endif
)";

/// A compiler reads a string many times as fast as a list of numbers.
static std::string defineArray(const Twine &declarator, StringRef bytes) {
  constexpr size_t bytesPerLine = 32;
  std::string text =
      "\n#pragma GCC diagnostic push\n"
      "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n" +
      declarator.str() + "[] =";
  for (; !bytes.empty(); bytes = bytes.substr(bytesPerLine)) {
    text += "\n\"";
    for (uint8_t byte : bytes.take_front(bytesPerLine)) {
      if (isAlnum(byte))
        text += byte;
      else
        text += {'\\', hexdigit(byte >> 6), hexdigit(byte >> 3 & 7),
                 hexdigit(byte & 7)};
    }
    text += '"';
  }
  return text + ";\n#pragma GCC diagnostic pop";
}

Embedding::Embedding(Bundle given, StringRef wantedPrefix)
    : bundle(std::move(given)), prefix(keepWords(wantedPrefix)) {
  // `kiln_module` and its kin belong to the runtime.
  if (prefix.empty() || isDigit(prefix.front()) || prefix == "kiln" ||
      prefix == "kiln_module")
    prefix = keepWords("kernels " + prefix);
  filterTargets(bundle, runsByDefault);
  for (Kernel &kernel : bundle.kernels)
    kernel.specialization.notes.clear();
  launchers = getLaunchers(bundle, prefix);
}

std::string Embedding::getBytes() const {
  return serializeBundle(bundle, /*compress=*/true);
}

std::string Embedding::getSymbol() const {
  return formatv("{0}_bundle_{1:x-16}", prefix, xxh3_64bits(launchers));
}

std::string Embedding::getHeader() const {
  std::string bytes = getBytes();
  // With the hash, two headers of one prefix clash and neither is skipped.
  return formatv(header, prefix, xxh3_64bits(bytes), "",
                 defineArray("  static const unsigned char bytes", bytes),
                 "bytes, sizeof(bytes) - 1", launchers);
}

std::string Embedding::getDeclarations() const {
  std::string symbol = getSymbol();
  return formatv(header, prefix, xxh3_64bits(launchers),
                 formatv(symbols, symbol), "",
                 formatv("\n      {0}, {0}_size", symbol), launchers);
}

std::string Embedding::getSource() const {
  std::string symbol = getSymbol();
  return formatv("/* Written by Kiln. */\n\n#include <stdint.h>\n{0}{1}\n"
                 "const uint64_t {2}_size = sizeof({2}) - 1;\n",
                 formatv(symbols, symbol),
                 defineArray("const unsigned char " + symbol, getBytes()),
                 symbol);
}

Expected<std::string> Embedding::getObject() const {
  return getObjectFile(getSymbol(), getBytes());
}
