//===- LowerVectors.cpp - Vectors of one dimension ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/SIMT/Transforms/Passes.h"

#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace kiln::simt {
#define GEN_PASS_DEF_LOWERVECTORSPASS
#include "kiln/Dialect/SIMT/Transforms/Passes.h.inc"
} // namespace kiln::simt

using namespace kiln;
using namespace kiln::simt;
using namespace mlir;

static bool isHighLevel(Operation *op) {
  auto hasOtherRank = [](Type type) {
    auto vector = dyn_cast<VectorType>(type);
    return vector && vector.getRank() != 1;
  };
  return llvm::any_of(op->getResultTypes(), hasOtherRank) ||
         isa<vector::ConstantMaskOp, vector::ContractionOp,
             vector::CreateMaskOp, vector::GatherOp, vector::MaskedLoadOp,
             vector::MaskedStoreOp, vector::MaskOp, vector::MultiDimReductionOp,
             vector::OuterProductOp, vector::ScanOp, vector::TransferReadOp,
             vector::TransferWriteOp, vector::TransposeOp>(op);
}

/// The patterns unroll, which needs sizes, and takes time that grows faster.
static WalkResult checkSize(Operation *op) {
  constexpr int64_t maxElements = 1024;
  for (Type type : op->getResultTypes()) {
    auto vector = dyn_cast<VectorType>(type);
    if (isa<TensorType>(type) || (vector && vector.isScalable()))
      return op->emitError("kernels cannot use the type ") << type;
    if (vector && isHighLevel(op) && vector.getNumElements() > maxElements)
      return op->emitError("each thread would hold a ")
             << type << ", which passes the limit of " << maxElements
             << " elements; tile it, or share it out with "
                "--convert-vector-to-gpu";
  }
  return WalkResult::advance();
}

/// Applies the patterns that `populate` adds. What they leave is refused later,
/// by name.
static void apply(gpu::GPUFuncOp kernel,
                  function_ref<void(RewritePatternSet &)> populate,
                  bool folds = true) {
  RewritePatternSet patterns(kernel.getContext());
  populate(patterns);
  GreedyRewriteConfig config;
  config.enableFolding(folds).setRegionSimplificationLevel(
      GreedySimplifyRegionLevel::Disabled);
  (void)applyPatternsGreedily(kernel, std::move(patterns), config);
}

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

/// Upstream's unrolling takes an insert after a read, or an extract before a
/// write, for one that it made itself. A cast between them keeps it from that,
/// as long as nothing folds.
static void isolate(VectorTransferOpInterface transfer) {
  if (isa<vector::MaskOp>(transfer->getParentOp()))
    return;
  ImplicitLocOpBuilder b(transfer.getLoc(), transfer);
  Type type = transfer.getVectorType();
  if (auto write = dyn_cast<vector::TransferWriteOp>(*transfer))
    return write.getValueToStoreMutable().assign(
        vector::ShapeCastOp::create(b, type, write.getVector()));
  b.setInsertionPointAfter(transfer);
  auto cast = vector::ShapeCastOp::create(b, type, transfer->getResult(0));
  transfer->getResult(0).replaceAllUsesExcept(cast, cast);
}

/// The vectors without dimensions that these leave fold away.
static LogicalResult loadScalar(vector::LoadOp op, PatternRewriter &rewriter) {
  if (op.getVectorType().getRank() != 0)
    return failure();
  rewriter.replaceOpWithNewOp<vector::BroadcastOp>(
      op, op.getType(),
      memref::LoadOp::create(rewriter, op.getLoc(), op.getBase(),
                             op.getIndices()));
  return success();
}

static LogicalResult storeScalar(vector::StoreOp op,
                                 PatternRewriter &rewriter) {
  if (op.getVectorType().getRank() != 0 ||
      isa<VectorType>(op.getMemRefType().getElementType()))
    return failure();
  rewriter.replaceOpWithNewOp<memref::StoreOp>(
      op,
      vector::ExtractOp::create(rewriter, op.getLoc(), op.getValueToStore()),
      op.getBase(), op.getIndices());
  return success();
}

static void populateComputePatterns(RewritePatternSet &patterns) {
  vector::populateVectorMaskLoweringPatternsForSideEffectingOps(patterns);
  vector::populateVectorContractLoweringPatterns(
      patterns, vector::VectorContractLowering::OuterProduct);
  vector::populateVectorMultiReductionLoweringPatterns(
      patterns, vector::VectorMultiReductionLowering::InnerReduction);
  patterns.add(unrollMaskedReduction).add(loadRows).add(storeRows);
  vector::populateVectorScanLoweringPatterns(patterns);
  vector::populateVectorGatherLoweringPatterns(patterns);
  vector::populateVectorTransferPermutationMapLoweringPatterns(patterns);
}

static void populateTransferPatterns(RewritePatternSet &patterns) {
  populateVectorToSCFConversionPatterns(
      patterns, VectorTransferToSCFOptions().enableFullUnroll());
  vector::populateVectorTransferLoweringPatterns(patterns,
                                                 /*maxTransferRank=*/1);
}

static void populateElementPatterns(RewritePatternSet &patterns) {
  vector::populateVectorMaskMaterializationPatterns(
      patterns, /*force32BitVectorIndices=*/false);
  vector::populateVectorTransferLoweringPatterns(patterns,
                                                 /*maxTransferRank=*/1);
  patterns.add(loadScalar).add(storeScalar);
  vector::populateVectorMaskOpLoweringPatterns(patterns);
  vector::populateVectorMaskedLoadStoreEmulationPatterns(patterns);
  vector::populateVectorGatherToConditionalLoadPatterns(patterns);
  vector::populateVectorBroadcastLoweringPatterns(patterns);
  vector::populateVectorInterleaveLoweringPatterns(patterns);
  vector::populateVectorRankReducingFMAPattern(patterns);
  vector::populateVectorTransposeLoweringPatterns(
      patterns, vector::VectorTransposeLowering::Shuffle1D);
}

static LogicalResult linearize(gpu::GPUFuncOp kernel) {
  TypeConverter converter;
  ConversionTarget target(*kernel.getContext());
  RewritePatternSet patterns(kernel.getContext());
  vector::populateForVectorLinearize(converter, target);
  vector::populateVectorLinearizeBasePatterns(converter, target, patterns);
  vector::populateVectorLinearizeShuffleLikeOpsPatterns(converter, target,
                                                        patterns);
  scf::populateSCFStructuralTypeConversionsAndLegality(converter, patterns,
                                                       target);
  return applyPartialConversion(kernel, target, std::move(patterns));
}

namespace {
struct LowerVectors : simt::impl::LowerVectorsPassBase<LowerVectors> {
  void runOnOperation() override {
    gpu::GPUFuncOp kernel = getOperation();
    // Any other kernel is left exactly as it was written.
    auto find = [](Operation *op) {
      return isHighLevel(op) ? WalkResult::interrupt() : WalkResult::advance();
    };
    if (!kernel.walk(find).wasInterrupted())
      return;
    if (kernel.walk(checkSize).wasInterrupted())
      return signalPassFailure();

    apply(kernel, populateComputePatterns);
    kernel.walk(isolate);
    apply(kernel, populateTransferPatterns, /*folds=*/false);
    apply(kernel, populateElementPatterns);
    if (failed(linearize(kernel)))
      return signalPassFailure();
    // Folds the casts between the two shapes of each vector.
    apply(kernel, [](RewritePatternSet &) {});
  }
};
} // namespace
