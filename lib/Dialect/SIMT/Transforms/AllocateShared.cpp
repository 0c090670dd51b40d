//===- AllocateShared.cpp - Places buffers in shared memory ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/Inspect.h"
#include "kiln/Chip/Costs.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/SIMT/Transforms/BarrierPlacement.h"
#include "kiln/Dialect/SIMT/Transforms/Builders.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"
#include "kiln/Dialect/SIMT/Transforms/Passes.h"
#include "kiln/Dialect/SIMT/Transforms/SharedMemory.h"
#include "kiln/Support/Walk.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SetVector.h"

namespace kiln::simt {
#define GEN_PASS_DEF_ALLOCATESHAREDPASS
#include "kiln/Dialect/SIMT/Transforms/Passes.h.inc"
} // namespace kiln::simt

using namespace kiln;
using namespace kiln::simt;
using namespace mlir;

/// A half-open interval of bytes, or of positions in a kernel.
using Interval = std::pair<uint64_t, uint64_t>;

using Accesses = llvm::SetVector<Operation *>;

static bool overlap(Interval a, Interval b) {
  return a.first < b.second && b.first < a.second;
}

namespace {

struct Buffer {
  SharedAllocOp alloc;
  uint64_t size;
  Accesses accesses;
  Interval lifetime = {};
  Interval bytes = {};

  /// Such a buffer lies after all others, so that a launch can cut it short.
  bool isOpenEnded() const { return alloc->hasAttr(neededBytesName); }
};

/// Threads may still be using a buffer's bytes when others reach the allocation
/// that takes them over.
class ReusePolicy : public BarrierPolicy {
public:
  explicit ReusePolicy(ArrayRef<Buffer> buffers) {
    for (const Buffer &buffer : buffers) {
      allocated[buffer.alloc] = buffer.bytes;
      for (Operation *access : buffer.accesses)
        touched[access].push_back(buffer.bytes);
    }
  }

  bool isAccess(Operation *op) const override {
    return allocated.contains(op) || touched.contains(op);
  }

  bool conflicts(Operation *earlier, Operation *later,
                 Operation *) const override {
    return allocated.contains(later) && touched.contains(earlier) &&
           llvm::any_of(touched.at(earlier), [&](Interval bytes) {
             return overlap(bytes, allocated.at(later));
           });
  }

private:
  DenseMap<Operation *, Interval> allocated;
  DenseMap<Operation *, SmallVector<Interval, 1>> touched;
};

struct AllocateShared : simt::impl::AllocateSharedPassBase<AllocateShared> {
  void runOnOperation() override {
    for (gpu::GPUFuncOp kernel :
         llvm::make_early_inc_range(getOperation().getOps<gpu::GPUFuncOp>()))
      if (failed(allocate(kernel)))
        return signalPassFailure();
  }
  static LogicalResult allocate(gpu::GPUFuncOp kernel);
};

} // namespace

static bool isSharedPointer(Value value) {
  Type element = getElementTypeOrSelf(value);
  return isPointerTo(element, sharedSpace) ||
         isPointerTo(element, clusterSpace);
}

/// The op that computes with what `user` takes: a terminator's is its parent.
static Operation *getReceiver(Operation *user) {
  return user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp() : user;
}

/// A value that enters a region op may leave it by any of its values.
static SmallVector<Value> getOutlets(Operation *op) {
  SmallVector<Value> outlets(op->getResults());
  for (Region &region : op->getRegions())
    for (Block &block : region)
      llvm::append_range(outlets, block.getArguments());
  return outlets;
}

/// A wgmma reads its operands until a wait on its accumulator sees it finish.
static void addWaits(MmaAsyncOp mma, Accesses &accesses) {
  llvm::SetVector<Value> accumulators;
  accumulators.insert(mma);
  for (size_t next = 0; next < accumulators.size(); ++next) {
    for (Operation *op :
         llvm::map_range(accumulators[next].getUsers(), getReceiver)) {
      auto wait = dyn_cast<AwaitMmaOp>(op);
      if (wait)
        accesses.insert(wait);
      if (wait ? wait.getPending() == 0
               : !op->getNumRegions() && !isa<MmaAsyncOp, vector::ToElementsOp,
                                              vector::FromElementsOp>(op))
        continue;
      for (Value outlet : getOutlets(op))
        if (!op->getNumRegions() ||
            outlet.getType() == accumulators[next].getType())
          accumulators.insert(outlet);
    }
  }
}

