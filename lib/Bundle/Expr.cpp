//===- Expr.cpp - Building and evaluating expressions ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/Expr.h"

#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/MathExtras.h"

#include <set>

using namespace kiln;
using namespace llvm;
using Op = Expr::Op;
using Value = std::optional<int64_t>;

static bool isInput(Op op) { return op >= Op::Arg && op < Op::Not; }
static bool givesBoolean(Op op) { return op == Op::Not || op >= Op::Eq; }

static Value divide(Op op, int64_t a, int64_t b) {
  if (b == 0 || divideSignedWouldOverflow(a, b))
    return std::nullopt;
  if (op == Op::CeilDiv)
    return divideCeilSigned(a, b);
  if (op == Op::Div)
    return divideFloorSigned(a, b);
  int64_t rest = a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static Value apply(Op op, Value lhs, Value rhs) {
  if (!lhs)
    return std::nullopt;
  int64_t a = *lhs;
  if ((op == Op::And && a == 0) || (op == Op::Or && a != 0))
    return a != 0;
  if (!rhs)
    return std::nullopt;
  int64_t b = *rhs;
  switch (op) {
  case Op::Add:
    return checkedAdd(a, b);
  case Op::Sub:
    return checkedSub(a, b);
  case Op::Mul:
    return checkedMul(a, b);
  case Op::Div:
  case Op::Mod:
  case Op::CeilDiv:
    return divide(op, a, b);
  case Op::Min:
    return std::min(a, b);
  case Op::Max:
    return std::max(a, b);
  case Op::Eq:
    return a == b;
  case Op::Ne:
    return a != b;
  case Op::Lt:
    return a < b;
  case Op::Le:
    return a <= b;
  case Op::Gt:
    return a > b;
  case Op::Ge:
    return a >= b;
  case Op::And:
  case Op::Or:
    return b != 0;
  default:
    llvm_unreachable("not a binary operator");
  }
}

Expr::Expr(int64_t constant) : nodes{Node{{Op::Constant}, constant}} {}
Expr::Expr(Input input) : nodes{Node{input}} {}

Expr Expr::arg(unsigned argument) { return Expr(Input{Op::Arg, argument}); }
Expr Expr::grid(unsigned axis) { return Expr(Input{Op::Grid, 0, axis}); }
Expr Expr::origin(unsigned axis) { return Expr(Input{Op::Origin, 0, axis}); }

Expr Expr::units() { return Expr(Input{Op::Units}); }

Expr Expr::shape(unsigned argument, unsigned axis) {
  return Expr(Input{Op::Shape, argument, axis});
}

Expr Expr::stride(unsigned argument, unsigned axis) {
  return Expr(Input{Op::Stride, argument, axis});
}

Expr Expr::padsWithNaN(unsigned argument) {
  return Expr(Input{Op::PadsWithNaN, argument});
}

Expr Expr::roundsToTF32(unsigned argument) {
  return Expr(Input{Op::RoundsToTF32, argument});
}

/// What a chain `a && b && c` in postfix order is made of.
template <typename Node>
static SmallVector<ArrayRef<Node>> getConjuncts(ArrayRef<Node> nodes) {
  SmallVector<ArrayRef<Node>> conjuncts;
  while (nodes.back().op == Op::And) {
    nodes = nodes.drop_back();
    size_t start = nodes.size();
    for (int missing = 1; missing > 0;) {
      Op op = nodes[--start].op;
      missing += op > Op::Not ? 1 : op == Op::Not ? 0 : -1;
    }
    conjuncts.push_back(nodes.drop_front(start));
    nodes = nodes.take_front(start);
  }
  conjuncts.push_back(nodes);
  std::ranges::reverse(conjuncts);
  return conjuncts;
}

SmallVector<Expr, 0> Expr::splitConjunction() const {
  SmallVector<Expr, 0> conditions;
  for (ArrayRef<Node> conjunct : getConjuncts<Node>(nodes))
    conditions.emplace_back().nodes.assign(conjunct);
  return conditions;
}

int64_t Expr::getLargestConstant() const {
  return std::max<int64_t>(
      std::ranges::max(nodes, {}, &Node::constant).constant, 0);
}

Expr Expr::binary(Op op, Expr lhs, const Expr &rhs) {
  Value a = lhs.getConstant(), b = rhs.getConstant();
  if (Value folded = apply(op, a, b))
    return *folded;

  auto leavesUnchanged = [&](Value constant, const Expr &other) {
    if (op == Op::And || op == Op::Or)
      return constant == (op == Op::And) && givesBoolean(other.nodes.back().op);
    return (op == Op::Add && constant == 0) || (op == Op::Mul && constant == 1);
  };
  if (leavesUnchanged(a, rhs))
    return rhs;
  if (leavesUnchanged(b, lhs) || (op == Op::Sub && b == 0) ||
      ((op == Op::Div || op == Op::CeilDiv) && b == 1))
    return lhs;

  auto append = [&](ArrayRef<Node> operand) {
    lhs.nodes.append(operand.begin(), operand.end());
    lhs.nodes.push_back({{op}});
  };
  if (op != Op::And) {
    append(rhs.nodes);
    return lhs;
  }
  // Every launch evaluates its guards, so each condition stands once.
  auto precedes = [](ArrayRef<Node> x, ArrayRef<Node> y) {
    auto key = [](const Node &node) {
      return std::tuple(node.op, node.argument, node.axis, node.constant);
    };
    return std::ranges::lexicographical_compare(x, y, {}, key, key);
  };
  SmallVector<ArrayRef<Node>> conditions = getConjuncts<Node>(rhs.nodes);
  std::set missing(conditions.begin(), conditions.end(), precedes);
  if (givesBoolean(lhs.nodes.back().op))
    for (ArrayRef<Node> known : getConjuncts<Node>(lhs.nodes))
      missing.erase(known);
  for (ArrayRef<Node> condition : conditions)
    if (missing.erase(condition))
      append(condition);
  return lhs;
}

Expr Expr::operator!() const {
  if (Value constant = getConstant())
    return *constant == 0;
  Expr result = *this;
  result.nodes.push_back({{Op::Not}});
  return result;
}

Value Expr::getConstant() const {
  if (nodes.back().op != Op::Constant)
    return std::nullopt;
  return nodes.back().constant;
}

SmallVector<Expr::Input> Expr::getInputs() const {
  SmallVector<Input> inputs;
  for (const Input &node : nodes)
    if (isInput(node.op))
      inputs.push_back(node);
  return inputs;
}

bool Expr::reads(Input input) const { return is_contained(nodes, input); }

Expr Expr::substitute(Input input, const Expr &value) const {
  SmallVector<Expr> stack;
  for (const Node &node : nodes) {
    if (node.op == Op::Constant) {
      stack.push_back(node.constant);
    } else if (isInput(node.op)) {
      stack.push_back(node == input ? value : Expr(node));
    } else if (node.op == Op::Not) {
      stack.back() = !stack.back();
    } else {
      Expr rhs = stack.pop_back_val();
      stack.back() = binary(node.op, std::move(stack.back()), rhs);
    }
  }
  return stack.back();
}

Value Expr::evaluate(function_ref<int64_t(Input)> getInput) const {
  // Most of what a launch evaluates is a lone constant or input.
  if (nodes.size() == 1)
    return nodes[0].op == Op::Constant ? nodes[0].constant : getInput(nodes[0]);
  SmallVector<Value, 16> stack;
  for (const Node &node : nodes) {
    if (node.op == Op::Constant) {
      stack.push_back(node.constant);
    } else if (isInput(node.op)) {
      stack.push_back(getInput(node));
    } else if (node.op == Op::Not) {
      stack.back() = apply(Op::Eq, stack.back(), 0);
    } else {
      Value rhs = stack.pop_back_val();
      stack.back() = apply(node.op, stack.back(), rhs);
    }
  }
  return stack.back();
}
