//===- Sweeps.cpp - Loops that walk a row ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Sweeps.h"

#include "kiln/Analysis/Access.h"
#include "kiln/Analysis/Combiner.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

namespace {

/// Follows a counter or a coordinate until it meets the other in a sum.
class PositionCheck {
public:
  PositionCheck(const Axis &axis, ArrayRef<scf::ForOp> sweeps) {
    for (tt::MakeRangeOp range : axis.getRanges())
      parts[range] = {Part::Coordinate, /*isBare=*/true};
    for (scf::ForOp sweep : sweeps)
      parts[sweep.getInductionVar()] = {Part::Counter, /*isBare=*/true};
  }

  /// Whether `op` leaves the two of use only as a sum.
  bool visit(Operation *op);

private:
  /// A value that is one half of the position plus things that do not move.
  struct Part {
    enum Half : uint8_t { Counter, Coordinate } half;
    /// Nothing has been added, so nothing can have wrapped around.
    bool isBare;
  };
  DenseMap<Value, Part> parts;
};

} // namespace

bool PositionCheck::visit(Operation *op) {
  SmallVector<Part, 2> found;
  for (Value operand : op->getOperands())
    if (auto part = parts.find(operand); part != parts.end())
      found.push_back(part->second);
  if (found.empty())
    return true;

  auto passOn = [&](bool isBare) {
    parts[op->getResult(0)] = {found.front().half, isBare};
    return true;
  };
  if (isa<tt::SplatOp, tt::ExpandDimsOp, tt::BroadcastOp, tt::TransOp>(op))
    return passOn(found.front().isBare);
  if (isa<arith::ExtSIOp>(op))
    return found.front().isBare && passOn(true);
  if (isa<arith::TruncIOp>(op) ||
      (isa<arith::SubIOp>(op) && !parts.contains(op->getOperand(1))))
    return passOn(false);
  if (!isa<arith::AddIOp, tt::AddPtrOp>(op))
    return false;

  // A narrow offset is extended on its own.
  Value offset = op->getOperand(1);
  if (isa<tt::AddPtrOp>(op) && parts.contains(offset) &&
      !parts[offset].isBare && !getElementTypeOrSelf(offset).isInteger(64))
    return false;
  return found.size() == 1 ? passOn(false) : found[0].half != found[1].half;
}

/// Whether no place of the tile sees what another does in `loop`.
static bool hasIndependentPlaces(scf::ForOp loop, const Axis &axis,
                                 const AddressAnalysis &analysis) {
  SmallVector<Operation *> accesses;
  for (Operation &op : loop.getBody()->without_terminator()) {
    bool isAlong = isa<tt::LoadOp, tt::StoreOp, CopyAsyncOp>(op) &&
                   axis.contains(op.getOperand(0));
    auto load = dyn_cast<tt::LoadOp>(op);
    if (op.getNumRegions() || (load && load.getIsVolatile()) ||
        !(isAlong || load || isMemoryEffectFree(&op)))
      return false;
    if (getAccessedPointers(&op))
      accesses.push_back(&op);
  }

  for (Operation *store :
       llvm::make_filter_range(accesses, llvm::IsaPred<tt::StoreOp>)) {
    Value pointers = getAccessedPointers(store);
    Access written(pointers, analysis);
    IndexBits along = axis.getBits(pointers);
    if ((along & ~llvm::sum_of(written.getRun())) ||
        (along & written.address.irregular) ||
        written.address.remainderAlignment < 32)
      return false;
    for (Operation *other : accesses)
      if (Value touched = getAccessedPointers(other);
          touched != pointers &&
          mayShareRoot(written.address, analysis.getForm(touched)))
        return false;
  }
  return true;
}

bool tile::stepsBy(scf::ForOp loop, int64_t step,
                   const AddressAnalysis &analysis) {
  Type counter = loop.getInductionVar().getType();
  return (counter.isInteger(32) || counter.isInteger(64)) &&
         !loop.getUnsignedCmp() &&
         getConstantIntValue(loop.getStep()) == step &&
         analysis.getForm(loop.getLowerBound()).range.isAllNonNegative();
}

SmallVector<scf::ForOp> tile::findSweeps(const Axis &axis,
                                         const AddressAnalysis &analysis) {
  llvm::SetVector<scf::ForOp> loops;
  for (Operation *op : axis.getOps()) {
    if (axis.isReducedBy(op)) {
      // Otherwise the places that were added would count.
      for (Value operand : op->getOperands()) {
        auto loop = operand.getDefiningOp<scf::ForOp>();
        if (!loop)
          return {};
        loops.insert(loop);
      }
    } else if (!isMemoryEffectFree(op)) {
      auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
      if (!loop)
        return {};
      loops.insert(loop);
    }
  }

  SmallVector<scf::ForOp> sweeps = loops.takeVector();
  for (scf::ForOp loop : sweeps) {
    auto isReduced = [&](Value result) {
      return axis.contains(result) &&
             llvm::all_of(result.getUsers(), [&](Operation *user) {
               return axis.isReducedBy(user);
             });
    };
    if (loop->getBlock() != sweeps.front()->getBlock() ||
        !stepsBy(loop, axis.getSize(), analysis) ||
        !llvm::all_of(loop.getResults(), isReduced) ||
        !hasIndependentPlaces(loop, axis, analysis))
      return {};
  }
  if (sweeps.empty())
    return {};

  PositionCheck check(axis, sweeps);
  if (sweeps.front()
          ->getParentOfType<tt::FuncOp>()
          .walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
            return success(check.visit(op));
          })
          .wasInterrupted())
    return {};
  llvm::sort(sweeps,
             [](scf::ForOp a, scf::ForOp b) { return a->isBeforeInBlock(b); });
  return sweeps;
}

