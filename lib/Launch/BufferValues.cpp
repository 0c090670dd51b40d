//===- BufferValues.cpp - Summarises and compares buffers -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Launch/Buffer.h"

#include "kiln/Bundle/Errors.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/Support/Format.h"

#include <cmath>
#include <vector>

using namespace kiln;
using namespace llvm;

namespace {
/// Reads elements as doubles, without an APFloat for each of a large buffer.
class Decoder {
public:
  explicit Decoder(const Buffer &buffer) : buffer(buffer) {
    const DType &dtype = buffer.getDType();
    if (dtype.isFloat() && dtype.bits <= 16 && buffer.getCount() >> dtype.bits)
      for (uint64_t bits = 0; bits >> dtype.bits == 0; ++bits)
        table.push_back(dtype.toDouble(bits));
  }

  double operator[](uint64_t index) const {
    uint64_t bits = buffer.get(index);
    return table.empty() ? buffer.getDType().toDouble(bits) : table[bits];
  }

private:
  const Buffer &buffer;
  std::vector<double> table;
};
} // namespace

static std::string formatElement(const Buffer &buffer, uint64_t index,
                                 int digits = 6) {
  const DType &dtype = buffer.getDType();
  uint64_t bits = buffer.get(index);
  if (!dtype.isFloat())
    return dtype.isSigned() ? std::to_string(dtype.toInteger(bits))
                            : std::to_string(bits);
  double value = dtype.toDouble(bits);
  if (std::isnan(value))
    return "nan";
  std::string text;
  raw_string_ostream(text) << format("%.*g", digits, value);
  return text;
}

void kiln::printSummary(const Buffer &buffer, raw_ostream &os) {
  constexpr uint64_t numShown = 6;
  uint64_t count = buffer.getCount();
  os << buffer.getDType().name << "[" << count << "]";
  for (uint64_t i = 0; i < std::min(count, numShown); ++i)
    os << " " << formatElement(buffer, i);
  if (count <= numShown)
    return;

  Decoder values(buffer);
  uint64_t lowest = 0, highest = 0, numNaNs = 0;
  double low = values[0], high = low;
  for (uint64_t i = 0; i < count; ++i) {
    double value = values[i];
    numNaNs += std::isnan(value);
    if (value < low || std::isnan(low))
      std::tie(lowest, low) = std::pair(i, value);
    if (value > high || std::isnan(high))
      std::tie(highest, high) = std::pair(i, value);
  }
  os << " ... (min " << formatElement(buffer, lowest) << ", max "
     << formatElement(buffer, highest);
  if (numNaNs)
    os << ", " << numNaNs << " NaN";
  os << ")";
}

Tolerance Tolerance::forValues(const Buffer &buffer) {
  const DType &dtype = buffer.getDType();
  if (!dtype.isFloat())
    return {};
  // Wide types lose more to the order of a sum; narrow ones are summed in f32
  // and differ by a last rounding.
  int precision =
      static_cast<int>(APFloat::semanticsPrecision(dtype.getSemantics()));
  double ulps = dtype.bits >= 32 ? 1024 : dtype.bits == 16 ? 2 : 1;
  double bound = std::ldexp(ulps, 1 - precision);

  // An odd step does not keep to the same columns of a matrix.
  uint64_t step = buffer.getCount() >> 16 | 1;
  std::vector<double> sizes;
  for (uint64_t i = 0; i < buffer.getCount(); i += step)
    if (double size = std::abs(dtype.toDouble(buffer.get(i)));
        std::isnormal(size))
      sizes.push_back(size);
  llvm::sort(sizes);
  return {bound, sizes.empty() ? 0 : bound * sizes[sizes.size() / 2]};
}

Error kiln::compareBuffers(const Buffer &actual, const Buffer &expected,
                           Tolerance tolerance) {
  const DType &dtype = expected.getDType();
  uint64_t count = expected.getCount();
  if (&actual.getDType() != &dtype || actual.getCount() != count)
    return makeError("the buffer is {0}[{1}], expected {2}[{3}]",
                     actual.getDType().name, actual.getCount(), dtype.name,
                     count);
  if (actual.getBytes() == expected.getBytes())
    return Error::success();

  Decoder actualValues(actual), expectedValues(expected);
  auto agrees = [&](uint64_t i) {
    if (actual.get(i) == expected.get(i))
      return true;
    double a = actualValues[i], b = expectedValues[i];
    if (!std::isfinite(a) || !std::isfinite(b))
      return std::isnan(a) && std::isnan(b);
    double bound = tolerance.absolute + tolerance.relative * std::abs(b);
    return dtype.isFloat() && std::abs(a - b) <= bound;
  };
  uint64_t numWrong = 0, first = 0;
  for (uint64_t i = 0; i < count; ++i)
    if (!agrees(i) && numWrong++ == 0)
      first = i;
  if (numWrong == 0)
    return Error::success();
  int digits = dtype.bits == 64 ? 17 : 9;
  return makeError(
      "{0} of {1} elements differ; element {2} is {3}, expected {4}", numWrong,
      count, first, formatElement(actual, first, digits),
      formatElement(expected, first, digits));
}
