//===- AccessLayouts.cpp - The layouts that suit memory -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "AccessLayouts.h"
#include "kiln/Analysis/DirectLoads.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Chip/Costs.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Layout/Conversion.h"
#include "kiln/Layout/Swizzle.h"

#include "llvm/ADT/SetVector.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

static constexpr unsigned wordBytes = 4;

/// Leaves threads without bytes of their own, if otherwise each would
/// have too few for a copy in the background.
static Layout makeBlockedInWords(const Access &access, unsigned vectorBits,
                                 Partition partition) {
  SmallVector<IndexBits> order = access.getOrder();
  unsigned words =
      (access.elementBytes << order.size()) / simt::smallestAsyncCopy;
  Partition busy{std::min(words, partition.lanes),
                 std::clamp(words / partition.lanes, 1U, partition.subgroups)};
  Layout layout = makeBlocked(order, vectorBits, busy);
  Layout::Bases lanes(layout[Level::Lane]), subgroups(layout[Level::Subgroup]);
  lanes.resize(llvm::Log2_32(partition.lanes));
  subgroups.resize(llvm::Log2_32(partition.subgroups));
  return Layout::distributed(layout[Level::Register], lanes, subgroups);
}

/// The layout in which `load` suits both global and shared memory.
static Layout chooseCopyLayout(AsyncLoadOp load, const Access &access,
                               Partition partition) {
  const Chip &chip = *simt::getChip(load);
  ArrayRef<IndexBits> offsets = load.getDestination().getType().getOffsets();
  SmallVector<IndexBits> run = access.getRun(),
                         vector = access.getVector(chip.maxAccessBytes);
  if (run.empty() || run.front() == offsets.front()) {
    bool canCopyAsync =
        chip.hasAsyncCopy && access.elementBytes < simt::smallestAsyncCopy &&
        access.elementBytes << vector.size() >= simt::smallestAsyncCopy;
    // Even elements that are loaded one by one are written a word at a time.
    size_t bits =
        std::max(vector.size(), access.getUnalignedVector(wordBytes).size());
    return canCopyAsync ? makeBlockedInWords(access, bits, partition)
                        : makeBlocked(access.getOrder(), bits, partition);
  }

  // The copy transposes. A thread takes a block that is a word wide in shared
  // memory, and a subgroup reads whole sectors and writes to different banks.
  auto countBits = [&](unsigned bytes) {
    return llvm::Log2_32(std::max(bytes / access.elementBytes, 1U));
  };
  llvm::SetVector<IndexBits> order;
  if (access.elementBytes < simt::smallestAsyncCopy) {
    order.insert_range(vector);
    order.insert_range(offsets.take_front(countBits(wordBytes)));
  }
  size_t inRegisters = order.size();
  order.insert_range(ArrayRef(run).take_front(countBits(chip.sectorBytes)));
  order.insert_range(offsets.take_while(llvm::isPowerOf2_32));
  order.insert_range(access.getOrder());
  return makeBlocked(order.getArrayRef(), inRegisters, partition);
}

Layout tile::getCoalescedLayout(Operation *op, const Access &access,
                                const AddressAnalysis &analysis,
                                Partition partition) {
  if (auto load = dyn_cast<AsyncLoadOp>(op))
    return getDirectLoadLayout(load, analysis)
        .value_or(chooseCopyLayout(load, access, partition));
  return makeBlocked(access.getOrder(),
                     access.getVector(simt::getChip(op)->maxAccessBytes).size(),
                     partition);
}

std::optional<Layout> tile::coalesceWithinSubgroups(const Access &access,
                                                    const Layout &held,
                                                    const Chip &chip) {
  SmallVector<IndexBits> line = access.getUnalignedVector(chip.cacheLineBytes);
  IndexBits dealt = held.span(Level::Subgroup);
  if (!chip.hasSubgroupBarrier || held.hasCopies() ||
      access.elementBytes << line.size() < chip.cacheLineBytes ||
      (llvm::sum_of(line) & dealt))
    return std::nullopt;
  // Registers that stay registers let the conversion run in rounds.
  llvm::SetVector<IndexBits> order(llvm::from_range, line);
  order.insert_range(held[Level::Lane]);
  order.insert_range(held[Level::Register]);
  Layout own = makeBlocked(order.getArrayRef(),
                           access.getVector(chip.maxAccessBytes).size(),
                           {held.size(Level::Lane), 1});
  own = Layout::distributed(own[Level::Register], own[Level::Lane],
                            held[Level::Subgroup]);
  return needsSharedMemory(held, own) ? std::optional(own) : std::nullopt;
}

