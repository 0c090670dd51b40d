//===- Sweeps.cpp - Loops that walk a row ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Sweeps.h"

#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Combiner.h"

#include "mlir/IR/Matchers.h"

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

bool tile::onlyReads(Block &block) {
  return llvm::all_of(block, [](Operation &op) {
    if (auto load = dyn_cast<tt::LoadOp>(op))
      return isGlobal(load.getPtr());
    return !op.getNumRegions() && !isa<tt::DotOp, tt::DotScaledOp>(op) &&
           isMemoryEffectFree(&op);
  });
}

bool tile::stepsBy(scf::ForOp loop, int64_t step,
                   const AddressAnalysis &analysis) {
  Type counter = loop.getInductionVar().getType();
  return (counter.isInteger(32) || counter.isInteger(64)) &&
         !loop.getUnsignedCmp() &&
         getConstantIntValue(loop.getStep()) == step &&
         analysis.getForm(loop.getLowerBound()).range.isAllNonNegative();
}

SmallVector<scf::ForOp>
tile::findSweeps(const Axis &axis, const AddressAnalysis &analysis,
                 const DependenceAnalysis &dependences) {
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
        !hasIndependentPlaces(loop, axis, dependences))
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

bool tile::canWiden(scf::ForOp sweep, uint64_t factor,
                    const DependenceAnalysis &dependences) {
  // Iterations that become one run op by op.
  auto survives = [&](const Dependence &dependence) {
    return dependence.earlier->isBeforeInBlock(dependence.later) ||
           dependence.distance >= factor;
  };
  return llvm::all_of(findDependences(sweep, dependences), survives) &&
         llvm::all_of(sweep.getRegionIterArgs(), [&](BlockArgument carried) {
           return isAccumulator(sweep, carried);
         });
}

SmallVector<Value> tile::findEndTests(scf::ForOp sweep, const Axis &axis,
                                      const AddressAnalysis &analysis) {
  // From an aligned start, no position wraps around.
  if (analysis.getForm(sweep.getLowerBound()).getAlignment() <
      llvm::Log2_64(axis.getSize()))
    return {};
  auto isScalar = [&](const IndexForm &form, Value scalar) {
    const IndexForm &other = analysis.getForm(scalar);
    return form.base == other.base && other.exact &&
           form.getWidth() >= other.getWidth() &&
           form.remainderAlignment == fullyAligned;
  };
  SmallVector<Value> tests;
  for (arith::CmpIOp test : sweep.getOps<arith::CmpIOp>()) {
    if (test.getPredicate() != arith::CmpIPredicate::slt ||
        !axis.contains(test))
      continue;
    const IndexForm &position = analysis.getForm(test.getLhs()),
                    &end = analysis.getForm(test.getRhs());
    IndexBits along = axis.getBits(test);
    if (isScalar(position, sweep.getInductionVar()) &&
        position.getVaryingBits() == along &&
        llvm::all_of(eachBit(along),
                     [&](IndexBits bit) {
                       return position.getStep(bit) == extractBits(bit, along);
                     }) &&
        isScalar(end, sweep.getUpperBound()) && !end.getVaryingBits())
      tests.push_back(test);
  }
  return tests;
}

/// Whether `mask` holds only where one of `tests` does.
static bool implies(Value mask, ArrayRef<Value> tests, unsigned depth = 4) {
  Operation *op = mask && depth ? mask.getDefiningOp() : nullptr;
  return llvm::is_contained(tests, mask) ||
         (isa_and_present<arith::AndIOp, tt::BroadcastOp, tt::ExpandDimsOp>(
              op) &&
          llvm::any_of(op->getOperands(), [&](Value operand) {
            return implies(operand, tests, depth - 1);
          }));
}

