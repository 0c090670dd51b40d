//===- LowerAffine.cpp - Affine and index ops as arith and scf ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/SIMT/Transforms/Passes.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/DialectConversion.h"

namespace kiln::simt {
#define GEN_PASS_DEF_LOWERAFFINEPASS
#include "kiln/Dialect/SIMT/Transforms/Passes.h.inc"
} // namespace kiln::simt

using namespace kiln;
using namespace kiln::simt;
using namespace mlir;

template <typename From, typename To>
static LogicalResult respell(From op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<To>(op, op->getResultTypes(), op->getOperands());
  return success();
}

template <typename From, typename To>
static LogicalResult convertCast(From op, PatternRewriter &rewriter) {
  if (!To::areCastCompatible(op.getInput().getType(), op.getType()))
    return failure();
  return respell<From, To>(op, rewriter);
}

template <typename From>
static LogicalResult convertConstant(From op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(op, op.getValueAttr());
  return success();
}

static LogicalResult convertCompare(index::CmpOp op,
                                    PatternRewriter &rewriter) {
  // The two dialects spell their predicates alike.
  auto predicate = arith::symbolizeCmpIPredicate(stringifyEnum(op.getPred()));
  rewriter.replaceOpWithNewOp<arith::CmpIOp>(op, *predicate, op.getLhs(),
                                             op.getRhs());
  return success();
}

static LogicalResult convertSizeOf(index::SizeOfOp op,
                                   PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<arith::ConstantIndexOp>(
      op, IndexType::kInternalStorageBitWidth);
  return success();
}

/// Upstream converts the index dialect only to LLVM's and to SPIR-V, neither of
/// which the simulator runs.
static void populateIndexToArithPatterns(RewritePatternSet &patterns) {
  patterns.add(respell<index::AddOp, arith::AddIOp>)
      .add(respell<index::SubOp, arith::SubIOp>)
      .add(respell<index::MulOp, arith::MulIOp>)
      .add(respell<index::DivSOp, arith::DivSIOp>)
      .add(respell<index::DivUOp, arith::DivUIOp>)
      .add(respell<index::CeilDivSOp, arith::CeilDivSIOp>)
      .add(respell<index::CeilDivUOp, arith::CeilDivUIOp>)
      .add(respell<index::FloorDivSOp, arith::FloorDivSIOp>)
      .add(respell<index::RemSOp, arith::RemSIOp>)
      .add(respell<index::RemUOp, arith::RemUIOp>)
      .add(respell<index::MaxSOp, arith::MaxSIOp>)
      .add(respell<index::MaxUOp, arith::MaxUIOp>)
      .add(respell<index::MinSOp, arith::MinSIOp>)
      .add(respell<index::MinUOp, arith::MinUIOp>)
      .add(respell<index::ShlOp, arith::ShLIOp>)
      .add(respell<index::ShrSOp, arith::ShRSIOp>)
      .add(respell<index::ShrUOp, arith::ShRUIOp>)
      .add(respell<index::AndOp, arith::AndIOp>)
      .add(respell<index::OrOp, arith::OrIOp>)
      .add(respell<index::XOrOp, arith::XOrIOp>)
      .add(convertCast<index::CastSOp, arith::IndexCastOp>)
      .add(convertCast<index::CastUOp, arith::IndexCastUIOp>)
      .add(convertConstant<index::ConstantOp>)
      .add(convertConstant<index::BoolConstantOp>)
      .add(convertCompare)
      .add(convertSizeOf);
}

/// Rewrites the ops that `target` rules out, and touches no other.
static LogicalResult convert(gpu::GPUFuncOp kernel, ConversionTarget &target,
                             RewritePatternSet patterns) {
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  return applyPartialConversion(kernel, target, std::move(patterns), config);
}

static LogicalResult lowerDialects(gpu::GPUFuncOp kernel) {
  RewritePatternSet patterns(kernel.getContext());
  populateAffineToStdConversionPatterns(patterns);
  populateAffineToVectorConversionPatterns(patterns);
  affine::populateAffineExpandIndexOpsPatterns(patterns);
  populateIndexToArithPatterns(patterns);
  ConversionTarget target(*kernel.getContext());
  target.addIllegalDialect<affine::AffineDialect, index::IndexDialect>();
  return convert(kernel, target, std::move(patterns));
}

/// On their way to branches, parallel loops first become sequential ones.
static LogicalResult serializeLoops(gpu::GPUFuncOp kernel) {
  RewritePatternSet patterns(kernel.getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  ConversionTarget target(*kernel.getContext());
  target.addIllegalOp<scf::ForallOp, scf::ParallelOp>();
  return convert(kernel, target, std::move(patterns));
}

/// Each thread would run all iterations that were meant to be shared out.
static void warnIfMapped(scf::ForallOp loop) {
  if (!loop.getDeviceMappingAttrs().empty())
    loop.emitWarning("ignoring the mapping of this loop, so every thread runs "
                     "all of it; distribute it with transform.gpu first");
}

namespace {
struct LowerAffine : simt::impl::LowerAffinePassBase<LowerAffine> {
  void runOnOperation() override {
    getOperation().walk(warnIfMapped);
    if (failed(lowerDialects(getOperation())) ||
        failed(serializeLoops(getOperation())))
      signalPassFailure();
  }
};
} // namespace
