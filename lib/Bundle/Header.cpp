//===- Header.cpp - A bundle as a C header --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/Header.h"
#include "kiln/Bundle/DType.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

using namespace kiln;
using namespace llvm;

/// The runs of letters and digits in `text`, joined by single underscores: C++
/// reserves double ones.
static std::string keepWords(StringRef text) {
  std::string spaced = text.str();
  std::ranges::replace_if(spaced, std::not_fn(isAlnum), ' ');
  SmallVector<StringRef> words;
  SplitString(spaced, words);
  return join(words, "_");
}

/// `wanted`, with a number after it if it is taken.
static std::string claim(const std::string &wanted, StringSet<> &taken) {
  std::string identifier = wanted;
  for (unsigned number = 2; !taken.insert(identifier).second; ++number)
    identifier = wanted + "_" + utostr(number);
  return identifier;
}

/// A different identifier for each of `names`. The stem keeps them apart from
/// keywords and macros. A name that needs no change has the first choice.
static std::vector<std::string> makeIdentifiers(StringRef stem,
                                                ArrayRef<StringRef> names) {
  std::vector<std::string> identifiers(names.size());
  StringSet<> taken;
  for (bool isClean : {true, false}) {
    for (auto [index, name, identifier] : enumerate(names, identifiers)) {
      std::string words = keepWords(name);
      if (isClean != (!name.empty() && words == name))
        continue;
      identifier = claim(
          (stem + "_" + (words.empty() ? utostr(index) : words)).str(), taken);
    }
  }
  return identifiers;
}

template <typename T>
static std::vector<std::string> nameAll(StringRef stem,
                                        const std::vector<T> &items) {
  return makeIdentifiers(stem,
                         map_to_vector(items, [](const T &item) -> StringRef {
                           return item.name;
                         }));
}

/// A float that C lacks is passed as its bits.
static std::string getCType(const DType &dtype) {
  if (dtype.isFloat() && dtype.bits >= 32)
    return dtype.bits == 32 ? "float" : "double";
  if (dtype.bits == 1)
    return "bool";
  return formatv("{0}int{1}_t", dtype.isSigned() ? "" : "u", dtype.bits);
}

/// Pointers are to const: the IR does not say which buffers a kernel writes,
/// and every pointer converts to that.
static std::string declare(const Argument &argument, StringRef name) {
  if (argument.kind == Argument::Kind::Descriptor)
    return formatv("kiln_descriptor {0}", name);
  if (argument.dtype.empty())
    return formatv("const void *{0}", name);
  const DType &dtype = cantFail(lookupDType(argument.dtype));
  std::string type = getCType(dtype);
  if (argument.kind == Argument::Kind::Scalar)
    return formatv("{0} {1}", type, name);
  if (argument.kind == Argument::Kind::Vector)
    return formatv("const {0} {1}[{2}]", type, name, argument.lanes);
  // Each library has its own types for the narrow floats.
  bool isNarrow = dtype.isFloat() && dtype.bits < 32;
  return formatv("const {0} *{1}", isNarrow ? "void" : type, name);
}

static bool needsBlock(const Kernel &kernel) {
  return any_of(kernel.targets, [](const KernelTarget &target) {
    return any_of(target.variants,
                  [](const Variant &variant) { return !variant.block; });
  });
}

static bool isDescriptor(const Argument &argument) {
  return argument.kind == Argument::Kind::Descriptor;
}

/// With `takesFlags`, each descriptor is followed by its flags.
static void printLauncher(const Kernel &kernel, size_t index, StringRef name,
                          StringRef prefix, bool takesFlags, raw_ostream &os) {
  std::vector<std::string> names = nameAll("arg", kernel.arguments),
                           flags = nameAll("flags", kernel.arguments);
  os << formatv("\nstatic inline kiln_error *{0}(\n"
                "    const {1}_module *module, void *stream, kiln_dim3 grid",
                name, prefix);
  if (needsBlock(kernel))
    os << ", kiln_dim3 block";
  for (auto [argument, name, flag] :
       zip_equal(kernel.arguments, names, flags)) {
    os << ",\n    " << declare(argument, name);
    if (!argument.dtype.empty())
      os << " /* " << cantFail(lookupDType(argument.dtype)).name << " */";
    if (!isDescriptor(argument))
      flag = "0";
    else if (takesFlags)
      os << ", uint32_t " << flag;
  }
  // The last entry keeps the array from being empty.
  os << ") {\n  const void *const arguments[] = {";
  for (auto [argument, name] : zip_equal(kernel.arguments, names))
    os << (argument.kind == Argument::Kind::Vector ? "" : "&") << name << ", ";
  os << "NULL};\n";
  if (takesFlags)
    os << "  const uint32_t flags[] = {" << join(flags, ", ") << "};\n";
  os << formatv("  return kiln_launch{0}((const kiln_module *)module, {1}, "
                "stream, grid,\n"
                "      {2}, arguments, {3}{4});\n}\n",
                takesFlags ? "_with_flags" : "", index,
                needsBlock(kernel) ? "&block" : "NULL",
                takesFlags ? "flags, " : "", names.size());
}

static constexpr const char *opening = R"(/* Written by Kiln. */

#ifndef KILN_BUNDLE_{0}_{1:X-16}
#define KILN_BUNDLE_{0}_{1:X-16}

#include <kiln-c/Runtime.h>

/* This header's kernels, loaded on one device. */
typedef struct {0}_module {0}_module;

static inline kiln_error *{0}_load(kiln_device *device, {0}_module **module) {{
  static const unsigned char bytes[] = {{)";

static constexpr const char *loading = R"(
  };
  kiln_bundle *bundle = NULL;
  kiln_module *loaded = NULL;
  kiln_error *error = kiln_bundle_from_memory(bytes, sizeof(bytes), &bundle);
  if (!error)
    error = kiln_module_load(device, bundle, &loaded);
  kiln_bundle_destroy(bundle);
  *module = ({0}_module *)loaded;
  return error;
}

static inline void {0}_unload({0}_module *module) {{
  kiln_module_destroy((kiln_module *)module);
}
)";

std::string kiln::getHeader(const Bundle &bundle, StringRef given) {
  std::string prefix = keepWords(given);
  // `kiln_module` and its kin belong to the runtime.
  if (prefix.empty() || isDigit(prefix.front()) || prefix == "kiln" ||
      prefix == "kiln_module")
    prefix = keepWords("kernels " + prefix);

  std::string bytes = serializeBundle(bundle), text;
  raw_string_ostream os(text);
  // With the hash, two headers of one prefix clash and neither is skipped.
  os << formatv(opening, prefix, xxh3_64bits(bytes));
  constexpr size_t bytesPerLine = 24;
  for (auto [index, byte] : enumerate(StringRef(bytes).bytes()))
    os << (index % bytesPerLine ? "" : "\n    ") << unsigned(byte) << ',';
  os << formatv(loading, prefix);

  std::vector<std::string> names = nameAll(prefix + "_launch", bundle.kernels);
  StringSet<> taken(from_range, names);
  for (auto [index, kernel, name] : enumerate(bundle.kernels, names)) {
    printLauncher(kernel, index, name, prefix, /*takesFlags=*/false, os);
    if (any_of(kernel.arguments, isDescriptor))
      printLauncher(kernel, index, claim(name + "_with_flags", taken), prefix,
                    /*takesFlags=*/true, os);
  }
  os << "\n#endif\n";
  return text;
}
