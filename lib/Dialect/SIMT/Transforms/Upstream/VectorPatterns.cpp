//===- VectorPatterns.cpp - What upstream does not lower ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "VectorPatterns.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace kiln;
using namespace mlir;

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

/// The number that changes nothing in a reduction.
static Value createIdentity(ImplicitLocOpBuilder &b, vector::CombiningKind kind,
                            Type type) {
  using enum arith::AtomicRMWKind;
  using Kind = vector::CombiningKind;
  const std::pair<Kind, arith::AtomicRMWKind> namesakes[] = {
      {Kind::ADD, type.isFloat() ? addf : addi},
      {Kind::MUL, type.isFloat() ? mulf : muli},
      {Kind::MINUI, minu},
      {Kind::MINSI, mins},
      {Kind::MINNUMF, minnumf},
      {Kind::MINIMUMF, minimumf},
      {Kind::MAXUI, maxu},
      {Kind::MAXSI, maxs},
      {Kind::MAXNUMF, maxnumf},
      {Kind::MAXIMUMF, maximumf},
      {Kind::AND, andi},
      {Kind::OR, ori},
      {Kind::XOR, ori}};
  auto matches = [&](auto pair) { return pair.first == kind; };
  return arith::getIdentityValue(llvm::find_if(namesakes, matches)->second,
                                 type, b, b.getLoc());
}

/// Upstream lowers this only to LLVM's intrinsics.
static LogicalResult unrollMaskedReduction(vector::MaskOp op,
                                           PatternRewriter &rewriter) {
  auto reduction = dyn_cast_if_present<vector::ReductionOp>(op.getMaskableOp());
  if (!reduction || (!reduction.getAcc() && reduction.getType().isIndex()))
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value result = reduction.getAcc();
  if (!result)
    result = createIdentity(b, reduction.getKind(), reduction.getType());
  auto elements = vector::ToElementsOp::create(b, reduction.getVector());
  auto mask = vector::ToElementsOp::create(b, op.getMask());
  for (auto [element, isSet] :
       llvm::zip(elements.getElements(), mask.getElements()))
    result =
        vector::makeArithReduction(b, op.getLoc(), reduction.getKind(), element,
                                   result, reduction.getFastmathAttr(), isSet);
  rewriter.replaceOp(op, result);
  return success();
}

void simt::populateMaskedReductionPatterns(RewritePatternSet &patterns) {
  patterns.add(unrollMaskedReduction);
}

//===----------------------------------------------------------------------===//
// Rows
//===----------------------------------------------------------------------===//

static bool accessesRows(auto op) {
  return op.getVectorType().getRank() > 1 &&
         !isa<VectorType>(op.getMemRefType().getElementType());
}

/// Only transfers have a lowering to rows.
static LogicalResult loadRows(vector::LoadOp op, PatternRewriter &rewriter) {
  if (!accessesRows(op))
    return failure();
  SmallVector<bool> inBounds(op.getVectorType().getRank(), true);
  rewriter.replaceOpWithNewOp<vector::TransferReadOp>(
      op, op.getVectorType(), op.getBase(), op.getIndices(),
      /*padding=*/std::nullopt, inBounds);
  return success();
}

static LogicalResult storeRows(vector::StoreOp op, PatternRewriter &rewriter) {
  if (!accessesRows(op))
    return failure();
  SmallVector<bool> inBounds(op.getVectorType().getRank(), true);
  rewriter.replaceOpWithNewOp<vector::TransferWriteOp>(
      op, op.getValueToStore(), op.getBase(), op.getIndices(), inBounds);
  return success();
}

void simt::populateVectorToTransferPatterns(RewritePatternSet &patterns) {
  patterns.add(loadRows).add(storeRows);
}

//===----------------------------------------------------------------------===//
// Elements
//===----------------------------------------------------------------------===//

/// An access that promises no alignment is made by elements on any chip.
bool simt::needsElementAccesses(Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<vector::LoadOp, vector::StoreOp>([](auto access) {
        VectorType type = access.getVectorType();
        if (isa<VectorType>(access.getMemRefType().getElementType()) ||
            type.isScalable())
          return false;
        // These are the lengths that SPIR-V has.
        return type.getRank() == 0 ||
               (type.getRank() == 1 && !access.getAlignment() &&
                !access.getIndices().empty() &&
                type.getNumElements() <= maxUnrolledElements &&
                !llvm::is_contained({1, 2, 3, 4, 8, 16},
                                    type.getNumElements()));
      })
      .Default(false);
}

/// `indices`, with `step` added to the last.
static SmallVector<Value> advance(ImplicitLocOpBuilder &b, ValueRange indices,
                                  Value step) {
  SmallVector<Value> moved(indices);
  if (!moved.empty())
    moved.back() = b.createOrFold<arith::AddIOp>(
        moved.back(),
        getValueOrCreateCastToIndexLike(b, b.getLoc(), b.getIndexType(), step));
  return moved;
}

static Value getElement(ImplicitLocOpBuilder &b, Value vector, int64_t index) {
  int64_t rank = cast<VectorType>(vector.getType()).getRank();
  return vector::ExtractOp::create(b, vector,
                                   SmallVector<int64_t>(rank, index));
}

static LogicalResult loadElements(vector::LoadOp op,
                                  PatternRewriter &rewriter) {
  if (!simt::needsElementAccesses(op))
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  SmallVector<Value> elements;
  for (int64_t index : llvm::seq(op.getVectorType().getNumElements()))
    elements.push_back(memref::LoadOp::create(
        b, op.getBase(),
        advance(b, op.getIndices(), arith::ConstantIndexOp::create(b, index))));
  // Upstream folds the users of a vector without dimensions only through this.
  if (elements.size() == 1)
    rewriter.replaceOpWithNewOp<vector::BroadcastOp>(op, op.getType(),
                                                     elements[0]);
  else
    rewriter.replaceOpWithNewOp<vector::FromElementsOp>(op, op.getType(),
                                                        elements);
  return success();
}

static LogicalResult storeElements(vector::StoreOp op,
                                   PatternRewriter &rewriter) {
  if (!simt::needsElementAccesses(op))
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  for (int64_t index : llvm::seq(op.getVectorType().getNumElements())) {
    SmallVector<Value> place =
        advance(b, op.getIndices(), arith::ConstantIndexOp::create(b, index));
    memref::StoreOp::create(b, getElement(b, op.getValueToStore(), index),
                            op.getBase(), place);
  }
  rewriter.eraseOp(op);
  return success();
}

static LogicalResult scatterElements(vector::ScatterOp op,
                                     PatternRewriter &rewriter) {
  if (op.getVectorType().getRank() != 1 || op.getOffsets().empty())
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  for (int64_t index : llvm::seq(op.getVectorType().getNumElements())) {
    SmallVector<Value> place =
        advance(b, op.getOffsets(), getElement(b, op.getIndices(), index));
    Value element = getElement(b, op.getValueToStore(), index);
    scf::IfOp::create(b, getElement(b, op.getMask(), index),
                      [&](OpBuilder &nested, Location loc) {
                        memref::StoreOp::create(nested, loc, element,
                                                op.getBase(), place);
                        scf::YieldOp::create(nested, loc);
                      });
  }
  rewriter.eraseOp(op);
  return success();
}

void simt::populateElementAccessPatterns(RewritePatternSet &patterns) {
  patterns.add(loadElements).add(storeElements).add(scatterElements);
}
