//===- IndexPatterns.cpp - Indices as distances from a thread's first -----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"
#include "kiln/Chip/Costs.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace kiln;
using namespace mlir;

/// A thread's indices are at most this far apart.
static constexpr int64_t farthest = 1 << 29;

/// What each of `bits` adds to the difference of two tiles, if that is known.
static std::optional<SmallVector<int64_t>>
getSteps(const IndexForm &lhs, const IndexForm &rhs, IndexBits bits) {
  if ((lhs.irregular | lhs.seams | rhs.irregular | rhs.seams) & bits)
    return std::nullopt;
  SmallVector<int64_t> steps;
  for (IndexBits bit : eachBit(bits)) {
    std::optional<int64_t> step =
        (lhs.getStep(bit) - rhs.getStep(bit)).getConstant();
    int64_t most = farthest / llvm::popcount(bits);
    if (!step || *step > most || *step < -most)
      return std::nullopt;
    steps.push_back(*step);
  }
  return steps;
}

/// The sum of the `steps` of those of `bits` that `index` has.
static int64_t getOffset(IndexBits index, IndexBits bits,
                         ArrayRef<int64_t> steps) {
  int64_t offset = 0;
  for (auto [bit, step] : llvm::zip_equal(eachBit(bits), steps))
    offset += index & bit ? step : 0;
  return offset;
}

/// Whether `op`, whose sides have these wide forms, may compare them by their
/// difference, and would gain by that if a thread has so many results.
static bool gainsByDistance(arith::CmpIOp op, const IndexForm &lhs,
                            const IndexForm &rhs, unsigned results) {
  using enum arith::CmpIPredicate;
  // The difference of such numbers, less an offset, cannot overflow.
  constexpr unsigned safeBits = 62;
  if (llvm::is_contained({ult, ule, ugt, uge}, op.getPredicate()) ||
      std::max(lhs.range.getMinSignedBits(), rhs.range.getMinSignedBits()) >
          safeBits)
    return false;
  bool areMany = results >= costs::fewestNarrowed;
  if (getElementTypeOrSelf(op.getLhs()).isInteger(64))
    return areMany || rhs.range.sub(lhs.range).getMinSignedBits() <= 32;
  // Across a diagonal, a row's indices and a column's would each take
  // registers.
  return areMany && lhs.getVaryingBits() && rhs.getVaryingBits();
}

/// A 32-bit `distance` that compares with a thread's offsets as it does itself.
/// It is no clamp, which LLVM would remove to compare in 64 bits again.
static Value narrow(ThreadBuilder &b, Value distance,
                    const llvm::ConstantRange &range) {
  Value low = arith::TruncIOp::create(b, b.getI32Type(), distance);
  if (range.getMinSignedBits() <= 32)
    return low;
  Value high = arith::TruncIOp::create(
      b, b.getI32Type(),
      arith::ShRSIOp::create(
          b, distance, arith::ConstantOp::create(b, b.getI64IntegerAttr(32))));
  auto getSign = [&](Value word) {
    return arith::ShRSIOp::create(b, word, b.i32(31));
  };
  return b.select(
      arith::CmpIOp::create(b, arith::CmpIPredicate::eq, high, getSign(low)),
      low, arith::XOrIOp::create(b, getSign(high), b.i32(2 * farthest)));
}

namespace {
/// How far the right side of a comparison is from the left one.
struct Distance {
  /// At a thread's first element, as an i32.
  Value first;
  /// What each of the thread's own index bits takes off that.
  SmallVector<int64_t> steps;
};
} // namespace

/// For an `op` that picks one of a tile's 32-bit indices. Equality survives a
/// wrap-around.
static std::optional<Distance>
buildPickedDistance(arith::CmpIOp op, IndexBits own, ThreadBuilder &b) {
  using enum arith::CmpIPredicate;
  const AddressAnalysis &analysis = b.distribution.analysis;
  if (!getElementTypeOrSelf(op.getLhs()).isInteger(32) ||
      !llvm::is_contained({eq, ne}, op.getPredicate()) ||
      !op.getRhs().getDefiningOp<tt::SplatOp>())
    return std::nullopt;
  auto steps = getSteps(analysis.getForm(op.getLhs()),
                        analysis.getForm(op.getRhs()), own);
  if (!steps)
    return std::nullopt;
  Value wanted = b.unpack(op.getRhs())[0];
  return Distance{arith::SubIOp::create(b, wanted, b.unpack(op.getLhs())[0]),
                  *steps};
}

