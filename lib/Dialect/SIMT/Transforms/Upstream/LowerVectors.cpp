//===- LowerVectors.cpp - Vectors of one dimension ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "VectorPatterns.h"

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
             vector::OuterProductOp, vector::ScanOp, vector::ScatterOp,
             vector::TransferReadOp, vector::TransferWriteOp,
             vector::TransposeOp>(op);
}

/// The patterns unroll, which needs sizes, and takes time that grows faster.
static WalkResult checkSize(Operation *op) {
  for (Type type : op->getResultTypes()) {
    auto vector = dyn_cast<VectorType>(type);
    if (isa<TensorType>(type) || (vector && vector.isScalable()))
      return op->emitError("kernels cannot use the type ") << type;
    if (vector && isHighLevel(op) &&
        vector.getNumElements() > maxUnrolledElements)
      return op->emitError("each thread would hold a ")
             << type << ", which passes the limit of " << maxUnrolledElements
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

static void populateComputePatterns(RewritePatternSet &patterns) {
  vector::populateVectorMaskLoweringPatternsForSideEffectingOps(patterns);
  vector::populateVectorContractLoweringPatterns(
      patterns, vector::VectorContractLowering::OuterProduct);
  vector::populateVectorMultiReductionLoweringPatterns(
      patterns, vector::VectorMultiReductionLowering::InnerReduction);
  populateVectorToTransferPatterns(patterns);
  populateMaskedReductionPatterns(patterns);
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
  populateElementAccessPatterns(patterns);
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
      return isHighLevel(op) || needsElementAccesses(op)
                 ? WalkResult::interrupt()
                 : WalkResult::advance();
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
