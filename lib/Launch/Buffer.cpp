//===- Buffer.cpp - Arrays in host memory ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Launch/Buffer.h"

#include "kiln/Bundle/Errors.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/Support/Alignment.h"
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
