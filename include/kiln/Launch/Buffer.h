//===- Buffer.h - Arrays in host memory -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LAUNCH_BUFFER_H
#define KILN_LAUNCH_BUFFER_H

#include "kiln/Bundle/DType.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <cstdlib>
#include <memory>

namespace kiln {

/// A row-major array that owns its elements.
class Buffer {
public:
  static constexpr size_t alignment = 256;
  static constexpr uint64_t maxBytes = uint64_t(1) << 38;

  /// A buffer of zeros. Even an empty one has an address of its own.
  static llvm::Expected<Buffer> allocate(const DType &dtype,
                                         llvm::ArrayRef<uint64_t> shape);

  const DType &getDType() const { return *dtype; }
  llvm::ArrayRef<uint64_t> getShape() const { return shape; }
  uint64_t getCount() const { return bytes.size() / dtype->getBytes(); }
  llvm::MutableArrayRef<uint8_t> getBytes() { return bytes; }
  llvm::ArrayRef<uint8_t> getBytes() const { return bytes; }

  /// The bits of one element.
  uint64_t get(uint64_t index) const;
  void set(uint64_t index, uint64_t bits);

  void fill(uint64_t bits);
  /// Fills a buffer of floats with N(0, 1) values that depend only on `seed`.
  void fillNormal(uint64_t seed);

private:
  Buffer() = default;

  struct Free {
    void operator()(void *memory) const { std::free(memory); }
  };

  const DType *dtype = nullptr;
  llvm::SmallVector<uint64_t, 2> shape;
  std::unique_ptr<void, Free> allocation;
  llvm::MutableArrayRef<uint8_t> bytes;
};

/// Prints, on one line, the type, the first values and the range.
void printSummary(const Buffer &buffer, llvm::raw_ostream &os);

/// Two floats agree if they differ by at most `absolute + relative *
/// |expected|`.
struct Tolerance {
  double relative = 0;
  double absolute = 0;

  /// Room for another order of summation, in numbers of the size that `buffer`
  /// typically holds. A sum that cancels keeps their rounding errors.
  static Tolerance forValues(const Buffer &buffer);
};

/// Fails with the number of elements that disagree, and the first of them. NaN
/// agrees only with NaN, and an infinity only with itself.
llvm::Error compareBuffers(const Buffer &actual, const Buffer &expected,
                           Tolerance tolerance);

} // namespace kiln

#endif // KILN_LAUNCH_BUFFER_H
