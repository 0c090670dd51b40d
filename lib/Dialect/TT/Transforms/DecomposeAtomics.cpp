//===- DecomposeAtomics.cpp - Atomic accesses as updates ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/TT/Transforms/Passes.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::tt;
using arith::CmpIPredicate;

/// No atomic comes back sooner, so counting attempts bounds the time from below
/// on a chip without a clock.
static constexpr int64_t kNanosecondsPerAttempt = 32;

/// Reads by an update that changes no bit.
static Value readAtomically(TileBuilder &b, Value pointers, Value mask,
                            Ordering ordering, Scope scope) {
  auto pointer = cast<PointerType>(getElementTypeOrSelf(pointers));
  Type element = pointer.getPointeeType();
  Type bits =
      IntegerType::get(element.getContext(), element.getIntOrFloatBitWidth());
  pointers =
      b.bitcast(pointers, PointerType::get(bits, pointer.getAddressSpace()));
  Value zero = b.constant(getPointeeType(pointers.getType()), 0);
  return b.bitcast(AtomicRMWOp::create(b, AtomicKind::Or, pointers, zero, mask,
                                       ordering, scope),
                   element);
}

static LogicalResult decomposeLoad(AtomicLoadOp op, PatternRewriter &rewriter) {
  TileBuilder b(rewriter, op.getLoc());
  rewriter.replaceOp(op, readAtomically(b, op.getPtr(), op.getMask(),
                                        op.getSem(), op.getScope()));
  return success();
}

static LogicalResult decomposeStore(AtomicStoreOp op,
                                    PatternRewriter &rewriter) {
  AtomicRMWOp::create(rewriter, op.getLoc(), AtomicKind::Exch, op.getPtr(),
                      op.getValue(), op.getMask(), op.getSem(), op.getScope());
  rewriter.eraseOp(op);
  return success();
}

/// Whether any element of `mask` is true.
static Value reduceAny(OpBuilder &builder, Location loc, Value mask) {
  auto tile = dyn_cast<RankedTensorType>(mask.getType());
  if (!tile)
    return mask;
  TileBuilder b(builder, loc);
  Value line = b.reshape(mask, tile.getNumElements());
  auto reduce = ReduceOp::create(b, ValueRange(line), 0U);
  Type i1 = b.getI1Type();
  Block *body = b.createBlock(&reduce.getCombiner(), {}, {i1, i1}, {loc, loc});
  Value either =
      arith::OrIOp::create(b, body->getArgument(0), body->getArgument(1));
  ReduceReturnOp::create(b, either);
  return reduce->getResult(0);
}

/// do { pending &= read(ptr, pending) != expected } while (any(pending))
static LogicalResult decomposePoll(AtomicPollOp op, PatternRewriter &rewriter) {
  TileBuilder b(rewriter, op.getLoc());
  Value all = b.constant(op.getType(), -1);
  SmallVector<Value> initial = {all, b.constant(rewriter.getI64Type(), 0)};
  auto attempt = [&](OpBuilder &builder, Location loc, ValueRange state) {
    TileBuilder b(builder, loc);
    Value seen =
        readAtomically(b, op.getPtr(), state[0], op.getSem(), op.getScope());
    Value pending = arith::AndIOp::create(
        b, state[0],
        arith::CmpIOp::create(b, CmpIPredicate::ne, seen, op.getExpected()));
    Value elapsed = b.binary<arith::AddIOp>(state[1], kNanosecondsPerAttempt);
    Value again = reduceAny(builder, loc, pending);
    if (Value timeout = op.getTimeout())
      again = arith::AndIOp::create(
          b, again,
          arith::CmpIOp::create(b, CmpIPredicate::ult, elapsed, timeout));
    scf::ConditionOp::create(b, again, ValueRange{pending, elapsed});
  };
  auto loop = scf::WhileOp::create(
      b, TypeRange(ValueRange(initial)), initial, attempt,
      [](OpBuilder &builder, Location loc, ValueRange state) {
        scf::YieldOp::create(builder, loc, state);
      });
  rewriter.replaceOpWithNewOp<arith::XOrIOp>(op, loop.getResult(0), all);
  return success();
}

void kiln::tt::populateAtomicAccessPatterns(RewritePatternSet &patterns) {
  patterns.add(decomposeLoad);
  patterns.add(decomposeStore);
  patterns.add(decomposePoll);
}