/// The ops that access memory through pointers derived from `alloc`, and those
/// that end such an access if it goes on in the background.
static Accesses findAccesses(SharedAllocOp alloc) {
  auto kernel = alloc->getParentOfType<gpu::GPUFuncOp>();
  Accesses accesses;
  llvm::SetVector<Value> pointers;
  pointers.insert(alloc);
  for (size_t next = 0; next < pointers.size(); ++next) {
    for (Operation *op :
         llvm::map_range(pointers[next].getUsers(), getReceiver)) {
      SmallVector<Value> derived = getOutlets(op);
      // As an integer it may pass through memory or a shuffle, and come back
      // as any pointer that is made from one.
      if (isa<LLVM::PtrToIntOp>(op))
        kernel.walk([&](LLVM::IntToPtrOp cast) { derived.push_back(cast); });
      pointers.insert_range(llvm::make_filter_range(derived, isSharedPointer));
      if (op->getNumRegions() || isMemoryEffectFree(op) || !accesses.insert(op))
        continue;
      if (auto mma = dyn_cast<MmaAsyncOp>(op))
        addWaits(mma, accesses);
    }
  }
  if (llvm::any_of(accesses, llvm::IsaPred<StoreBoxOp>))
    kernel.walk([&](AwaitBoxesOp wait) { accesses.insert(wait); });
  if (llvm::any_of(pointers, [](Value pointer) {
        return isPointerTo(getElementTypeOrSelf(pointer), clusterSpace);
      }))
    kernel.walk([&](ClusterBarrierOp barrier) { accesses.insert(barrier); });
  return accesses;
}

/// A buffer of up to `lingeringBytes` lives on to the next barrier, so that it
/// needs none of its own before its bytes are reused.
static void
computeLifetimes(gpu::GPUFuncOp kernel, MutableArrayRef<Buffer> buffers,
                 uint64_t lingeringBytes = costs::smallBufferBytes) {
  // In post-order, a region op stands for the end of all that it holds.
  DenseMap<Operation *, uint64_t> positions;
  SmallVector<uint64_t> barriers;
  kernel.walk([&](Operation *op) {
    uint64_t position = positions.size();
    positions[op] = position;
    if (isa<gpu::BarrierOp, gpu::GPUFuncOp>(op))
      barriers.push_back(position);
  });

  for (Buffer &buffer : buffers) {
    uint64_t end = positions[buffer.alloc];
    for (Operation *access : buffer.accesses) {
      Operation *last =
          buffer.alloc->getBlock()->findAncestorOpInBlock(*access);
      end = std::max(end, positions[last ? last : kernel]);
    }
    if (buffer.size <= lingeringBytes)
      end = *llvm::lower_bound(barriers, end);
    // An mbarrier's bytes can hold nothing else until it is invalidated.
    if (llvm::any_of(buffer.accesses, llvm::IsaPred<MbarrierInitOp>))
      end = positions[kernel];
    buffer.lifetime = {positions[buffer.alloc], end + 1};
  }
}

/// Gives each buffer, the largest first, the lowest offset that is free for all
/// of its life. Returns the bytes needed.
static uint64_t place(MutableArrayRef<Buffer> buffers) {
  constexpr uint64_t alignment = 16;
  llvm::sort(buffers, [](const Buffer &a, const Buffer &b) {
    return std::tuple(a.isOpenEnded(), b.size, a.lifetime) <
           std::tuple(b.isOpenEnded(), a.size, b.lifetime);
  });
  uint64_t total = 0;
  for (auto [index, buffer] : llvm::enumerate(buffers)) {
    SmallVector<Interval> taken;
    if (buffer.isOpenEnded())
      taken.emplace_back(0, total);
    for (const Buffer &other : buffers.take_front(index))
      if (overlap(buffer.lifetime, other.lifetime))
        taken.push_back(other.bytes);
    llvm::sort(taken);

    uint64_t size = llvm::alignTo(buffer.size, alignment);
    buffer.bytes = {0, size};
    for (Interval other : taken)
      if (overlap(buffer.bytes, other)) {
        uint64_t start =
            llvm::alignTo(other.second, buffer.alloc.getAlignment());
        buffer.bytes = {start, start + size};
      }
    total = std::max(total, buffer.bytes.second);
  }
  return total;
}

