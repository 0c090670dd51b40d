//===- TTFolders.cpp - Folders and canonical forms ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A value is replaced only by one of the same type, encoding included.
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/TT/IR/TT.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace kiln::tt;

static OpFoldResult ifTypeIs(Type type, Value value) {
  return value.getType() == type ? value : OpFoldResult();
}

/// The source of the `Inverse` that `op` undoes.
template <typename Inverse, typename Op>
static OpFoldResult foldInverse(Op op) {
  auto inverse = op.getSrc().template getDefiningOp<Inverse>();
  return inverse ? ifTypeIs(op.getType(), inverse.getSrc()) : OpFoldResult();
}

//===----------------------------------------------------------------------===//
// Elementwise ops
//===----------------------------------------------------------------------===//

OpFoldResult BitcastOp::fold(FoldAdaptor) {
  if (getSrc().getType() == getType())
    return getSrc();
  return foldInverse<BitcastOp>(*this);
}

OpFoldResult IntToPtrOp::fold(FoldAdaptor) {
  return foldInverse<PtrToIntOp>(*this);
}

OpFoldResult FpToFpOp::fold(FoldAdaptor adaptor) {
  // Triton writes the `other` of an 8-bit load in this way.
  if (matchPattern(adaptor.getSrc(), m_PosZeroFloat()))
    return Builder(getContext()).getZeroAttr(getType());
  return ifTypeIs(getType(), getSrc());
}

OpFoldResult AddPtrOp::fold(FoldAdaptor adaptor) {
  return matchPattern(adaptor.getOffset(), m_Zero()) ? getPtr()
                                                     : OpFoldResult();
}

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

OpFoldResult MakeRangeOp::fold(FoldAdaptor) {
  if (getType().getNumElements() != 1)
    return {};
  return DenseElementsAttr::get(getType(), getStartAttr());
}

OpFoldResult SplatOp::fold(FoldAdaptor adaptor) {
  if (!isa_and_present<IntegerAttr, FloatAttr>(adaptor.getSrc()))
    return {};
  return DenseElementsAttr::get(getType(), adaptor.getSrc());
}

OpFoldResult UnsplatOp::fold(FoldAdaptor adaptor) {
  if (auto constant = dyn_cast_if_present<SplatElementsAttr>(adaptor.getSrc()))
    return constant.getSplatValue<Attribute>();
  return foldInverse<SplatOp>(*this);
}

OpFoldResult BroadcastOp::fold(FoldAdaptor) {
  return ifTypeIs(getType(), getSrc());
}

OpFoldResult ReshapeOp::fold(FoldAdaptor) {
  return ifTypeIs(getType(), getSrc());
}

OpFoldResult TransOp::fold(FoldAdaptor) {
  return llvm::is_sorted(getOrder()) ? ifTypeIs(getType(), getSrc())
                                     : OpFoldResult();
}

LogicalResult SplitOp::fold(FoldAdaptor,
                            SmallVectorImpl<OpFoldResult> &results) {
  auto join = getSrc().getDefiningOp<JoinOp>();
  if (!join || join.getLhs().getType() != getLhs().getType())
    return failure();
  results.append({join.getLhs(), join.getRhs()});
  return success();
}

/// Rearranging a splat gives a splat.
template <typename Op>
static LogicalResult resizeSplat(Op op, PatternRewriter &rewriter) {
  SplatElementsAttr constant;
  if (matchPattern(op.getSrc(), m_Constant(&constant)))
    rewriter.replaceOpWithNewOp<arith::ConstantOp>(
        op, constant.resizeSplat(op.getType()));
  else if (auto splat = op.getSrc().template getDefiningOp<SplatOp>())
    rewriter.replaceOpWithNewOp<SplatOp>(op, op.getType(), splat.getSrc());
  else
    return failure();
  return success();
}

/// The op of the same kind that feeds `op`. With encodings there is none: the
/// layout between the two was chosen for a reason.
template <typename Op>
static Op getMergeableSource(Op op) {
  auto source = op.getSrc().template getDefiningOp<Op>();
  if (!source || op.getType().getEncoding() || source.getType().getEncoding() ||
      source.getSrc().getType().getEncoding())
    return nullptr;
  return source;
}

/// Two broadcasts, or two reshapes, are one.
template <typename Op>
static LogicalResult canonicalizeResize(Op op, PatternRewriter &rewriter) {
  Op source = getMergeableSource(op);
  if (!source)
    return resizeSplat(op, rewriter);
  rewriter.replaceOpWithNewOp<Op>(op, op.getType(), source.getSrc());
  return success();
}

LogicalResult ExpandDimsOp::canonicalize(ExpandDimsOp op,
                                         PatternRewriter &rewriter) {
  return resizeSplat(op, rewriter);
}

LogicalResult BroadcastOp::canonicalize(BroadcastOp op,
                                        PatternRewriter &rewriter) {
  return canonicalizeResize(op, rewriter);
}

LogicalResult ReshapeOp::canonicalize(ReshapeOp op, PatternRewriter &rewriter) {
  return canonicalizeResize(op, rewriter);
}

LogicalResult TransOp::canonicalize(TransOp op, PatternRewriter &rewriter) {
  TransOp source = getMergeableSource(op);
  if (!source)
    return resizeSplat(op, rewriter);
  auto order = llvm::map_to_vector(
      op.getOrder(), [&](int32_t dim) { return source.getOrder()[dim]; });
  rewriter.replaceOpWithNewOp<TransOp>(op, source.getSrc(), order);
  return success();
}

//===----------------------------------------------------------------------===//
// Constant masks
//===----------------------------------------------------------------------===//

static bool isAllTrue(Value mask) {
  return mask && matchPattern(mask, m_One());
}

static bool isAllFalse(Value mask) {
  return mask && matchPattern(mask, m_Zero());
}

template <typename Op>
static LogicalResult dropTrueMask(Op op, PatternRewriter &rewriter) {
  if (!isAllTrue(op.getMask()))
    return failure();
  rewriter.modifyOpInPlace(op, [&] {
    if constexpr (std::is_same_v<Op, LoadOp>)
      op.getOtherMutable().clear();
    op.getMaskMutable().clear();
  });
  return success();
}

LogicalResult LoadOp::canonicalize(LoadOp op, PatternRewriter &rewriter) {
  if (!isAllFalse(op.getMask()))
    return dropTrueMask(op, rewriter);
  if (op.getOther())
    rewriter.replaceOp(op, op.getOther());
  else if (getElementTypeOrSelf(op.getType()).isIntOrFloat())
    rewriter.replaceOpWithNewOp<arith::ConstantOp>(
        op, rewriter.getZeroAttr(op.getType()));
  else
    return failure();
  return success();
}

LogicalResult StoreOp::canonicalize(StoreOp op, PatternRewriter &rewriter) {
  if (!isAllFalse(op.getMask()))
    return dropTrueMask(op, rewriter);
  rewriter.eraseOp(op);
  return success();
}

LogicalResult AtomicRMWOp::canonicalize(AtomicRMWOp op,
                                        PatternRewriter &rewriter) {
  return dropTrueMask(op, rewriter);
}

LogicalResult AssertOp::canonicalize(AssertOp op, PatternRewriter &rewriter) {
  if (!isAllTrue(op.getCondition()))
    return failure();
  rewriter.eraseOp(op);
  return success();
}
