//===- StepCountedLoops.cpp - Loops that count elements, not tiles --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Address/Induction.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/IR/Matchers.h"

namespace kiln::tile {
#define GEN_PASS_DEF_STEPCOUNTEDLOOPSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace mlir;

/// The lengths of the rows that `loop` accesses; none if it has a dot.
static llvm::SetVector<int64_t> findRowLengths(scf::ForOp loop) {
  llvm::SetVector<int64_t> lengths;
  if (loop.walk([](Operation *op) -> WalkResult {
            return failure(isa<tt::DotOp, tt::DotScaledOp>(op));
          })
          .wasInterrupted())
    return lengths;
  for (Operation &op : *loop.getBody())
    if (Value pointers = getAccessedPointers(&op))
      if (ArrayRef<int64_t> shape = tt::getShape(pointers.getType());
          !shape.empty() && shape.back() > 1)
        lengths.insert(shape.back());
  return lengths;
}

/// The carried integers or pointers to which each iteration adds `stride`.
static SmallVector<BlockArgument> findOffsets(scf::ForOp loop, int64_t stride) {
  return llvm::filter_to_vector<6>(
      loop.getRegionIterArgs(), [&](BlockArgument carried) {
        auto increments = findIncrements(loop, carried);
        return !isa<TensorType>(carried.getType()) && increments &&
               increments->size() == 1 && !increments->front().isSubtracted &&
               getConstantIntValue(increments->front().amount) == stride;
      });
}

/// Adds the users of `counter` to `products`. Fails unless they all multiply it
/// by `factor`, perhaps after widening it.
static LogicalResult findProducts(Value counter, int64_t factor,
                                  SmallVectorImpl<Operation *> &products) {
  for (Operation *user : counter.getUsers()) {
    if (isa<arith::ExtSIOp>(user)) {
      if (failed(findProducts(user->getResult(0), factor, products)))
        return failure();
      continue;
    }
    int64_t expected =
        isa<arith::ShLIOp>(user) ? llvm::Log2_64(factor) : factor;
    if (!isa<arith::MulIOp, arith::ShLIOp>(user) ||
        getConstantIntValue(user->getOperand(1)) != expected)
      return failure();
    products.push_back(user);
  }
  return success();
}

/// The n of `(n + length - 1) / length`; null if `count` is anything else.
static Value matchCeilDiv(Value count, int64_t length) {
  auto quotient = count.getDefiningOp<arith::DivSIOp>();
  auto sum =
      quotient ? quotient.getLhs().getDefiningOp<arith::AddIOp>() : nullptr;
  return sum && getConstantIntValue(quotient.getRhs()) == length &&
                 getConstantIntValue(sum.getRhs()) == length - 1
             ? sum.getLhs()
             : nullptr;
}

namespace {
/// The values that the bounds of a loop may have.
struct BoundRanges {
  llvm::ConstantRange lower, upper;
};
} // namespace

/// Makes a loop that counts tiles of `length` count their elements.
static LogicalResult scaleCounter(scf::ForOp loop, int64_t length,
                                  const BoundRanges &ranges) {
  int64_t most = llvm::maxIntN(ranges.upper.getBitWidth());
  auto canScale = [&](const llvm::ConstantRange &range) {
    return range.getSignedMax().sle(most / length) &&
           range.getSignedMin().sge(-(most / length) - 1);
  };
  SmallVector<Operation *> products;
  if (getConstantIntValue(loop.getStep()) != 1 || !canScale(ranges.lower) ||
      !canScale(ranges.upper) ||
      failed(findProducts(loop.getInductionVar(), length, products)) ||
      (products.empty() && findOffsets(loop, length).empty()))
    return failure();

  TileBuilder b(loop);
  Value lower = b.binary<arith::MulIOp>(loop.getLowerBound(), length), upper;
  if (Value count = matchCeilDiv(loop.getUpperBound(), length)) {
    Value fits =
        b.compare(arith::CmpIPredicate::sle, count, most - (length - 1));
    upper = arith::SelectOp::create(b, fits, count, lower);
  } else {
    upper = b.binary<arith::MulIOp>(loop.getUpperBound(), length);
  }
  loop.setLowerBound(lower);
  loop.setUpperBound(upper);
  loop.setStep(b.constant(lower.getType(), length));
  for (Operation *product : products) {
    product->getResult(0).replaceAllUsesWith(product->getOperand(0));
    product->erase();
  }
  return success();
}

/// Computes from the counter the offsets that move in step with it.
static void replaceOffsets(scf::ForOp loop, int64_t step) {
  for (BlockArgument carried : findOffsets(loop, step)) {
    TileBuilder b(&loop.getBody()->front());
    Value initial = loop.getTiedLoopInit(carried)->get();
    Value distance =
        b.binary<arith::SubIOp>(loop.getInductionVar(), loop.getLowerBound());
    carried.replaceAllUsesWith(
        isa<tt::PointerType>(carried.getType())
            ? b.addPointer(initial, distance)
            : b.binary<arith::AddIOp>(b.resize(distance, carried.getType()),
                                      initial));
  }
}

namespace {
struct StepCountedLoops
    : tile::impl::StepCountedLoopsPassBase<StepCountedLoops> {
  void runOnOperation() override {
    // The analysis does not follow changes, so it is asked first.
    AddressAnalysis analysis(getOperation());
    SmallVector<std::pair<scf::ForOp, BoundRanges>, 0> loops;
    getOperation().walk([&](scf::ForOp loop) {
      BoundRanges ranges{analysis.getForm(loop.getLowerBound()).range,
                         analysis.getForm(loop.getUpperBound()).range};
      if (hasPlainCounter(loop) && ranges.lower.isAllNonNegative())
        loops.emplace_back(loop, std::move(ranges));
    });

    for (auto &[loop, ranges] : loops)
      for (int64_t length : findRowLengths(loop))
        if (getConstantIntValue(loop.getStep()) == length ||
            succeeded(scaleCounter(loop, length, ranges)))
          replaceOffsets(loop, length);
  }
};
} // namespace