static SmallVector<Buffer, 0> findBuffers(gpu::GPUFuncOp kernel) {
  SmallVector<Buffer, 0> buffers;
  kernel.walk([&](SharedAllocOp alloc) {
    buffers.push_back({alloc, alloc.getBytes(), findAccesses(alloc)});
  });
  return buffers;
}

bool simt::fitsSharedMemory(gpu::GPUFuncOp kernel) {
  const Chip &chip = *getChip(kernel);
  uint64_t room = chip.maxSharedBytesPerBlock, bound = 0;
  if (containsOp<gpu::AllReduceOp>(kernel))
    room -= costs::smallBufferBytes;
  kernel.walk([&](SharedAllocOp alloc) {
    bound += alloc.getBytes() + alloc.getAlignment();
  });
  if (bound <= room)
    return true;
  SmallVector<Buffer, 0> buffers = findBuffers(kernel);
  computeLifetimes(kernel, buffers);
  return place(buffers) <= room;
}

/// The bytes before the first buffer, which are `gpu.dynamic_shared_memory`.
static uint64_t getUserBytes(gpu::GPUFuncOp kernel, ArrayRef<Buffer> buffers) {
  uint64_t bytes = 0;
  kernel.walk(
      [&](gpu::DynamicSharedMemoryOp) { bytes = getSharedBytes(kernel); });
  for (SharedAllocOp alloc :
       llvm::map_range(buffers, std::mem_fn(&Buffer::alloc)))
    bytes = llvm::alignTo(bytes, alloc.getAlignment());
  return bytes;
}

/// Lets all `buffers` linger, unless the `total` bytes that they take from
/// `start` on would then leave a compute unit fewer blocks. Returns the new
/// total.
static uint64_t spread(gpu::GPUFuncOp kernel, SmallVectorImpl<Buffer> &buffers,
                       uint64_t start, uint64_t total) {
  const Chip &chip = *getChip(kernel);
  ArrayRef<int32_t> block = getKnownBlockSize(kernel);
  if (block.empty() || llvm::any_of(buffers, std::mem_fn(&Buffer::isOpenEnded)))
    return total;
  auto countBlocks = [&](uint64_t bytes) {
    return estimateOccupancy(chip, llvm::product_of(block), /*registers=*/0,
                             bytes)
        .blocksPerCU;
  };
  SmallVector<Buffer, 0> apart(buffers.begin(), buffers.end());
  computeLifetimes(kernel, apart, UINT64_MAX);
  uint64_t more = start + place(apart);
  if (more > chip.maxSharedBytesPerBlock ||
      countBlocks(more) < countBlocks(total))
    return total;
  buffers = std::move(apart);
  return more;
}

LogicalResult AllocateShared::allocate(gpu::GPUFuncOp kernel) {
  SmallVector<Buffer, 0> buffers = findBuffers(kernel);
  if (llvm::all_of(buffers, [](Buffer &b) { return b.alloc.getOffset(); }))
    return success();
  const Chip *chip = requireChip(kernel);
  if (!chip)
    return failure();

  computeLifetimes(kernel, buffers);
  uint64_t start = getUserBytes(kernel, buffers);
  uint64_t total = start + place(buffers);
  if (total > chip->maxSharedBytesPerBlock) {
    if (hasFallback(kernel)) {
      kernel.erase();
      return success();
    }
    return llvm::max_element(
               buffers,
               [](const Buffer &a, const Buffer &b) { return a.size < b.size; })
               ->alloc.emitError("the kernel needs ")
           << total << " bytes of shared memory, most of them here, and "
           << chip->name << " has " << chip->maxSharedBytesPerBlock
           << "; use smaller tiles";
  }
  total = spread(kernel, buffers, start, total);
  for (Buffer &buffer : buffers)
    buffer.alloc.setOffset(start + buffer.bytes.first);
  setSharedBytes(kernel, total);
  placeBarriers(kernel.getBody(), ReusePolicy(buffers));
  return success();
}
