//===- TestPasses.cpp - Passes that only tests use ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "TestPasses.h"

#include "kiln/Support/Reproducer.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace {
struct TestGpuRewritePass : PassWrapper<TestGpuRewritePass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TestGpuRewritePass)

  StringRef getArgument() const override { return "test-gpu-rewrite"; }
  StringRef getDescription() const override {
    return "Apply upstream's rewrites of gpu.all_reduce, global_id and shuffle";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, cf::ControlFlowDialect,
                    index::IndexDialect, memref::MemRefDialect>();
  }
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateGpuRewritePatterns(patterns);
    if (failed(applyPatternsGreedily(getOperation(), std::move(patterns))))
      signalPassFailure();
  }
};

struct TestSubgroupReduceLoweringPass
    : PassWrapper<TestSubgroupReduceLoweringPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TestSubgroupReduceLoweringPass)

  TestSubgroupReduceLoweringPass() = default;
  TestSubgroupReduceLoweringPass(const TestSubgroupReduceLoweringPass &other)
      : PassWrapper(other) {}

  StringRef getArgument() const override {
    return "test-gpu-subgroup-reduce-lowering";
  }
  StringRef getDescription() const override {
    return "Apply upstream's lowering of gpu.subgroup_reduce, for 32 lanes";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, vector::VectorDialect>();
  }
  void runOnOperation() override {
    constexpr unsigned lanes = 32;
    constexpr unsigned shuffleBits = 32;
    RewritePatternSet patterns(&getContext());
    // A reduction is cut into words before any of it becomes shuffles.
    populateGpuBreakDownSubgroupReducePatterns(patterns, shuffleBits,
                                               /*benefit=*/2);
    if (expandToShuffles) {
      populateGpuLowerSubgroupReduceToShufflePatterns(patterns, lanes,
                                                      shuffleBits);
      populateGpuLowerClusteredSubgroupReduceToShufflePatterns(patterns, lanes,
                                                               shuffleBits);
    }
    if (failed(applyPatternsGreedily(getOperation(), std::move(patterns))))
      signalPassFailure();
  }

  Option<bool> expandToShuffles{
      *this, "expand-to-shuffles",
      llvm::cl::desc("Go on from word-sized reductions to shuffles")};
};

struct TestInternalErrorPass
    : PassWrapper<TestInternalErrorPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TestInternalErrorPass)

  TestInternalErrorPass() = default;
  TestInternalErrorPass(const TestInternalErrorPass &other)
      : PassWrapper(other) {}

  StringRef getArgument() const override { return "test-internal-error"; }
  StringRef getDescription() const override {
    return "Make the IR invalid, or crash";
  }
  void runOnOperation() override {
    if (crash)
      llvm::reportFatalInternalError("the pass crashes, as asked");
    getOperation().getBody()->addArgument(IndexType::get(&getContext()),
                                          getOperation().getLoc());
  }

  Option<bool> crash{*this, "crash", llvm::cl::desc("Abort the program")};
};

struct TestReproducerPass
    : PassWrapper<TestReproducerPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TestReproducerPass)

  TestReproducerPass() = default;
  TestReproducerPass(const TestReproducerPass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "test-reproducer"; }
  StringRef getDescription() const override {
    return "Run passes as the compiler does, with reproducers";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    OpPassManager pm(ModuleOp::getOperationName());
    if (succeeded(parsePassPipeline(passes, pm)))
      pm.getDependentDialects(registry);
  }
  void runOnOperation() override {
    kiln::enableReproducers();
    auto pm = PassManager::on<ModuleOp>(&getContext());
    if (failed(parsePassPipeline(passes, pm)) ||
        failed(kiln::runPasses(pm, getOperation())))
      signalPassFailure();
  }

  Option<std::string> passes{*this, "passes", llvm::cl::desc("The pipeline")};
};
} // namespace

void kiln::registerTestPasses() {
  PassRegistration<TestGpuRewritePass>();
  PassRegistration<TestSubgroupReduceLoweringPass>();
  PassRegistration<TestInternalErrorPass>();
  PassRegistration<TestReproducerPass>();
}
