//===- RerollLoops.cpp - Turn long unrolled code back into loops ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The loop runs the same ops on the same values in the same order, so this
// needs no analysis of memory or of threads.
//
//===----------------------------------------------------------------------===//

#include "Repetition.h"

#include "kiln/Dialect/SIMT/Transforms/Builders.h"
#include "kiln/Dialect/SIMT/Transforms/Passes.h"
#include "kiln/Support/Walk.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/MapVector.h"

namespace kiln::simt {
#define GEN_PASS_DEF_REROLLLOOPSPASS
#include "kiln/Dialect/SIMT/Transforms/Passes.h.inc"
} // namespace kiln::simt

using namespace kiln;
using namespace kiln::simt;
using namespace mlir;

/// Adds `counter * step` to the constant that `use` takes.
static void addSteps(OpOperand &use, Value counter, int64_t step) {
  ImplicitLocOpBuilder b(use.getOwner()->getLoc(), use.getOwner());
  Type type = use.get().getType();
  Value steps =
      convertScalarToDtype(b, b.getLoc(), counter, getElementTypeOrSelf(type),
                           /*isUnsignedCast=*/true);
  if (isa<VectorType>(type))
    steps = vector::BroadcastOp::create(b, type, steps);
  Value distance = arith::MulIOp::create(b, steps, createInt(b, type, step));
  use.set(arith::AddIOp::create(b, use.get(), distance));
}

/// Makes the first iteration the body of a loop. The last one stays after the
/// loop, because later code may use any of its values.
static void reroll(const Repetition &repetition) {
  size_t trips = repetition.getCount() - 1;
  ArrayRef<Operation *> body = repetition.getIteration(0);
  SmallVector<OpOperand *> uses = getNestedOperands(body);

  // From each initial value to the one that takes its place an iteration later.
  llvm::MapVector<Value, Value> carried;
  for (auto [evolution, use, nextUse] :
       llvm::zip_equal(repetition.operands, uses,
                       getNestedOperands(repetition.getIteration(1))))
    if (evolution.kind == Evolution::Carried)
      carried[use->get()] = nextUse->get();

  ImplicitLocOpBuilder b(body.front()->getLoc(), body.front());
  Value zero = createI32(b, 0), one = createI32(b, 1);
  Value end = createI32(b, static_cast<int32_t>(trips));
  auto loop = scf::ForOp::create(
      b, zero, end, one, llvm::to_vector(carried.keys()),
      [&](OpBuilder &nested, Location loc, Value, ValueRange) {
        scf::YieldOp::create(nested, loc, llvm::to_vector(carried.values()));
      });
  for (Operation *op : body)
    op->moveBefore(loop.getBody()->getTerminator());

  for (auto [evolution, use, lastUse] :
       llvm::zip_equal(repetition.operands, uses,
                       getNestedOperands(repetition.getIteration(trips)))) {
    if (evolution.kind == Evolution::Stepped) {
      addSteps(*use, loop.getInductionVar(), evolution.step);
    } else if (evolution.kind == Evolution::Carried) {
      size_t index = carried.find(use->get()) - carried.begin();
      use->set(loop.getRegionIterArg(index));
      lastUse->set(loop.getResult(index));
    }
  }
  for (size_t iteration : llvm::reverse(llvm::seq<size_t>(1, trips)))
    for (Operation *op : llvm::reverse(repetition.getIteration(iteration)))
      op->erase();
}

/// In a loop, the indices of a thread's own array would not be constants, and
/// it could not be registers.
static bool usesPrivateArray(Operation *root) {
  return containsOp(root, [](Operation *op) {
    return llvm::any_of(op->getOperands(), [](Value operand) {
      return isa_and_present<memref::AllocaOp, LLVM::AllocaOp>(
          operand.getDefiningOp());
    });
  });
}

namespace {
struct RerollLoops : simt::impl::RerollLoopsPassBase<RerollLoops> {
  using Base::Base;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<FunctionOpInterface>())
      function->walk([&](Block *block) {
        for (const Repetition &repetition :
             findRepetitions(*block, minBodySize, minTotalSize))
          if (llvm::none_of(repetition.getIteration(0), usesPrivateArray))
            reroll(repetition);
      });
  }
};
} // namespace
