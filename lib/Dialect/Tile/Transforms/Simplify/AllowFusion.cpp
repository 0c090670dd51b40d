//===- AllowFusion.cpp - Which additions may fuse -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Channel.h"
#include "kiln/Analysis/Combiner.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/SIMT/Transforms/Builders.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace kiln::tile {
#define GEN_PASS_DEF_ALLOWFUSIONPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

static bool isExponential(Operation *op) {
  auto isNamedSo = [](StringRef name) {
    return name.contains("exp") || name.contains("pow");
  };
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<math::ExpOp, math::Exp2Op, math::ExpM1Op, math::PowFOp,
            simt::ApproximateOp, tt::ElementwiseInlineAsmOp, simt::InlineAsmOp>(
          [](auto) { return true; })
      .Case([&](tt::ExternElementwiseOp call) {
        return isNamedSo(call.getSymbol());
      })
      .Case([&](simt::MathOp call) { return isNamedSo(call.getFunction()); })
      .Default(false);
}

/// Whether `op` is a step of a reduction that picks one of its operands.
static bool picksExtreme(Operation *op) {
  if (!isa_and_present<tt::ReduceOp>(op->getParentOp()))
    return false;
  if (isa<arith::SelectOp>(op))
    return llvm::all_of(op->getOperands().drop_front(),
                        llvm::IsaPred<BlockArgument>);
  return isa<arith::MaximumFOp, arith::MaxNumFOp, arith::MinimumFOp,
             arith::MinNumFOp>(op);
}

/// Whether `op` leaves a maximum or a minimum in memory.
static bool storesExtreme(Operation *op) {
  using enum tt::AtomicKind;
  auto atomic = dyn_cast<tt::AtomicRMWOp>(op);
  return atomic && llvm::is_contained({Max, Min, UMax, UMin}, atomic.getKind());
}

/// Whether the last bit of a huge operand of `op` can survive in its result,
/// and be relied on there. The order of a long sum is open anyway.
static bool carriesRounding(Operation *op) {
  if (auto reduce = dyn_cast<tt::ReduceOp>(op))
    return getCombiningKind(reduce.getCombiner()) != arith::AtomicRMWKind::addf;
  if (isa<math::MathDialect>(op->getDialect()))
    return isa<math::FmaOp, math::AbsFOp, math::ClampFOp>(op);
  return !isa<arith::CmpFOp, MmaOp, simt::MathOp, tt::ExternElementwiseOp>(
             op) &&
         !isExponential(op);
}

static bool isPointer(Value value) {
  return isa<tt::PointerType, LLVM::LLVMPointerType>(
      getElementTypeOrSelf(value));
}

/// Whether `value` is known here, but for a choice between a few.
static bool isChosenConstant(Value value, unsigned depth = 8) {
  Operation *op = value.getDefiningOp();
  if (matchPattern(value, m_Constant()))
    return true;
  if (!depth || !isa_and_present<arith::SelectOp, tt::SplatOp, tt::ExpandDimsOp,
                                 tt::BroadcastOp, ConvertLayoutOp>(op))
    return false;
  return llvm::all_of(
      op->getOperands().drop_front(isa<arith::SelectOp>(op)),
      [&](Value operand) { return isChosenConstant(operand, depth - 1); });
}

namespace {

/// Which values pass their rounding on to which.
class RoundingFlow {
public:
  void addEdges(Operation *op);

  DenseSet<Value> findSources(ArrayRef<Value> ends) const {
    return findReachable(ends, sources);
  }
  DenseSet<Value> findTargets(ArrayRef<Value> starts) const {
    return findReachable(starts, targets);
  }

private:
  using Edges = DenseMap<Value, SmallVector<Value, 2>>;

  void connect(ValueRange from, ValueRange to);
  static DenseSet<Value> findReachable(ArrayRef<Value> starts,
                                       const Edges &edges);

  Edges sources, targets;
};

struct AllowFusion : tile::impl::AllowFusionPassBase<AllowFusion> {
  void runOnOperation() override;
};

} // namespace

void RoundingFlow::connect(ValueRange from, ValueRange to) {
  auto addEdge = [&](Value source, Value target) {
    sources[target].push_back(source);
    targets[source].push_back(target);
  };
  for (Value source : from)
    for (Value target : to) {
      addEdge(source, target);
      // All pointers into a buffer stand for what it holds.
      if (isPointer(source) && isPointer(target))
        addEdge(target, source);
    }
}

void RoundingFlow::addEdges(Operation *op) {
  if (!carriesRounding(op))
    return;
  for (OpOperand &use : op->getOpOperands()) {
    SmallVector<Value> forwarded = getForwardedValues(use);
    connect(use.get(), forwarded);
    if (!forwarded.empty() || isControlFlow(op))
      continue;
    connect(use.get(), op->getResults());
    if (hasEffect<MemoryEffects::Write>(op, use.get()))
      connect(op->getOperands(), use.get());
  }
  if (isControlFlow(op) || isa<FunctionOpInterface>(op))
    return;

  // A combiner takes the operands and its own results, in any place.
  for (Region &region : op->getRegions())
    for (Block &block : region) {
      if (!block.mightHaveTerminator() || block.getNumSuccessors())
        continue;
      ValueRange yielded = block.getTerminator()->getOperands();
      connect(op->getOperands(), region.getArguments());
      connect(yielded, region.getArguments());
      connect(yielded, op->getResults());
    }
}

DenseSet<Value> RoundingFlow::findReachable(ArrayRef<Value> starts,
                                            const Edges &edges) {
  DenseSet<Value> reached(llvm::from_range, starts);
  for (SmallVector<Value> pending(starts); !pending.empty();)
    for (Value next : edges.lookup(pending.pop_back_val()))
      if (reached.insert(next).second)
        pending.push_back(next);
  return reached;
}

void AllowFusion::runOnOperation() {
  RoundingFlow flow;
  SmallVector<Value> exponents, extremes;
  SmallVector<arith::ArithFastMathInterface> sums;
  getOperation()->walk([&](Operation *op) {
    flow.addEdges(op);
    if (isExponential(op))
      llvm::append_range(exponents, op->getOperands());
    else if (picksExtreme(op))
      extremes.push_back(op->getResult(0));
    else if (storesExtreme(op))
      extremes.push_back(op->getOperand(0));
    else if (isa<arith::AddFOp, arith::SubFOp>(op))
      sums.push_back(cast<arith::ArithFastMathInterface>(op));
  });

  DenseSet<Value> beforeExponent = flow.findSources(exponents),
                  afterExtreme = flow.findTargets(extremes);
  // A constant cannot cancel a maximum. But both sides of a sum that can, and
  // the maximum's operands, must round alike wherever they are computed.
  SmallVector<Value> exact = extremes;
  for (Operation *sum : sums)
    if (Value result = sum->getResult(0);
        (beforeExponent.contains(result) || afterExtreme.contains(result)) &&
        llvm::none_of(sum->getOperands(),
                      [](Value operand) { return isChosenConstant(operand); }))
      exact.push_back(result);
  DenseSet<Value> rounded = flow.findSources(exact);
  for (arith::ArithFastMathInterface sum : sums)
    simt::setContract(sum, !rounded.contains(sum->getResult(0)));
}
