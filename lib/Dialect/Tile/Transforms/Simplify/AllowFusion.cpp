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
#include "mlir/Interfaces/LoopLikeInterface.h"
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

/// Whether `power` only adds to a divisor, as in a sigmoid. The quotient stays
/// finite if it overflows.
static bool onlyDamps(Operation *power) {
  return llvm::all_of(power->getUsers(), [](Operation *sum) {
    return matchPattern(sum,
                        m_Op<arith::AddFOp>(matchers::m_Any(), m_OneFloat())) &&
           llvm::all_of(sum->getUses(), [](OpOperand &use) {
             return isa<arith::DivFOp>(use.getOwner()) &&
                    use.getOperandNumber() == 1;
           });
  });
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

static bool onlySpreads(Operation *op) {
  return isa_and_present<tt::SplatOp, tt::ExpandDimsOp, tt::BroadcastOp,
                         ConvertLayoutOp>(op);
}

/// Whether `value` is known here, but for a choice between a few.
static bool isChosenConstant(Value value, unsigned depth = 8) {
  Operation *op = value.getDefiningOp();
  if (matchPattern(value, m_Constant()))
    return true;
  if (!depth || !(onlySpreads(op) || isa_and_present<arith::SelectOp>(op)))
    return false;
  return llvm::all_of(
      op->getOperands().drop_front(isa<arith::SelectOp>(op)),
      [&](Value operand) { return isChosenConstant(operand, depth - 1); });
}

static bool isOneNumber(Value value) {
  return !isa<RankedTensorType>(value.getType()) ||
         isa_and_present<tt::SplatOp, arith::ConstantOp>(value.getDefiningOp());
}

/// Whether adding `term`, or subtracting it if `isSubtracted`, takes away what
/// could be another kernel's maximum: an argument or a load, perhaps scaled.
static bool takesAwayInput(Value term, bool isSubtracted, unsigned depth = 8) {
  auto follow = [&](Value operand, bool negates = false) {
    return depth && takesAwayInput(operand, isSubtracted != negates, depth - 1);
  };
  if (auto argument = dyn_cast<BlockArgument>(term)) {
    Operation *parent = argument.getOwner()->getParentOp();
    // A load may have run an iteration ahead.
    if (auto loop = dyn_cast<LoopLikeOpInterface>(parent))
      if (OpOperand *init = loop.getTiedLoopInit(argument))
        return follow(init->get());
    return isSubtracted && isa<FunctionOpInterface>(parent);
  }
  Operation *op = term.getDefiningOp();
  if (onlySpreads(op) || isa<arith::ExtFOp, arith::NegFOp>(op))
    return follow(op->getOperand(0), isa<arith::NegFOp>(op));
  if (auto difference = dyn_cast<arith::SubFOp>(op))
    return matchPattern(difference.getLhs(), m_AnyZeroFloat()) &&
           follow(difference.getRhs(), /*negates=*/true);
  if (auto choice = dyn_cast<arith::SelectOp>(op))
    return follow(choice.getTrueValue()) || follow(choice.getFalseValue());
  if (auto product = dyn_cast<arith::MulFOp>(op))
    return (isOneNumber(product.getRhs()) && follow(product.getLhs())) ||
           (isOneNumber(product.getLhs()) && follow(product.getRhs()));
  return isSubtracted && hasEffect<MemoryEffects::Read>(op);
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
  SmallVector<Value> exponents, extremes, outputs;
  SmallVector<arith::ArithFastMathInterface> sums;
  getOperation()->walk([&](Operation *op) {
    flow.addEdges(op);
    for (Value operand : op->getOperands())
      if (isa<MemRefType>(operand.getType()) || isPointer(operand))
        if (hasEffect<MemoryEffects::Write>(op, operand))
          outputs.push_back(operand);
    if (isExponential(op) && !onlyDamps(op))
      llvm::append_range(exponents, op->getOperands());
    else if (picksExtreme(op))
      extremes.push_back(op->getResult(0));
    else if (storesExtreme(op))
      extremes.push_back(op->getOperand(0));
    else if (isa<arith::AddFOp, arith::SubFOp>(op))
      sums.push_back(cast<arith::ArithFastMathInterface>(op));
  });

  DenseSet<Value> beforeExponent = flow.findSources(exponents),
                  afterExtreme = flow.findTargets(extremes),
                  beforeOutput = flow.findSources(outputs);
  auto mayCancelExtreme = [&](Operation *sum) {
    // A constant cannot cancel a maximum.
    if (llvm::any_of(sum->getOperands(),
                     [](Value operand) { return isChosenConstant(operand); }))
      return false;
    Value result = sum->getResult(0);
    if (beforeExponent.contains(result) || afterExtreme.contains(result))
      return true;
    // The maximum and the exponential may both be in other kernels.
    return beforeOutput.contains(result) &&
           (takesAwayInput(sum->getOperand(0), /*isSubtracted=*/false) ||
            takesAwayInput(sum->getOperand(1), isa<arith::SubFOp>(sum)));
  };
  // Both sides of such a sum, and the maximum's operands, must round alike
  // wherever they are computed.
  SmallVector<Value> exact = extremes;
  for (Operation *sum : sums)
    if (mayCancelExtreme(sum))
      exact.push_back(sum->getResult(0));
  DenseSet<Value> rounded = flow.findSources(exact);
  // With zero for its addend, a fused product rounds as it does alone.
  for (arith::ArithFastMathInterface sum : sums)
    simt::setContract(sum,
                      !rounded.contains(sum->getResult(0)) ||
                          matchPattern(sum->getOperand(1), m_AnyZeroFloat()));
}
