//===- Check.cpp - Comparing a launch's results with a case's -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Launch/Check.h"
#include "kiln/Bundle/Errors.h"
#include "kiln/Bundle/Files.h"
#include "kiln/Bundle/JSON.h"
#include "kiln/Launch/Npy.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FileSystem.h"

#include <cmath>

using namespace kiln;
using namespace llvm;

/// The relative error that a type or a precision allows; zero if it is neither.
static double getRelativeError(StringRef precision) {
  return StringSwitch<double>(precision)
      .Case("f64", 1e-11)
      .Case("f32", 1e-4)
      .Case("f16", 4e-3)
      .Case("tf32", 8e-3)
      .Case("bf16", 2e-2)
      .StartsWith("f8E4M3", 0.13)
      .StartsWith("f8E5M2", 0.26)
      .Default(0);
}

/// The upper quartile of the magnitudes that the kernel writes, zeros and huge
/// ones apart. A sample is enough.
static double getTypicalSize(const Buffer &initial, const Buffer &expected) {
  std::vector<double> sizes;
  // An odd step does not keep to the same columns of a matrix.
  uint64_t step = expected.getCount() >> 16 | 1, written = 0;
  for (uint64_t i = 0; i < expected.getCount(); ++i) {
    if (expected.get(i) == initial.get(i) || written++ % step != 0)
      continue;
    double size = std::abs(expected.getDType().toDouble(expected.get(i)));
    if (size > 0 && size < 1e30)
      sizes.push_back(size);
  }
  sort(sizes);
  return sizes.empty() ? 0 : sizes[(sizes.size() - 1) * 3 / 4];
}

/// The "precision" of the case whose launch file is at `launchPath`, if any.
static Expected<std::string> readPrecision(StringRef launchPath) {
  std::string path = resolveBeside(launchPath, "case.json");
  if (!sys::fs::exists(path))
    return "";
  auto file = readFile(path);
  if (!file)
    return file.takeError();
  Expected<json::Value> facts = addPlace(path, parseJSON((*file)->getBuffer()));
  if (!facts)
    return facts.takeError();
  if (!facts->getAsObject())
    return makeError("{0}: this is not a JSON object", path);
  const json::Value *precision = facts->getAsObject()->get("precision");
  if (!precision || precision->getAsNull())
    return "";
  StringRef name = precision->getAsString().value_or("");
  if (name != "exact" && getRelativeError(name) == 0)
    return makeError("{0}: unknown precision {1}; give exact, tf32 or the name "
                     "of a float type",
                     path, *precision);
  return name.str();
}

static Error checkBuffer(const Buffer &initial, const Buffer &actual,
                         StringRef path, StringRef precision) {
  const DType &dtype = actual.getDType();
  Expected<Buffer> expected = readNpy(path, dtype);
  if (!expected)
    return expected.takeError();
  Tolerance tolerance;
  if (dtype.isFloat() && precision != "exact" &&
      expected->getCount() == initial.getCount()) {
    tolerance.relative =
        std::max(getRelativeError(dtype.name), getRelativeError(precision));
    // A sum that cancels keeps the rounding errors of its terms.
    tolerance.absolute =
        tolerance.relative * getTypicalSize(initial, *expected);
  }
  return addPlace(path, compareBuffers(actual, *expected, tolerance));
}

Error kiln::checkResults(const Launch &initial, const Launch &done,
                         StringRef path) {
  Expected<std::string> precision = readPrecision(path);
  if (!precision)
    return precision.takeError();
  Error faults = Error::success();
  for (auto [index, before, after] : enumerate(initial.buffers, done.buffers)) {
    unsigned owner = done.getOwner(index);
    std::string expected =
        resolveBeside(path, formatv("expected{0}.npy", owner).str());
    faults = joinErrors(
        std::move(faults),
        sys::fs::exists(expected)
            ? checkBuffer(before, after, expected, *precision)
            : addPlace(formatv("argument {0} changed, and there is no {1}",
                               owner, expected),
                       compareBuffers(after, before, {})));
  }
  return faults;
}
