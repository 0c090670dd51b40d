//===- Patterns.h - What the distribution patterns share --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_CONVERSION_TILETOGPU_PATTERNS_H
#define KILN_LIB_CONVERSION_TILETOGPU_PATTERNS_H

#include "ThreadBuilder.h"

namespace kiln {

using Values = llvm::SmallVector<mlir::Value>;

/// Builds one thread's share of `op`, and returns the converted results.
template <typename Op>
using Distributor = Values(Op op, typename Op::Adaptor adaptor,
                           ThreadBuilder &builder);

/// A pattern that knows how the kernel's tiles are distributed. It comes before
/// the generic one for elementwise ops.
template <typename Op>
class ThreadPattern : public mlir::OpConversionPattern<Op> {
public:
  ThreadPattern(const Distribution &distribution, mlir::MLIRContext *context)
      : mlir::OpConversionPattern<Op>(distribution, context, /*benefit=*/2),
        distribution(distribution) {}

protected:
  const Distribution &distribution;
};

template <typename Op>
class DistributionPattern : public ThreadPattern<Op> {
public:
  DistributionPattern(const Distribution &distribution,
                      mlir::MLIRContext *context, Distributor<Op> *distribute)
      : ThreadPattern<Op>(distribution, context), distribute(distribute) {}

  mlir::LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                  mlir::ConversionPatternRewriter &rewriter) const override {
    ThreadBuilder builder(op.getLoc(), rewriter, this->distribution);
    rewriter.replaceOp(op, distribute(op, adaptor, builder));
    return mlir::success();
  }

private:
  Distributor<Op> *distribute;
};

/// Adds a pattern for the op that each of the functions takes.
template <typename... Ops>
void addDistributors(const Distribution &distribution,
                     mlir::RewritePatternSet &patterns,
                     Distributor<Ops> *...distributors) {
  (patterns.add<DistributionPattern<Ops>>(distribution, patterns.getContext(),
                                          distributors),
   ...);
}

/// Makes a store, or an atomic without a result, in vectors as wide as can be.
/// `emit` takes the address, the values, and a predicate or null.
void writeInVectors(
    mlir::Operation *access, mlir::Value pointers, const Fragment &values,
    ThreadBuilder &builder,
    llvm::function_ref<void(mlir::Value, mlir::Value, mlir::Value)> emit);

/// Has `kernel` compare rows with columns again, where it uses their mask both
/// before and after an MMA. A thread has too few predicates to keep it.
void repeatComparisons(mlir::Operation *kernel);

/// Takes the costly part of each division by an invariant out of its innermost
/// loop in a converted `kernel`, which no code generator does.
void hoistReciprocals(mlir::Operation *kernel);

void populateDivisionPatterns(const Distribution &distribution,
                              mlir::RewritePatternSet &patterns);
void populateIndexPatterns(const Distribution &distribution,
                           mlir::RewritePatternSet &patterns);
void populateSelectPatterns(const Distribution &distribution,
                            mlir::RewritePatternSet &patterns);
void populateElementwisePatterns(const Distribution &distribution,
                                 mlir::RewritePatternSet &patterns);
void populateShapePatterns(const Distribution &distribution,
                           mlir::RewritePatternSet &patterns);
void populateMemoryPatterns(const Distribution &distribution,
                            mlir::RewritePatternSet &patterns);
void populateBlockPatterns(const Distribution &distribution,
                           mlir::RewritePatternSet &patterns);
void populateSpillPatterns(const Distribution &distribution,
                           mlir::RewritePatternSet &patterns);
void populateAtomicPatterns(const Distribution &distribution,
                            mlir::RewritePatternSet &patterns);
void populateCombiningPatterns(const Distribution &distribution,
                               mlir::RewritePatternSet &patterns);
void populateMatrixPatterns(const Distribution &distribution,
                            mlir::RewritePatternSet &patterns);
void populatePipelinePatterns(const Distribution &distribution,
                              mlir::RewritePatternSet &patterns);
void populateTensorMemoryPatterns(const Distribution &distribution,
                                  mlir::RewritePatternSet &patterns);
void populateProgramPatterns(const Distribution &distribution,
                             mlir::RewritePatternSet &patterns);

} // namespace kiln

#endif // KILN_LIB_CONVERSION_TILETOGPU_PATTERNS_H
