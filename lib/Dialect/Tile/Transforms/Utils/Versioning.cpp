//===- Versioning.cpp - A path without masks ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/Tile/Transforms/Utils/Versioning.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Axes/ReductionLoops.h"
#include "kiln/Analysis/Channel.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// The first or last element of `tile`, computed before anything in `block`
/// that has an effect. Null if that cannot be done.
static Value getCorner(TileBuilder &b, Value tile, bool isLast, Block &block,
                       unsigned depth = 0) {
  constexpr unsigned deepest = 12;
  Operation *op = tile.getDefiningOp();
  if (!isTile(tile) && (!op || op->getBlock() != &block))
    return tile;
  if (!op || depth > deepest)
    return nullptr;

  Type element = getElementTypeOrSelf(tile);
  if (APInt value; matchPattern(tile, m_ConstantInt(&value)))
    return b.constant(element, value.getSExtValue());
  if (auto range = dyn_cast<tt::MakeRangeOp>(op))
    return b.constant(element, isLast ? range.getEnd() - 1 : range.getStart());
  if (isa<tt::SplatOp, tt::ExpandDimsOp, tt::BroadcastOp, tt::TransOp,
          tt::ReshapeOp>(op))
    return getCorner(b, op->getOperand(0), isLast, block, depth + 1);
  if (!isa<tt::GetProgramIdOp, tt::GetNumProgramsOp>(op) &&
      !(OpTrait::hasElementwiseMappableTraits(op) && op->getNumResults() == 1 &&
        isMemoryEffectFree(op)))
    return nullptr;

  IRMapping corners;
  for (Value operand : op->getOperands()) {
    Value corner = getCorner(b, operand, isLast, block, depth + 1);
    if (!corner)
      return nullptr;
    corners.map(operand, corner);
  }
  Value corner = b.clone(*op, corners)->getResult(0);
  corner.setType(element);
  return corner;
}

/// Whether the first and last elements bound the others, if they are in order.
static bool rises(const IndexForm &form) {
  constexpr int64_t largestStep = 1 << 24;
  return form.getWidth() >= 32 && !form.irregular &&
         form.remainderAlignment >= 32 &&
         llvm::all_of(form.steps, [](const Polynomial &step) {
           int64_t size = step.getConstant().value_or(-1);
           return size >= 0 && size <= largestStep;
         });
}

static bool isSigned(arith::CmpIPredicate predicate) {
  using enum arith::CmpIPredicate;
  return llvm::is_contained({slt, sle, sgt, sge}, predicate);
}

/// A scalar that implies `comparison` for all elements, or null.
static Value buildAllInBounds(TileBuilder &b, arith::CmpIOp comparison,
                              const AddressAnalysis &analysis) {
  using enum arith::CmpIPredicate;
  arith::CmpIPredicate predicate = comparison.getPredicate();
  const IndexForm &indices = analysis.getForm(comparison.getLhs());
  // A tile that never moves is probably as large as its bound needs, or larger.
  if (predicate == eq || predicate == ne || !rises(indices) ||
      !indices.getVaryingBits() || indices.base.getConstant() ||
      analysis.getForm(comparison.getRhs()).getVaryingBits())
    return nullptr;

  Block &block = *comparison->getBlock();
  Value first = getCorner(b, comparison.getLhs(), /*isLast=*/false, block);
  Value last = getCorner(b, comparison.getLhs(), /*isLast=*/true, block);
  Value bound = getCorner(b, comparison.getRhs(), /*isLast=*/false, block);
  if (!first || !last || !bound)
    return nullptr;
  // This form leaves a loop one comparison to make.
  if ((predicate == slt || predicate == ult) && !indices.seams) {
    int64_t span =
        llvm::sum_of(indices.steps, Polynomial()).getConstant().value_or(0);
    Value limit = predicate == ult
                      ? b.binary<arith::MaxUIOp>(bound, span)
                      : b.binary<arith::MaxSIOp>(
                            bound, llvm::minIntN(indices.getWidth()) + span);
    return b.compare(predicate, first, b.binary<arith::SubIOp>(limit, span));
  }
  Value inOrder = b.compare(isSigned(predicate) ? sle : ule, first, last);
  Value firstHolds = b.compare(predicate, first, bound);
  Value lastHolds = b.compare(predicate, last, bound);
  return b.both(inOrder, b.both(firstHolds, lastHolds));
}

/// The comparisons in `block` that the masks of its accesses and selects
/// require.
static llvm::SetVector<Operation *> findBounds(Block &block) {
  llvm::SetVector<Operation *> bounds;
  auto add = [&](Value mask) {
    if (Operation *op = mask ? mask.getDefiningOp() : nullptr;
        op && op->getBlock() == &block)
      bounds.insert(op);
  };
  block.walk([&](Operation *op) {
    add(isa<arith::SelectOp>(op) ? op->getOperand(0) : getAccessMask(op));
  });
  for (size_t next = 0; next < bounds.size(); ++next)
    if (isa<arith::AndIOp, tt::BroadcastOp, tt::ExpandDimsOp>(bounds[next]))
      llvm::for_each(bounds[next]->getOperands(), add);
  bounds.remove_if(std::not_fn(llvm::IsaPred<arith::CmpIOp>));
  return bounds;
}

