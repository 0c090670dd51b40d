//===- Memory.h - A launch's buffers as an address space --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_EXECUTION_MEMORY_H
#define KILN_LIB_EXECUTION_MEMORY_H

#include "FloatFormat.h"

#include "kiln/Launch/Launch.h"
#include "llvm/Support/Endian.h"

#include <memory>

namespace kiln::exec {

inline Word loadWord(const uint8_t *data, unsigned bytes) {
  using namespace llvm::support::endian;
  if (bytes == 4)
    return read32le(data);
  if (bytes == 2)
    return read16le(data);
  return bytes == 1 ? *data : read64le(data);
}

/// Returns whether memory changed.
inline bool storeWord(uint8_t *data, unsigned bytes, Word value) {
  using namespace llvm::support::endian;
  if (loadWord(data, bytes) == value)
    return false;
  if (bytes == 4)
    write32le(data, value);
  else if (bytes == 2)
    write16le(data, value);
  else if (bytes == 1)
    *data = value;
  else
    write64le(data, value);
  return true;
}

/// A byte of a buffer.
struct Place {
  uint8_t *data;
  unsigned buffer;
  uint64_t offset;
  /// The argument that the address was derived from, where that is known.
  std::optional<unsigned> argument;
};

/// Gives each buffer a window of addresses so wide that a stray access cannot
/// reach another. Addresses are the same in every run, and no more aligned than
/// a launch promises.
///
/// Each argument has a further window onto its buffer. A pointer derived from
/// it then tells which argument it came from, also where two share a buffer.
class GlobalMemory {
public:
  GlobalMemory(Launch &launch, llvm::ArrayRef<Argument> arguments);

  /// The arguments' values, with pointers into the buffers' own windows.
  std::vector<ArgumentValue> getValues() const;
  /// The value of pointer argument `index`, in its own window.
  Word getTracedPointer(unsigned index) const;
  /// The same byte as `address`, in its buffer's own window.
  Word getPlainAddress(Word address) const;

  /// Where the `bytes` bytes at `address` are, if one buffer holds them all.
  std::optional<Place> find(Word address, unsigned bytes) const {
    size_t index = getWindowIndex(address);
    if (index >= windows.size())
      return std::nullopt;
    const Window &window = windows[index];
    uint64_t offset = address - getBase(index);
    if (offset >= window.bytes.size() || window.bytes.size() - offset < bytes)
      return std::nullopt;
    return Place{window.bytes.data() + offset, window.buffer, offset,
                 window.argument};
  }

  /// Such as "element 70 of argument 0 ('x')", for any address.
  std::string describe(Word address) const;
  /// The same, with the reason that `find` refuses it.
  std::string describeStray(Word address) const;

  /// Counts the changes to memory. Those who make one increment it.
  uint64_t version = 0;

private:
  struct Window {
    llvm::MutableArrayRef<uint8_t> bytes;
    unsigned buffer = 0;
    std::optional<unsigned> argument;
  };

  static constexpr unsigned windowBits = 40;
  static constexpr Word halfWindow = Word(1) << (windowBits - 1);
  static_assert(Buffer::maxBytes < halfWindow);

  static Word getBase(size_t window) {
    return (Word(window + 1) << windowBits) + Buffer::alignment;
  }
  /// A buffer starts in the middle of its window.
  static size_t getWindowIndex(Word address) {
    return ((address + halfWindow) >> windowBits) - 1;
  }
  const Window *getWindow(Word address) const;

  Launch &launch;
  llvm::ArrayRef<Argument> arguments;
  /// One for each buffer, then one for each argument.
  std::vector<Window> windows;
};

/// A `Cell` for each granule of global memory, made when it is first touched.
template <typename Cell>
class Shadow {
public:
  /// All accesses are aligned to `granule`, a power of two.
  explicit Shadow(unsigned granule) : shift(llvm::Log2_32(granule)) {}

  /// The cells of an aligned access. None once the budget is spent, so that
  /// huge launches still run, with fewer checks.
  llvm::MutableArrayRef<Cell> get(const Place &place, unsigned bytes) {
    uint64_t granule = place.offset >> shift;
    if (place.buffer >= pages.size())
      pages.resize(place.buffer + 1);
    auto &table = pages[place.buffer];
    if (granule / pageCells >= table.size())
      table.resize(granule / pageCells + 1);
    std::unique_ptr<Page> &page = table[granule / pageCells];
    if (!page) {
      if (spentBytes >= budgetBytes)
        return {};
      spentBytes += sizeof(Page);
      page = std::make_unique<Page>();
    }
    return {&(*page)[granule % pageCells], bytes >> shift};
  }

private:
  static constexpr size_t pageCells = 4096;
  static constexpr size_t budgetBytes = size_t(1) << 30;
  using Page = std::array<Cell, pageCells>;

  unsigned shift;
  size_t spentBytes = 0;
  std::vector<std::vector<std::unique_ptr<Page>>> pages;
};

enum class AccessKind : uint8_t { Read, Write, Atomic };

/// " reads ", " writes " or " updates ".
llvm::StringRef getVerb(AccessKind kind);

/// Counts synchronizing events. An access has the time of the latest.
using Time = uint32_t;

/// When one program or thread used atomics.
///
/// An acquire counts as seeing every earlier release, whatever its address.
/// That is more order than a GPU gives, so it can hide a race but never invents
/// one.
class AtomicHistory {
public:
  void release(Time now) {
    if (std::exchange(hasUnreleased, false))
      releases.push_back(now);
  }
  void acquire(Time now) { acquired = now; }
  void noteAccess() { hasUnreleased = true; }

  /// Whether atomics order the access that `other` made at `time` before what
  /// happens here now.
  bool follows(const AtomicHistory &other, Time time) const {
    const Time *release = llvm::upper_bound(other.releases, time);
    return release != other.releases.end() && *release <= acquired;
  }

private:
  llvm::SmallVector<Time, 2> releases;
  Time acquired = 0;
  bool hasUnreleased = true;
};

} // namespace kiln::exec

#endif // KILN_LIB_EXECUTION_MEMORY_H