/// Whether `carried` only gathers values for a reduction of the same kind.
static bool isAccumulator(scf::ForOp sweep, BlockArgument carried) {
  // Look through select(mask, combined, carried).
  Value combined = sweep.getTiedLoopYieldedValue(carried)->get();
  unsigned uses = 1;
  for (arith::SelectOp select;
       (select = combined.getDefiningOp<arith::SelectOp>()) &&
       select.getFalseValue() == carried && combined.hasOneUse();
       ++uses)
    combined = select.getTrueValue();

  Operation *op = combined.getDefiningOp();
  std::optional<arith::AtomicRMWKind> kind =
      op ? getCombiningKind(op) : std::nullopt;
  if (!kind || !combined.hasOneUse() || !carried.hasNUses(uses) ||
      !llvm::is_contained(op->getOperands(), carried))
    return false;

  Value initial = sweep.getTiedLoopInit(carried)->get();
  bool isSum = isa<arith::AddFOp, arith::AddIOp>(op) &&
               (matchPattern(initial, m_Zero()) ||
                matchPattern(initial, m_AnyZeroFloat()));
  return (isSum || isIdempotent(*kind)) &&
         llvm::all_of(sweep.getTiedLoopResult(carried).getUsers(),
                      [&](Operation *reduce) {
                        return getCombiningKind(reduce->getRegion(0)) == kind;
                      });
}

bool tile::canWiden(scf::ForOp sweep) {
  return llvm::all_of(sweep.getRegionIterArgs(), [&](BlockArgument carried) {
    return isAccumulator(sweep, carried);
  });
}

void tile::retile(scf::ForOp sweep, const Axis &axis, Value shift,
                  int64_t width) {
  TileBuilder b(sweep);
  Value counter = sweep.getInductionVar(), lower = sweep.getLowerBound();
  Type type = counter.getType();
  int64_t step = getConstantIntValue(sweep.getStep()).value_or(1);
  shift = b.resize(shift, type);

  // The lower bound is not negative, so these fit when read as unsigned.
  Value length = b.binary<arith::SubIOp>(
      b.binary<arith::MaxSIOp>(sweep.getUpperBound(), lower), lower);
  Value extent =
      b.binary<arith::AndIOp>(b.binary<arith::AddIOp>(length, step - 1), -step);
  // A loop that did not run may read what it must not, so it stays empty.
  Value covered =
      b.binary<arith::AddIOp>(b.binary<arith::AddIOp>(extent, width - 1),
                              b.binary<arith::MinUIOp>(shift, extent));
  sweep.setUpperBound(b.binary<arith::ShRUIOp>(covered, llvm::Log2_64(width)));
  sweep.setLowerBound(b.constant(type, 0));
  sweep.setStep(b.constant(type, 1));

  SmallVector<OpOperand *> counterUses(
      llvm::make_pointer_range(counter.getUses()));
  SmallVector<Operation *> body(llvm::make_pointer_range(*sweep.getBody()));
  b.setInsertionPointToStart(sweep.getBody());
  Value start =
      b.binary<arith::SubIOp>(b.binary<arith::MulIOp>(counter, width), shift);
  Value position = b.binary<arith::AddIOp>(start, lower);
  for (OpOperand *use : counterUses)
    use->set(position);

  auto isVisited = [&](Value tile) {
    Value offsets = b.binary<arith::AddIOp>(
        b.resize(axis.buildCoordinates(b, tile), type), start);
    return b.compare(arith::CmpIPredicate::ult, offsets, extent);
  };
  for (Operation *op : body) {
    b.setInsertionPoint(op);
    llvm::TypeSwitch<Operation *>(op)
        .Case<tt::LoadOp, tt::StoreOp, CopyAsyncOp>([&](auto access) {
          if (Value pointers = getAccessedPointers(op); axis.contains(pointers))
            access.getMaskMutable().assign(
                b.both(isVisited(pointers), access.getMask()));
        })
        .Case([&](scf::YieldOp yield) {
          for (auto [next, carried] : llvm::zip_equal(
                   yield->getOpOperands(), sweep.getRegionIterArgs()))
            next.set(arith::SelectOp::create(b, isVisited(carried), next.get(),
                                             carried));
        });
  }
}