/// The constant that `tile` holds where all `tests` fail, if it is known.
static Attribute foldPastEnd(Value tile, ArrayRef<Value> tests,
                             unsigned depth = 6) {
  Operation *op = depth ? tile.getDefiningOp() : nullptr;
  if (Attribute constant; !op || matchPattern(tile, m_Constant(&constant)))
    return constant;
  if (auto load = dyn_cast<tt::LoadOp>(op);
      load && implies(load.getMask(), tests))
    return load.getOther() ? foldPastEnd(load.getOther(), tests, depth - 1)
                           : Builder(op).getZeroAttr(tile.getType());
  if (auto select = dyn_cast<arith::SelectOp>(op);
      select && implies(select.getCondition(), tests))
    return foldPastEnd(select.getFalseValue(), tests, depth - 1);

  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return foldPastEnd(operand, tests, depth - 1);
  });
  SmallVector<OpFoldResult, 1> results;
  if (!isa<arith::ArithDialect>(op->getDialect()) ||
      llvm::is_contained(operands, nullptr) ||
      failed(op->fold(operands, results)) || results.size() != 1)
    return nullptr;
  if (auto operand = dyn_cast<Value>(results.front()))
    return foldPastEnd(operand, tests, depth - 1);
  return cast<Attribute>(results.front());
}

/// Whether `carried` stays as it is where all `tests` fail.
static bool restsPastEnd(scf::ForOp sweep, BlockArgument carried,
                         ArrayRef<Value> tests) {
  Value next = sweep.getTiedLoopYieldedValue(carried)->get();
  if (auto select = next.getDefiningOp<arith::SelectOp>())
    return select.getFalseValue() == carried &&
           implies(select.getCondition(), tests);
  Operation *sum = next.getDefiningOp();
  if (!isa_and_present<arith::AddFOp, arith::AddIOp>(sum) ||
      !isAccumulator(sweep, carried))
    return false;
  Attribute term =
      foldPastEnd(sum->getOperand(sum->getOperand(0) == carried), tests);
  return term &&
         (matchPattern(term, m_Zero()) || matchPattern(term, m_AnyZeroFloat()));
}

void tile::retile(scf::ForOp sweep, const Axis &axis, ArrayRef<Value> endTests,
                  Value shift, int64_t width) {
  // What the loop also does to the positions between its end and its last
  // tile's.
  SmallVector<Operation *> looseAccesses;
  for (Operation &op : *sweep.getBody())
    if (Value pointers = getAccessedPointers(&op);
        pointers && axis.contains(pointers) &&
        !implies(getAccessMask(&op), endTests))
      looseAccesses.push_back(&op);
  auto looseValues = llvm::filter_to_vector(
      sweep.getRegionIterArgs(), [&](BlockArgument carried) {
        return !restsPastEnd(sweep, carried, endTests);
      });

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
  Value covered = b.binary<arith::AddIOp>(
      looseAccesses.empty() && looseValues.empty() ? length : extent,
      width - 1);
  // A loop that did not run may read what it must not, so it stays empty.
  covered =
      b.binary<arith::AddIOp>(covered, b.binary<arith::MinUIOp>(shift, extent));
  sweep.setUpperBound(b.binary<arith::ShRUIOp>(covered, llvm::Log2_64(width)));
  sweep.setLowerBound(b.constant(type, 0));
  sweep.setStep(b.constant(type, 1));

  SmallVector<OpOperand *> counterUses(
      llvm::make_pointer_range(counter.getUses()));
  b.setInsertionPointToStart(sweep.getBody());
  Value start =
      b.binary<arith::SubIOp>(b.binary<arith::MulIOp>(counter, width), shift);
  Value position = b.binary<arith::AddIOp>(start, lower);
  for (OpOperand *use : counterUses)
    use->set(position);

  // One unsigned comparison finds both ends.
  auto isWithin = [&](Value tile, Value count) {
    Value coordinates = b.resize(axis.buildCoordinates(b, tile), type);
    Value offsets = b.binary<arith::AddIOp>(
        b.stretch(start, tt::getShape(tile.getType())), coordinates);
    return b.compare(arith::CmpIPredicate::ult, offsets, count);
  };
  for (Value test : endTests)
    test.replaceAllUsesWith(isWithin(test, length));
  for (Operation *op : looseAccesses) {
    b.setInsertionPoint(op);
    restrictAccess(b, op, isWithin(getAccessedPointers(op), extent));
  }
  b.setInsertionPoint(sweep.getBody()->getTerminator());
  for (BlockArgument carried : looseValues) {
    OpOperand *next = sweep.getTiedLoopYieldedValue(carried);
    next->set(arith::SelectOp::create(b, isWithin(carried, extent), next->get(),
                                      carried));
  }
}