/// Whether the sum that `comparison` bounds cannot wrap around in a tile whose
/// corners are in order: its first element adds nothing to a scalar.
static bool boundsExactSum(arith::CmpIOp comparison,
                           const AddressAnalysis &analysis) {
  auto sum = comparison.getLhs().getDefiningOp<arith::AddIOp>();
  if (!sum ||
      !(isSigned(comparison.getPredicate()) ||
        (comparison.getPredicate() == arith::CmpIPredicate::ult &&
         analysis.getForm(comparison.getRhs()).range.isAllNonNegative())))
    return false;
  const IndexForm *start = &analysis.getForm(sum.getLhs()),
                  *offsets = &analysis.getForm(sum.getRhs());
  if (start->getVaryingBits())
    std::swap(start, offsets);
  return !start->getVaryingBits() && offsets->exact && offsets->base.isZero() &&
         offsets->remainderAlignment == fullyAligned &&
         offsets->range.isAllNonNegative();
}

/// Makes the ops from `first` on the second way of a new branch, and leaves `b`
/// in its empty first way.
static scf::IfOp moveIntoElse(TileBuilder &b, Value condition,
                              Operation *first) {
  Block *block = first->getBlock();
  Operation *terminator = block->getTerminator();
  auto branch = scf::IfOp::create(b, terminator->getOperandTypes(), condition,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  Block *general = branch.elseBlock();
  general->getOperations().splice(general->end(), block->getOperations(),
                                  first->getIterator(),
                                  terminator->getIterator());
  // The blocks of a cluster may take different copies, and still share arrays.
  for (SharedAllocOp array :
       llvm::make_early_inc_range(general->getOps<SharedAllocOp>()))
    array->moveBefore(branch);
  b.setInsertionPointToEnd(general);
  scf::YieldOp::create(b, terminator->getOperands());
  terminator->setOperands(branch.getResults());
  b.setInsertionPointToEnd(branch.thenBlock());
  return branch;
}

void tile::versionBoundary(Block &block, const AddressAnalysis &analysis) {
  if (llvm::any_of(block.without_terminator(), [](Operation &op) {
        auto loop = dyn_cast<scf::ForOp>(op);
        return loop ? !onlyReads(*loop.getBody())
                    : isControlFlow(&op) || isDot(&op);
      }))
    return;
  Operation *firstOp = &block.front();
  TileBuilder b(firstOp);
  Value isInterior;
  SmallVector<Value> holding, exactSums;
  for (Operation *op : findBounds(block)) {
    auto comparison = cast<arith::CmpIOp>(op);
    if (Value holds = buildAllInBounds(b, comparison, analysis)) {
      isInterior = b.both(isInterior, holds);
      holding.push_back(comparison);
      if (boundsExactSum(comparison, analysis))
        exactSums.push_back(comparison.getLhs());
    }
  }
  if (!isInterior)
    return;

  scf::IfOp branch = moveIntoElse(b, isInterior, firstOp);
  Block *edge = branch.elseBlock();
  IRMapping mapping;
  for (Operation &op : *edge) {
    if (op.getNumResults() == 1 && llvm::is_contained(holding, op.getResult(0)))
      mapping.map(op.getResult(0), b.constant(op.getResult(0).getType(), -1));
    else
      b.clone(op, mapping);
  }
  for (scf::ForOp loop : edge->getOps<scf::ForOp>())
    setInPlan(loop, &OpPlan::edge, true);
  for (Value sum : exactSums)
    if (Value copy = mapping.lookupOrNull(sum))
      copy.getDefiningOp<arith::AddIOp>().setOverflowFlags(
          arith::IntegerOverflowFlags::nsw);
}

scf::IfOp tile::versionForMultiples(Operation *first,
                                    ArrayRef<Multiple> multiples) {
  TileBuilder b(first);
  IRMapping mapping;
  Value allHold;
  for (auto [integer, factor] : multiples) {
    Value rounded = b.binary<arith::AndIOp>(integer, -factor);
    mapping.map(integer, rounded);
    allHold =
        b.both(allHold, b.compare(arith::CmpIPredicate::eq, integer, rounded));
  }
  scf::IfOp branch = moveIntoElse(b, allHold, first);
  auto isIndexArithmetic = [](OpResult result) {
    Operation *op = result.getOwner();
    return isPure(op) && !op->getNumRegions() && !isDot(op) &&
           !isa<FloatType>(getElementTypeOrSelf(result));
  };
  visitUsedValuesDefinedAbove(
      branch.getElseRegion(), branch.getElseRegion(), [&](OpOperand *use) {
        b.recompute(use->get(), isIndexArithmetic, mapping);
      });
  for (Operation &op : *branch.elseBlock())
    b.clone(op, mapping);
  return branch;
}
