//===- Expr.h - Integer expressions of a launch plan ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_BUNDLE_EXPR_H
#define KILN_BUNDLE_EXPR_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <optional>
#include <string>

namespace kiln {

/// An immutable expression over signed 64-bit integers that a launch supplies:
///
///   arg(0) % 16 == 0 && ceildiv(arg(3), 128) <= grid(0)
///
/// `/` rounds down, and `%` takes the sign of the divisor. Comparisons and
/// logic give 0 or 1. Overflow and division by zero make the value undefined,
/// unless the left side of `&&` or `||` has already decided it.
class Expr {
public:
  enum class Op : uint8_t {
    Constant,
    // Inputs.
    Arg,
    Grid,
    Origin,
    Units,
    Shape,
    Stride,
    PadsWithNaN,
    RoundsToTF32,
    // One operand.
    Not,
    // Two operands.
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    Min,
    Max,
    CeilDiv,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    And,
    Or,
  };

  /// A value that the launch supplies.
  struct Input {
    Op op;
    unsigned argument = 0;
    unsigned axis = 0;

    bool operator==(const Input &) const = default;
    bool isDescriptorOption() const {
      return op == Op::PadsWithNaN || op == Op::RoundsToTF32;
    }
  };

  Expr(int64_t constant = 0);

  /// An integer argument's value, or a pointer's or a descriptor's address.
  static Expr arg(unsigned argument);
  /// The number of programs that the caller asks for.
  static Expr grid(unsigned axis);
  /// The first block of the current hardware launch.
  static Expr origin(unsigned axis);
  /// The device's compute units.
  static Expr units();
  /// A descriptor argument's size and stride, in elements.
  static Expr shape(unsigned argument, unsigned axis);
  static Expr stride(unsigned argument, unsigned axis);
  /// A descriptor argument's options, as 0 or 1.
  static Expr padsWithNaN(unsigned argument);
  static Expr roundsToTF32(unsigned argument);

  /// Folds constants and identities such as `1 && a < b` and `a * 1`.
  static Expr binary(Op op, Expr lhs, const Expr &rhs);
  static Expr min(const Expr &a, const Expr &b) {
    return binary(Op::Min, a, b);
  }
  static Expr max(const Expr &a, const Expr &b) {
    return binary(Op::Max, a, b);
  }
  static Expr ceilDiv(const Expr &a, const Expr &b) {
    return binary(Op::CeilDiv, a, b);
  }
  static Expr eq(const Expr &a, const Expr &b) { return binary(Op::Eq, a, b); }
  static Expr ne(const Expr &a, const Expr &b) { return binary(Op::Ne, a, b); }

  friend Expr operator+(const Expr &a, const Expr &b) {
    return binary(Op::Add, a, b);
  }
  friend Expr operator-(const Expr &a, const Expr &b) {
    return binary(Op::Sub, a, b);
  }
  friend Expr operator*(const Expr &a, const Expr &b) {
    return binary(Op::Mul, a, b);
  }
  friend Expr operator/(const Expr &a, const Expr &b) {
    return binary(Op::Div, a, b);
  }
  friend Expr operator%(const Expr &a, const Expr &b) {
    return binary(Op::Mod, a, b);
  }
  friend Expr operator<(const Expr &a, const Expr &b) {
    return binary(Op::Lt, a, b);
  }
  friend Expr operator<=(const Expr &a, const Expr &b) {
    return binary(Op::Le, a, b);
  }
  friend Expr operator>(const Expr &a, const Expr &b) {
    return binary(Op::Gt, a, b);
  }
  friend Expr operator>=(const Expr &a, const Expr &b) {
    return binary(Op::Ge, a, b);
  }
  friend Expr operator&&(const Expr &a, const Expr &b) {
    return binary(Op::And, a, b);
  }
  friend Expr operator||(const Expr &a, const Expr &b) {
    return binary(Op::Or, a, b);
  }
  Expr operator!() const;

  static llvm::Expected<Expr> parse(llvm::StringRef text);
  /// Prints the text that `parse` reads.
  void print(llvm::raw_ostream &os) const;
  std::string str() const;
  /// The same for people, with `names` for the first arguments. An empty name
  /// leaves the number.
  std::string str(llvm::ArrayRef<std::string> names) const;

  /// The value, if the expression is a constant.
  std::optional<int64_t> getConstant() const;
  /// Whether the expression is one input of this kind.
  bool isJust(Op kind) const {
    return nodes.size() == 1 && nodes[0].op == kind;
  }
  /// The inputs that the expression reads, with repeats.
  llvm::SmallVector<Input> getInputs() const;
  bool reads(Input input) const;
  /// The largest constant in the expression, or zero.
  int64_t getLargestConstant() const;
  /// The operands of a chain `a && b && c`.
  llvm::SmallVector<Expr, 0> splitConjunction() const;
  /// The expression with `value` in place of `input`, folded again.
  Expr substitute(Input input, const Expr &value) const;

  /// The value, or nothing if it is undefined.
  std::optional<int64_t>
  evaluate(llvm::function_ref<int64_t(Input)> getInput) const;

private:
  struct Node : Input {
    int64_t constant = 0;
  };
  explicit Expr(Input input);

  /// In postfix order, so that no operation on an expression recurses.
  llvm::SmallVector<Node, 1> nodes;
};

inline llvm::raw_ostream &operator<<(llvm::raw_ostream &os, const Expr &expr) {
  expr.print(os);
  return os;
}

} // namespace kiln

#endif // KILN_BUNDLE_EXPR_H