uint64_t tile::getAccessCost(Operation *op, const Access &access,
                             const Layout &layout, bool isRepeated) {
  const Chip &chip = *simt::getChip(op);
  bool isAtomic = isa<tt::AtomicRMWOp, tt::AtomicCASOp>(op);
  IndexBits varying = access.address.getVaryingBits();
  IndexBits registers = layout.span(Level::Register) & varying;
  IndexBits vector =
      llvm::sum_of(access.getVector(getMaxAccessBytes(op), registers));

  // The cache merges the pieces of a vector that is loaded in several. It also
  // fetches a thread's sector once, but serves each of its vectors anew.
  unsigned pieces = 1, passes = 1;
  if (isa<tt::LoadOp>(op) && isGlobal(op->getOperand(0))) {
    auto extend = [&](unsigned bytes) {
      IndexBits longer =
          llvm::sum_of(access.getUnalignedVector(bytes, registers));
      return 1U << llvm::popcount(longer & ~std::exchange(vector, longer));
    };
    pieces = extend(chip.maxAccessBytes);
    passes = extend(std::max(chip.sectorBytes, chip.maxAccessBytes));
  }

  // One instruction touches some segments of neighbouring bytes.
  IndexBits together = vector | (layout.span(Level::Lane) & varying);
  unsigned segments = 1U << llvm::popcount(together);
  unsigned segmentBytes = access.elementBytes;
  bool sharesSectors = false;
  for (IndexBits bit : access.getRun()) {
    if (!(bit & together)) {
      sharesSectors = segmentBytes < chip.sectorBytes &&
                      (bit & layout.span(Level::Subgroup));
      break;
    }
    segments /= 2;
    segmentBytes *= 2;
  }
  // Elements with small gaps between them still come in one request.
  if (isa<tt::LoadOp>(op) && access.getRun().empty())
    for (IndexBits bit : access.getOrder())
      if (int64_t step = access.address.getStep(bit).getConstant().value_or(0);
          (bit & together) && step > 0 &&
          step < segmentBytes + chip.sectorBytes) {
        segments /= 2;
        segmentBytes += step;
      }
  // Part of a sector is the slowest to write. No cache merges a store's other
  // segments either, but in a loop the barriers that join them would cost more.
  bool isStore = isa<tt::StoreOp>(op) && isGlobal(op->getOperand(0));
  bool isLarge = (access.tileBits + 1) * access.elementBytes >=
                 chip.maxAccessBytes * layout.size(Level::Lane) *
                     layout.size(Level::Subgroup);
  unsigned requests = 1;
  if (isStore && isLarge && segmentBytes < chip.sectorBytes)
    requests += costs::partialSector;
  else if (isStore && !isRepeated)
    ++requests;
  // Subgroups that each load a part of a sector may both miss the cache.
  if (sharesSectors && isa<tt::LoadOp>(op) && isGlobal(op->getOperand(0)))
    requests += costs::sharedSector;
  uint64_t transactions =
      segments * (requests + llvm::divideCeil(segmentBytes, chip.sectorBytes));
  // An atomic both reads and writes them.
  uint64_t each =
      costs::accessIssue * (2 * pieces - 1) + (1 + isAtomic) * transactions;
  if (access.elementBytes << llvm::popcount(vector) < wordBytes)
    each += costs::partialWord;
  if (auto load = dyn_cast<tt::LoadOp>(op);
      load && load.getMask() && !chip.hasPredicates)
    each += costs::unpredicatedMask;
  return passes * each << llvm::popcount(registers & ~vector);
}

SharedType tile::getSharedTile(Operation *op) {
  if (auto write = dyn_cast<WriteOp>(op))
    return write.getDestination().getType();
  auto read = dyn_cast<ReadOp>(op);
  return read ? read.getSource().getType() : nullptr;
}

/// The index bits of a shared tile, from the nearest in memory to the furthest,
/// and how many of them one access can take.
static std::pair<SmallVector<IndexBits>, unsigned>
getSharedOrder(SharedType type, const Chip &chip) {
  SmallVector<IndexBits> order(unswizzle(type.getLayout()));
  return {order, std::min<unsigned>(order.size(),
                                    llvm::Log2_32(chip.maxAccessBytes /
                                                  type.getElementBytes()))};
}

Layout tile::getCoalescedLayout(SharedType tile, const Chip &chip,
                                Partition partition) {
  auto [order, vector] = getSharedOrder(tile, chip);
  return makeBlocked(order, vector, partition);
}

uint64_t tile::getAccessCost(SharedType tile, const Chip &chip,
                             const Layout &layout) {
  auto [order, most] = getSharedOrder(tile, chip);
  auto isInRegisters = [&](IndexBits bit) {
    return bit & layout.span(Level::Register);
  };
  size_t vector =
      ArrayRef(order).take_front(most).take_while(isInRegisters).size();
  return costs::accessIssue * (layout.size(Level::Register) >> vector);
}
