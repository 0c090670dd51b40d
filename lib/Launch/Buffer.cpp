//===- Buffer.cpp - Arrays in host memory ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Launch/Buffer.h"

#include "kiln/Bundle/Errors.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/Support/Alignment.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>
#include <numbers>
#include <sys/mman.h>
#include <vector>

using namespace kiln;
using namespace llvm;

static_assert(endianness::native == endianness::little,
              "buffers are copied to devices as they are");

/// Calls `visit` with the elements as unsigned integers of their size.
static auto visitElements(MutableArrayRef<uint8_t> bytes, const DType &dtype,
                          auto visit) {
  auto visitAs = [&]<typename T>(T) {
    return visit(MutableArrayRef(reinterpret_cast<T *>(bytes.data()),
                                 bytes.size() / sizeof(T)));
  };
  switch (dtype.getBytes()) {
  case 1:
    return visitAs(uint8_t());
  case 2:
    return visitAs(uint16_t());
  case 4:
    return visitAs(uint32_t());
  default:
    return visitAs(uint64_t());
  }
}

/// Filling a large buffer otherwise spends most of its time in page faults.
static void preferHugePages(MutableArrayRef<uint8_t> bytes) {
  constexpr size_t pageSize = 2 << 20;
  size_t skipped = offsetToAlignedAddr(bytes.data(), Align(pageSize));
  if (bytes.size() >= skipped + pageSize)
    madvise(bytes.data() + skipped, alignDown(bytes.size() - skipped, pageSize),
            MADV_HUGEPAGE);
}

Expected<Buffer> Buffer::allocate(const DType &dtype,
                                  ArrayRef<uint64_t> shape) {
  uint64_t size = dtype.getBytes();
  for (uint64_t extent : shape)
    size = SaturatingMultiply(size, extent);
  if (size > maxBytes)
    return makeError("the buffer passes the limit of {0} GiB; make it smaller",
                     maxBytes >> 30);

  // Pages from calloc cost nothing until they are touched.
  Buffer buffer;
  buffer.allocation.reset(std::calloc(size + alignment, 1));
  if (!buffer.allocation)
    return makeError("there is no host memory for a buffer of {0} bytes", size);
  auto *start = static_cast<uint8_t *>(buffer.allocation.get());
  buffer.bytes = {start + offsetToAlignedAddr(start, Align(alignment)), size};
  preferHugePages(buffer.bytes);
  buffer.dtype = &dtype;
  buffer.shape.assign(shape.begin(), shape.end());
  return buffer;
}

uint64_t Buffer::get(uint64_t index) const {
  return visitElements(bytes, *dtype, [&](auto elements) -> uint64_t {
    return elements[index];
  });
}

void Buffer::set(uint64_t index, uint64_t bits) {
  visitElements(bytes, *dtype, [&](auto elements) { elements[index] = bits; });
}

void Buffer::fill(uint64_t bits) {
  visitElements(bytes, *dtype,
                [&](auto elements) { llvm::fill(elements, bits); });
}

/// The SplitMix64 generator's output number `index`.
static uint64_t getRandomBits(uint64_t seed, uint64_t index) {
  uint64_t bits = seed + (index + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

static constexpr unsigned numBins = 1 << 16;

/// The edges of `numBins` equally likely bins of N(0, 1). Sampling by table
/// fills a gigabyte many times faster than a logarithm for each element would.
static std::vector<float> computeBinEdges() {
  std::vector<float> edges(numBins + 1);
  double x = 0;
  for (unsigned i = 1; i <= numBins / 2; ++i) {
    // Newton's method on the upper tail, from the edge before.
    double tail = 0.5 - i / (numBins + 1.0);
    for (int step = 0; step < 6; ++step)
      x += (std::erfc(x / std::numbers::sqrt2) / 2 - tail) *
           std::sqrt(2 * std::numbers::pi) * std::exp(x * x / 2);
    edges[numBins / 2 + i] = static_cast<float>(x);
    edges[numBins / 2 - i] = static_cast<float>(-x);
  }
  return edges;
}

void Buffer::fillNormal(uint64_t seed) {
  assert(dtype->isFloat() && "only floats are normally distributed");
  static const std::vector<float> edges = computeBinEdges();
  seed = getRandomBits(seed, 0);

  visitElements(bytes, *dtype, [&]<typename T>(MutableArrayRef<T> elements) {
    if constexpr (sizeof(T) >= 4) {
      using Float = std::conditional_t<sizeof(T) == 4, float, double>;
      for (size_t i = 0; i < elements.size(); ++i) {
        uint64_t bits = getRandomBits(seed, i);
        double low = edges[bits % numBins], high = edges[bits % numBins + 1];
        double within = static_cast<uint32_t>(bits >> 32) * 0x1p-32;
        elements[i] =
            bit_cast<T>(static_cast<Float>(low + (high - low) * within));
      }
    } else {
      // A narrow float is coarser than the bins.
      std::vector<T> centres(numBins);
      for (unsigned bin = 0; bin < numBins; ++bin) {
        APFloat centre((edges[bin] + edges[bin + 1]) / 2);
        bool losesInfo = false;
        centre.convert(dtype->getSemantics(), RoundingMode::NearestTiesToEven,
                       &losesInfo);
        centres[bin] = centre.bitcastToAPInt().getZExtValue();
      }
      for (size_t i = 0; i < elements.size(); ++i)
        elements[i] = centres[getRandomBits(seed, i) % numBins];
    }
  });
}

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

Tolerance Tolerance::forDType(const DType &dtype) {
  if (!dtype.isFloat())
    return {};
  // Wide types lose more to the order of a sum; narrow ones are summed in f32
  // and differ by a last rounding.
  int precision =
      static_cast<int>(APFloat::semanticsPrecision(dtype.getSemantics()));
  double ulps = dtype.bits >= 32 ? 1024 : dtype.bits == 16 ? 2 : 1;
  double bound = std::ldexp(ulps, 1 - precision);
  return {bound, bound};
}

Tolerance Tolerance::forValues(const Buffer &buffer) {
  // An odd step does not keep to the same columns of a matrix.
  uint64_t step = buffer.getCount() >> 16 | 1;
  std::vector<double> sizes;
  for (uint64_t i = 0; i < buffer.getCount(); i += step)
    if (double size = std::abs(buffer.getDType().toDouble(buffer.get(i)));
        std::isnormal(size))
      sizes.push_back(size);
  llvm::sort(sizes);
  Tolerance tolerance = forDType(buffer.getDType());
  tolerance.absolute *= sizes.empty() ? 0 : sizes[sizes.size() / 2];
  return tolerance;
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
    // Different integers may round to one double.
    return std::abs(a - b) <= bound && (dtype.isFloat() || bound >= 1);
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
