//===- OrderAccesses.cpp - Barriers between memory accesses ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Access.h"
#include "kiln/Analysis/AddressAnalysis.h"
#include "kiln/Analysis/Channel.h"
#include "kiln/Dialect/SIMT/Transforms/BarrierPlacement.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Layout/Conversion.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

namespace kiln::tile {
#define GEN_PASS_DEF_ORDERACCESSESPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

namespace {

/// What one op does to one tile of addresses.
struct Effect {
  Access access;
  Layout layout;
  bool isGlobal;
  bool writes;
  tt::Ordering ordering;
  /// The innermost loop around it, or null.
  Operation *pass;

  /// Threads that hold copies all read, but only the first writes.
  bool hasOneThreadPerElement() const { return writes || !layout.hasCopies(); }
  bool isFirstThreadOnly() const { return writes && !layout.threadSpan(); }
  bool orders(tt::Ordering direction) const {
    return ordering == direction || ordering == tt::Ordering::AcqRel;
  }
};

class ProgramOrder : public simt::BarrierPolicy {
public:
  ProgramOrder(tt::FuncOp kernel, Partition partition);

  bool isAccess(Operation *op) const override { return effects.contains(op); }
  size_t getMostPending() const override { return 64; }
  bool synchronizes(Operation *op) const override;
  bool conflicts(Operation *earlier, Operation *later,
                 Operation *loop) const override;

private:
  Partition partition;
  AddressAnalysis analysis;
  DenseMap<Operation *, SmallVector<Effect, 1>> effects;
};

struct OrderAccesses : tile::impl::OrderAccessesPassBase<OrderAccesses> {
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    FailureOr<Partition> partition = getPartition(kernel);
    if (failed(partition) || failed(verifyLayouts(kernel, *partition)))
      return signalPassFailure();
    simt::placeBarriers(kernel.getBody(), ProgramOrder(kernel, *partition));
  }
};

} // namespace

static bool isDefinedIn(Operation *loop, Value value) {
  return loop && loop->isAncestor(value.getParentBlock()->getParentOp());
}

/// Whether an address that both effects touch is touched by the same thread.
/// It is if the address, modulo some power of two, tells the thread.
static bool staysWithOneThread(const Effect &a, const Effect &b,
                               Operation *loop) {
  if (a.layout != b.layout || a.access.elementBytes != b.access.elementBytes ||
      !a.hasOneThreadPerElement() || !b.hasOneThreadPerElement())
    return false;

  IndexBits telling = 0;
  unsigned period = llvm::Log2_32(a.access.elementBytes);
  for (auto [bit, other] : llvm::zip(a.access.getRun(), b.access.getRun())) {
    if (bit != other || !(a.layout.threadSpan() & ~telling))
      break;
    telling |= bit;
    ++period;
  }
  if (a.layout.threadSpan() & ~telling)
    return false;

  // A symbol from inside the loop may differ between the two, and so cannot
  // cancel.
  auto isFixed = [&](const Polynomial::Term &term) {
    return llvm::none_of(term.factors, [&](const Symbol *symbol) {
      return isDefinedIn(loop, symbol->origin);
    });
  };
  Polynomial distance;
  for (IndexForm address : {a.access.address, b.access.address}) {
    Polynomial fixed = address.base.filter(isFixed);
    distance = fixed - distance;
    address.base = address.base - fixed;
    if (address.getAlignment(telling) < period)
      return false;
  }
  return distance.getAlignment() >= period;
}

static bool conflict(const Effect &earlier, const Effect &later,
                     Operation *loop) {
  if (earlier.isGlobal != later.isGlobal || !(earlier.writes || later.writes) ||
      (earlier.isFirstThreadOnly() && later.isFirstThreadOnly()))
    return false;
  if (earlier.orders(tt::Ordering::Acquire) ||
      later.orders(tt::Ordering::Release))
    return true;

  // Each iteration has an array of its own.
  if (Value root = earlier.access.address.root; root && isDefinedIn(loop, root))
    return false;
  if (mayShareRoot(earlier.access.address, later.access.address))
    return !staysWithOneThread(earlier, later, loop);

  // Two arguments may be one buffer, updated in place. What is stored may then
  // depend on a broadcast or a reduction of what it overwrites, or on another
  // pass over it, whose tiles start elsewhere.
  return earlier.isGlobal && !earlier.writes &&
         earlier.access.elementBytes == later.access.elementBytes &&
         (earlier.layout != later.layout || earlier.layout.hasCopies() ||
          earlier.pass != later.pass);
}

ProgramOrder::ProgramOrder(tt::FuncOp kernel, Partition partition)
    : partition(partition), analysis(kernel) {
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    // The regions of other ops work on one thread's scalars.
    if (op != kernel && op->getNumRegions() && !isControlFlow(op))
      return WalkResult::skip();

    auto record = [&](Value pointers, bool writes) {
      tt::Ordering ordering =
          llvm::TypeSwitch<Operation *, tt::Ordering>(op)
              .Case<tt::AtomicRMWOp, tt::AtomicCASOp>(
                  [](auto atomic) { return atomic.getSem(); })
              .Default(tt::Ordering::Relaxed);
      effects[op].push_back({Access(pointers, analysis),
                             getLayout(pointers.getType(), partition),
                             isGlobal(pointers), writes, ordering,
                             op->getParentOfType<LoopLikeOpInterface>()});
    };
    if (Value pointers = getAccessedPointers(op))
      record(pointers, !isa<tt::LoadOp, CopyAsyncOp, FetchOp>(op));
    if (auto copy = dyn_cast<CopyAsyncOp>(op))
      record(copy.getDestination(), /*writes=*/true);
    return WalkResult::advance();
  });
}

bool ProgramOrder::synchronizes(Operation *op) const {
  auto layoutOf = [&](Value tile) {
    return getLayout(tile.getType(), partition);
  };
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<AwaitCopiesOp, AwaitTilesOp>([](auto) { return true; })
      .Case([&](ConvertLayoutOp convert) {
        return planConversion(layoutOf(convert.getSrc()), layoutOf(convert))
                   .route == Route::SharedMemory;
      })
      .Case<tt::ReduceOp, tt::ScanOp>([&](auto combining) {
        Value tile = combining.getSrcs().front();
        return !op->use_empty() &&
               (layoutOf(tile).span(Level::Subgroup) &
                axisBits(tt::getShape(tile.getType()), combining.getAxis()));
      })
      .Default(false);
}

bool ProgramOrder::conflicts(Operation *earlier, Operation *later,
                             Operation *loop) const {
  for (const Effect &first : effects.at(earlier))
    for (const Effect &second : effects.at(later))
      if (conflict(first, second, loop))
        return true;
  return false;
}
