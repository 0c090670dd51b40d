//===- Real.h - Formulas that build their own IR ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_CONVERSION_SIMTTOSPIRV_REAL_H
#define KILN_LIB_CONVERSION_SIMTTOSPIRV_REAL_H

#include "Patterns.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

#include <limits>

namespace kiln::spirv {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// An f32 or f64 value whose operators create ops, which are never fused. C++
/// leaves the order of operands open, and so that of their ops, but one build
/// of Kiln always chooses the same.
class Real {
public:
  Real(mlir::ImplicitLocOpBuilder &b, mlir::Value value)
      : b(&b), value(value) {}

  /// The other operand of an operator: a Real, or a constant.
  struct Operand {
    Operand(Real real) : value(real.value) {}
    Operand(double number) : number(number) {}
    mlir::Value value;
    double number = 0;
  };

  mlir::Value getValue() const { return value; }
  bool isF32() const { return value.getType().isF32(); }

  /// `operand` in this value's type.
  Real like(Operand operand) const {
    if (operand.value)
      return {*b, operand.value};
    return create<mlir::LLVM::ConstantOp>(
        b->getFloatAttr(value.getType(), operand.number));
  }

  /// OpenCL's function `name` of this value and the `others`.
  template <typename... Operands>
  Real call(llvm::StringRef name, Operands... others) const {
    return {*b, callBuiltin(*b, name, value.getType(),
                            {value, like(others).value...})};
  }

  /// This value where `condition` holds, else `other`.
  Real where(mlir::Value condition, Operand other) const {
    return create<mlir::LLVM::SelectOp>(condition, value, like(other).value);
  }

  Real operator-() const { return create<mlir::LLVM::FNegOp>(value); }
  Real operator+(Operand rhs) const { return apply<mlir::LLVM::FAddOp>(rhs); }
  Real operator-(Operand rhs) const { return apply<mlir::LLVM::FSubOp>(rhs); }
  Real operator*(Operand rhs) const { return apply<mlir::LLVM::FMulOp>(rhs); }
  Real operator/(Operand rhs) const { return apply<mlir::LLVM::FDivOp>(rhs); }
  Real inverse() const { return like(1) / *this; }

  mlir::Value compare(mlir::LLVM::FCmpPredicate predicate, Operand rhs) const {
    return mlir::LLVM::FCmpOp::create(*b, predicate, value, like(rhs).value);
  }
  mlir::Value isBelow(Operand rhs) const {
    return compare(mlir::LLVM::FCmpPredicate::olt, rhs);
  }
  mlir::Value equals(Operand rhs) const {
    return compare(mlir::LLVM::FCmpPredicate::oeq, rhs);
  }

private:
  template <typename OpTy, typename... Args>
  Real create(Args... args) const {
    return {*b, OpTy::create(*b, args...)};
  }
  template <typename OpTy>
  Real apply(Operand rhs) const {
    return create<OpTy>(value, like(rhs).value);
  }

  mlir::ImplicitLocOpBuilder *b;
  mlir::Value value;
};

using SpecialFunction = Real (*)(Real);

/// The formula for a statistical or Bessel function, by its name for f64; null
/// if there is none.
SpecialFunction findSpecialFunction(llvm::StringRef name);

} // namespace kiln::spirv

#endif // KILN_LIB_CONVERSION_SIMTTOSPIRV_REAL_H
