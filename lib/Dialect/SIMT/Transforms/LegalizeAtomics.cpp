//===- LegalizeAtomics.cpp - Atomics on less than a word ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/SIMT/Transforms/Builders.h"
#include "kiln/Dialect/SIMT/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::simt;

namespace {
/// The place of a narrow number in the aligned word around it.
class Field {
public:
  Field(ImplicitLocOpBuilder &b, Value pointer, Type type) : b(b), type(type) {
    Value address = LLVM::PtrToIntOp::create(b, b.getI32Type(), pointer);
    Value byte = arith::AndIOp::create(b, address, createI32(b, 3));
    Value back = arith::SubIOp::create(b, createI32(b, 0), byte);
    wordPointer = LLVM::GEPOp::create(b, pointer.getType(), b.getI8Type(),
                                      pointer, ValueRange(back));
    shift = arith::MulIOp::create(b, byte, createI32(b, 8));
  }

  Value getWordPointer() const { return wordPointer; }

  Value toBits(Value value) const {
    return b.createOrFold<arith::BitcastOp>(getBitsType(), value);
  }

  /// A word with `value` in the field, and zeros elsewhere.
  Value place(Value value) const {
    Value wide = arith::ExtUIOp::create(b, b.getI32Type(), toBits(value));
    return arith::ShLIOp::create(b, wide, shift);
  }

  Value extract(Value word) const {
    Value low = arith::ShRUIOp::create(b, word, shift);
    return b.createOrFold<arith::BitcastOp>(type,
                                            narrowTo(b, low, getBitsType()));
  }

private:
  Type getBitsType() const { return b.getIntegerType(getBitWidth(type)); }

  ImplicitLocOpBuilder &b;
  Type type;
  Value wordPointer;
  Value shift;
};
} // namespace

static bool isBitwise(AtomicKind kind) {
  return llvm::is_contained({AtomicKind::And, AtomicKind::Or, AtomicKind::Xor},
                            kind);
}

/// Applies a bitwise atomic to the whole word around a narrow integer. LLVM
/// would do the same, but its NVPTX back end then drops the scope.
static LogicalResult widenBitwiseAtomic(AtomicRMWOp op,
                                        PatternRewriter &rewriter) {
  if (getBitWidth(op.getType()) >= 32 || !isBitwise(op.getKind()))
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Field field(b, op.getPtr(), op.getType());

  // The word's other bytes must meet ones for `and`, and zeros otherwise.
  auto invertForAnd = [&](Value value) -> Value {
    if (op.getKind() != AtomicKind::And)
      return value;
    return arith::XOrIOp::create(b, value, createInt(b, value.getType(), -1));
  };
  Value old = AtomicRMWOp::create(
      b, op.getKind(), op.getOrdering(), op.getScope(), field.getWordPointer(),
      invertForAnd(field.place(invertForAnd(op.getValue()))),
      op.getPredicate());
  rewriter.replaceOp(op, field.extract(old));
  return success();
}

/// What `op` leaves in memory that held `old`.
static Value update(ImplicitLocOpBuilder &b, AtomicRMWOp op, const Field &,
                    Value old) {
  switch (op.getKind()) {
  case AtomicKind::Add:
    return arith::AddIOp::create(b, old, op.getValue());
  case AtomicKind::FAdd:
    return arith::AddFOp::create(b, old, op.getValue());
  case AtomicKind::Max:
    return arith::MaxSIOp::create(b, old, op.getValue());
  case AtomicKind::Min:
    return arith::MinSIOp::create(b, old, op.getValue());
  case AtomicKind::UMax:
    return arith::MaxUIOp::create(b, old, op.getValue());
  case AtomicKind::UMin:
    return arith::MinUIOp::create(b, old, op.getValue());
  case AtomicKind::Exch:
    return op.getValue();
  default:
    llvm_unreachable("bitwise atomics need no loop");
  }
}

static Value update(ImplicitLocOpBuilder &b, AtomicCASOp op, const Field &field,
                    Value old) {
  Value bits = field.toBits(old);
  Value matches = arith::CmpIOp::create(b, arith::CmpIPredicate::eq, bits,
                                        field.toBits(op.getExpected()));
  return arith::SelectOp::create(b, matches, op.getDesired(), old);
}

/// Swaps the whole word until it was what the last attempt saw. The first guess
/// is zero, which is also what an atomic yields if its predicate is false.
template <typename OpTy>
static LogicalResult expandToLoop(OpTy op, PatternRewriter &rewriter) {
  if (getBitWidth(op.getType()) >= 32)
    return failure();
  if constexpr (std::is_same_v<OpTy, AtomicRMWOp>)
    if (isBitwise(op.getKind()))
      return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Field field(b, op.getPtr(), op.getType());
  auto attempt = [&](OpBuilder &, Location, ValueRange guess) {
    Value old = field.extract(guess[0]);
    Value others = arith::XOrIOp::create(b, guess[0], field.place(old));
    Value desired =
        arith::OrIOp::create(b, others, field.place(update(b, op, field, old)));
    Value seen = AtomicCASOp::create(b, op.getOrdering(), op.getScope(),
                                     field.getWordPointer(), guess[0], desired,
                                     op.getPredicate());
    Value differs =
        arith::CmpIOp::create(b, arith::CmpIPredicate::ne, seen, guess[0]);
    scf::ConditionOp::create(b, differs, seen);
  };
  auto retry = [&](OpBuilder &, Location, ValueRange seen) {
    scf::YieldOp::create(b, seen);
  };
  auto loop =
      scf::WhileOp::create(b, b.getI32Type(), createI32(b, 0), attempt, retry);
  rewriter.replaceOp(op, field.extract(loop.getResult(0)));
  return success();
}

void simt::populateLegalizeAtomicsPatterns(RewritePatternSet &patterns,
                                           const Chip &chip) {
  patterns.add(widenBitwiseAtomic);
  if (!chip.hasNarrowAtomics)
    patterns.add(expandToLoop<AtomicRMWOp>).add(expandToLoop<AtomicCASOp>);
}