/// For an `op` whose indices do not wrap around within a thread.
static std::optional<Distance>
buildExactDistance(arith::CmpIOp op, IndexBits own, ThreadBuilder &b) {
  auto getWideForm = [&](Value side) {
    return resize(b.distribution.analysis.getForm(side), 64, /*isSigned=*/true);
  };
  if (!getElementTypeOrSelf(op.getLhs()).isInteger(32) &&
      !getElementTypeOrSelf(op.getLhs()).isInteger(64))
    return std::nullopt;
  IndexForm lhs = getWideForm(op.getLhs()), rhs = getWideForm(op.getRhs());
  auto steps = getSteps(lhs, rhs, own);
  if (!steps || !gainsByDistance(op, lhs, rhs, 1U << steps->size()))
    return std::nullopt;
  auto getFirst = [&](Value side) -> Value {
    Value first = b.unpack(side)[0];
    return first.getType().isInteger(64)
               ? first
               : arith::ExtSIOp::create(b, b.getI64Type(), first);
  };
  Value wanted = getFirst(op.getRhs());
  Value distance = arith::SubIOp::create(b, wanted, getFirst(op.getLhs()));
  return Distance{narrow(b, distance, rhs.range.sub(lhs.range)), *steps};
}

namespace {
/// Compares a thread's indices by their constant offsets from its first, so
/// that the others need not be computed, and not in 64 bits.
struct CompareDistance : ThreadPattern<arith::CmpIOp> {
  using ThreadPattern::ThreadPattern;

  LogicalResult
  matchAndRewrite(arith::CmpIOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!isa<TensorType>(op.getType()))
      return failure();
    ThreadBuilder b(op.getLoc(), rewriter, distribution);
    Layout layout = b.getLayout(op);
    IndexBits own = layout.span(Level::Register) &
                    distribution.analysis.getForm(op).getVaryingBits();
    if (!own)
      return failure();
    std::optional<Distance> distance = buildPickedDistance(op, own, b);
    if (!distance)
      distance = buildExactDistance(op, own, b);
    if (!distance)
      return failure();
    Fragment result = Fragment::build(layout, [&](IndexBits index) {
      return arith::CmpIOp::create(
          b, op.getPredicate(), b.i32(getOffset(index, own, distance->steps)),
          distance->first);
    });
    rewriter.replaceOp(op, b.pack(op, result));
    return success();
  }
};

/// The distance between a row and a column is the same along a diagonal. A
/// thread computes it once for each, and with it all that follows from it.
struct SubtractIndices : ThreadPattern<arith::SubIOp> {
  using ThreadPattern::ThreadPattern;

  LogicalResult
  matchAndRewrite(arith::SubIOp op, OpAdaptor in,
                  ConversionPatternRewriter &rewriter) const override {
    if (!isa<TensorType>(op.getType()))
      return failure();
    ThreadBuilder b(op.getLoc(), rewriter, distribution);
    const IndexForm &lhs = distribution.analysis.getForm(op.getLhs()),
                    &rhs = distribution.analysis.getForm(op.getRhs());
    Layout layout = b.getLayout(op);
    IndexBits own = layout.span(Level::Register);
    std::optional<SmallVector<int64_t>> steps = getSteps(lhs, rhs, own);
    if (!steps || lhs.getWidth() < 32 || !(own & lhs.getVaryingBits()) ||
        !(own & rhs.getVaryingBits()))
      return failure();
    Value subtrahend = b.unpack(op.getRhs(), in.getRhs())[0];
    Value first = arith::SubIOp::create(
        b, b.unpack(op.getLhs(), in.getLhs())[0], subtrahend);
    Fragment result = Fragment::build(layout, [&](IndexBits index) {
      TypedAttr offset =
          b.getIntegerAttr(first.getType(), getOffset(index, own, *steps));
      return arith::AddIOp::create(b, first,
                                   arith::ConstantOp::create(b, offset));
    });
    rewriter.replaceOp(op, b.pack(op, result));
    return success();
  }
};
} // namespace

/// The same comparison with its sides exchanged. Its distance is the opposite,
/// so no code generator can tell that they are one.
static Value mirror(arith::CmpIOp op, OpBuilder &b) {
  return arith::CmpIOp::create(b, op.getLoc(), swapSides(op.getPredicate()),
                               op.getRhs(), op.getLhs());
}

void kiln::repeatComparisons(Operation *kernel) {
  kernel->walk([](Block *block) {
    // The masks that have been used, and those of them that an MMA has
    // followed.
    DenseSet<Value> used, stale;
    for (Operation &op : *block) {
      if (isa<tile::MmaOp>(op))
        stale = used;
      auto select = dyn_cast<arith::SelectOp>(op);
      auto mask = select ? select.getCondition().getDefiningOp<arith::CmpIOp>()
                         : nullptr;
      if (!mask || !mask.getLhs().getDefiningOp<tt::BroadcastOp>() ||
          !mask.getRhs().getDefiningOp<tt::BroadcastOp>())
        continue;
      used.insert(mask);
      if (OpBuilder b(select); stale.contains(mask))
        select.getConditionMutable().assign(mirror(mask, b));
    }
  });
}

void kiln::populateIndexPatterns(const Distribution &distribution,
                                 RewritePatternSet &patterns) {
  patterns.add<CompareDistance, SubtractIndices>(distribution,
                                                 patterns.getContext());
}
