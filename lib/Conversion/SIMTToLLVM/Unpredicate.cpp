//===- Unpredicate.cpp - Masked loads without branches --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// SPIR-V has no predicated load. Given a branch around one, Intel's compiler
// waits for the value inside the branch, so a thread has one load in flight. On
// AMD's chips such a branch divides the code that LLVM schedules. Instead, a
// lane that is masked off reads a constant of zeros:
//
//   %v = simt.load %p if %inside else %other
//
// becomes
//
//   %address = select %inside, %p, @zeros
//   %loaded = simt.load %address
//   %v = select %inside, %loaded, %other    unless %other is zero
//
//===----------------------------------------------------------------------===//

#include "kiln/Conversion/SIMTToLLVM/Unpredicate.h"

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace kiln;

static bool hasOnlyZeroBits(Value value) {
  if (auto elements = value.getDefiningOp<vector::FromElementsOp>())
    return llvm::all_of(elements.getElements(), hasOnlyZeroBits);
  if (Operation *op = value.getDefiningOp();
      isa_and_present<vector::BitCastOp, vector::ToElementsOp>(op))
    return hasOnlyZeroBits(op->getOperand(0));
  return matchPattern(value, m_Zero()) || matchPattern(value, m_PosZeroFloat());
}

Value kiln::selectOrZeros(ImplicitLocOpBuilder &b, Value predicate,
                          Value pointer) {
  constexpr unsigned widestLoad = 16;
  StringRef name = "__kiln_zeros";
  auto zeros = getOrDefineSymbol<LLVM::GlobalOp>(b, name, [&] {
    Type word = b.getI32Type();
    auto words = RankedTensorType::get(widestLoad / 4, word);
    return LLVM::GlobalOp::create(
        b, LLVM::LLVMArrayType::get(word, words.getNumElements()),
        /*isConstant=*/true, LLVM::Linkage::Internal, name,
        b.getZeroAttr(words), widestLoad, simt::globalSpace);
  });
  return LLVM::SelectOp::create(b, predicate, pointer,
                                LLVM::AddressOfOp::create(b, zeros));
}

static void unpredicate(simt::LoadOp load) {
  Value predicate = load.getPredicate();
  auto pointerType = cast<LLVM::LLVMPointerType>(load.getPtr().getType());
  if (!predicate || pointerType.getAddressSpace() != simt::globalSpace ||
      load.getIsVolatile() || load.getCache() == simt::CacheHint::CV)
    return;
  ImplicitLocOpBuilder b(load.getLoc(), load);
  Value address = selectOrZeros(b, predicate, load.getPtr());
  auto plain = simt::LoadOp::create(b, load.getType(), address);
  plain.setCache(load.getCache());
  Value result = plain;
  if (!hasOnlyZeroBits(load.getOther()))
    result = arith::SelectOp::create(b, predicate, result, load.getOther());
  load.replaceAllUsesWith(result);
  load.erase();
}

void kiln::unpredicateLoads(Operation *scope) { scope->walk(unpredicate); }
