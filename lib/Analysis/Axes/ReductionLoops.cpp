//===- ReductionLoops.cpp - Loops that walk an axis -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Axes/ReductionLoops.h"
#include "kiln/Analysis/Address/Induction.h"
#include "kiln/Analysis/Combiner.h"
#include "kiln/Analysis/Dots.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

namespace {

/// Follows a counter or a coordinate until it meets the other in a sum.
class PositionCheck {
public:
  PositionCheck(const Axis &axis, ArrayRef<scf::ForOp> loops) {
    for (tt::MakeRangeOp range : axis.getRanges())
      parts[range] = {Part::Coordinate, /*isBare=*/true};
    for (scf::ForOp loop : loops)
      parts[loop.getInductionVar()] = {Part::Counter, /*isBare=*/true};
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

/// The dependences among the ops of `loop`.
static SmallVector<Dependence, 0>
findDependences(Operation *loop, const DependenceAnalysis &dependences) {
  SmallVector<Dependence, 0> found;
  for (Operation *op : dependences.getOps(loop))
    found.append(dependences.findPredecessors(op, loop));
  return found;
}

/// Whether no place of the tile sees what another does in `loop`.
static bool hasIndependentPlaces(scf::ForOp loop, const Axis &axis,
                                 const DependenceAnalysis &dependences) {
  auto isSimple = [&](Operation &op) {
    if (isa<tt::StoreOp, CopyAsyncOp>(op))
      return axis.contains(op.getOperand(0));
    return !op.getNumRegions() &&
           (isa<tt::LoadOp, LoadFenceOp>(op) || isMemoryEffectFree(&op));
  };
  return llvm::all_of(*loop.getBody(), isSimple) &&
         llvm::all_of(findDependences(loop, dependences),
                      [&](const Dependence &dependence) {
                        return axis.keepsPlace(dependence);
                      });
}

bool kiln::onlyReads(Block &block) {
  return llvm::all_of(block, [](Operation &op) {
    if (auto load = dyn_cast<tt::LoadOp>(op))
      return isGlobal(load.getPtr());
    return !op.getNumRegions() && !isDot(&op) && isMemoryEffectFree(&op);
  });
}

bool kiln::stepsBy(scf::ForOp loop, int64_t step,
                   const AddressAnalysis &analysis) {
  return hasPlainCounter(loop) && getConstantIntValue(loop.getStep()) == step &&
         analysis.getForm(loop.getLowerBound()).range.isAllNonNegative();
}

SmallVector<scf::ForOp>
kiln::findReductionLoops(const Axis &axis, const AddressAnalysis &analysis,
                         const DependenceAnalysis &dependences) {
  llvm::SetVector<scf::ForOp> found;
  for (Operation *op : axis.getOps()) {
    if (axis.isReducedBy(op)) {
      // Otherwise the places that were added would count.
      for (Value operand : op->getOperands()) {
        auto loop = operand.getDefiningOp<scf::ForOp>();
        if (!loop)
          return {};
        found.insert(loop);
      }
    } else if (!isMemoryEffectFree(op)) {
      auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
      if (!loop)
        return {};
      found.insert(loop);
    }
  }

  SmallVector<scf::ForOp> loops = found.takeVector();
  for (scf::ForOp loop : loops) {
    auto isReduced = [&](Value result) {
      return axis.contains(result) &&
             llvm::all_of(result.getUsers(), [&](Operation *user) {
               return axis.isReducedBy(user);
             });
    };
    if (loop->getBlock() != loops.front()->getBlock() ||
        !stepsBy(loop, axis.getSize(), analysis) ||
        !llvm::all_of(loop.getResults(), isReduced) ||
        !hasIndependentPlaces(loop, axis, dependences))
      return {};
  }
  if (loops.empty())
    return {};

  PositionCheck check(axis, loops);
  if (loops.front()
          ->getParentOfType<tt::FuncOp>()
          .walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
            return success(check.visit(op));
          })
          .wasInterrupted())
    return {};
  llvm::sort(loops,
             [](scf::ForOp a, scf::ForOp b) { return a->isBeforeInBlock(b); });
  return loops;
}

bool kiln::isAccumulator(scf::ForOp loop, BlockArgument carried) {
  // Look through select(mask, combined, carried).
  Value combined = loop.getTiedLoopYieldedValue(carried)->get();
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

  Value initial = loop.getTiedLoopInit(carried)->get();
  bool isSum = isa<arith::AddFOp, arith::AddIOp>(op) &&
               (matchPattern(initial, m_Zero()) ||
                matchPattern(initial, m_AnyZeroFloat()));
  return (isSum || isIdempotent(*kind)) &&
         llvm::all_of(loop.getTiedLoopResult(carried).getUsers(),
                      [&](Operation *reduce) {
                        return getCombiningKind(reduce->getRegion(0)) == kind;
                      });
}

bool kiln::canWiden(scf::ForOp loop, uint64_t factor,
                    const DependenceAnalysis &dependences) {
  // Iterations that become one run op by op.
  auto survives = [&](const Dependence &dependence) {
    return dependence.earlier->isBeforeInBlock(dependence.later) ||
           dependence.distance >= factor;
  };
  return llvm::all_of(findDependences(loop, dependences), survives) &&
         llvm::all_of(loop.getRegionIterArgs(), [&](BlockArgument carried) {
           return isAccumulator(loop, carried);
         });
}

SmallVector<Value> kiln::findEndTests(scf::ForOp loop, const Axis &axis,
                                      const AddressAnalysis &analysis) {
  // From an aligned start, no position wraps around.
  if (analysis.getForm(loop.getLowerBound()).getAlignment() <
      llvm::Log2_64(axis.getSize()))
    return {};
  auto isScalar = [&](const IndexForm &form, Value scalar) {
    const IndexForm &other = analysis.getForm(scalar);
    return form.base == other.base && other.exact &&
           form.getWidth() >= other.getWidth() &&
           form.remainderAlignment == fullyAligned;
  };
  SmallVector<Value> tests;
  for (arith::CmpIOp test : loop.getOps<arith::CmpIOp>()) {
    if (test.getPredicate() != arith::CmpIPredicate::slt ||
        !axis.contains(test))
      continue;
    const IndexForm &position = analysis.getForm(test.getLhs()),
                    &end = analysis.getForm(test.getRhs());
    IndexBits along = axis.getBits(test);
    if (isScalar(position, loop.getInductionVar()) &&
        position.getVaryingBits() == along &&
        llvm::all_of(eachBit(along),
                     [&](IndexBits bit) {
                       return position.getStep(bit) == extractBits(bit, along);
                     }) &&
        isScalar(end, getLoopEnd(loop)) && !end.getVaryingBits())
      tests.push_back(test);
  }
  return tests;
}
