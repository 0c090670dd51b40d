//===- ExprSyntax.cpp - Parsing and printing expressions ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ExprSyntax.h"

#include "kiln/Bundle/Errors.h"
#include "llvm/ADT/StringExtras.h"

using namespace kiln;
using namespace llvm;
using Op = Expr::Op;

namespace {
struct Spelling {
  Op op;
  StringLiteral text;
  /// Zero for what is written as a call.
  unsigned precedence = 0;
};
} // namespace

/// A spelling comes before any that is a prefix of it.
static constexpr Spelling spellings[] = {
    {Op::Or, "||", 1},
    {Op::And, "&&", 2},
    {Op::Eq, "==", 3},
    {Op::Ne, "!=", 3},
    {Op::Le, "<=", 4},
    {Op::Ge, ">=", 4},
    {Op::Lt, "<", 4},
    {Op::Gt, ">", 4},
    {Op::Add, "+", 5},
    {Op::Sub, "-", 5},
    {Op::Mul, "*", 6},
    {Op::Div, "/", 6},
    {Op::Mod, "%", 6},
    {Op::Min, "min"},
    {Op::Max, "max"},
    {Op::CeilDiv, "ceildiv"},
    {Op::CeilDiv, "cdiv"},
    {Op::Arg, "arg"},
    {Op::Grid, "grid"},
    {Op::Origin, "origin"},
    {Op::Shape, "shape"},
    {Op::Stride, "stride"},
    {Op::Units, "units"},
    {Op::PadsWithNaN, "pads_with_nan"},
    {Op::RoundsToTF32, "rounds_to_tf32"},
};
static constexpr unsigned atomPrecedence = 7;
static constexpr unsigned maxNesting = 256;

/// Joins by halves, since each `&&` looks through both sides for repeats.
static Expr conjoin(ArrayRef<Expr> conditions) {
  size_t half = conditions.size() / 2;
  return half ? conjoin(conditions.take_front(half)) &&
                    conjoin(conditions.drop_front(half))
              : conditions.front();
}

namespace {
/// After the first error it consumes nothing more, so every rule returns soon.
class Parser {
public:
  /// With `lookup`, the text may have names, and commas between expressions.
  Parser(StringRef text, NameLookup lookup)
      : text(text), rest(text), lookup(lookup) {}

  Expected<SmallVector<Expr, 0>> parse() {
    SmallVector<Expr, 0> results;
    do
      results.push_back(parseInfix(1));
    while (lookup && consume(","));
    if (!rest.ltrim().empty())
      fail("expected an operator");
    if (!error.empty())
      return createStringError(error);
    return results;
  }

private:
  void fail(const Twine &cause) {
    if (error.empty())
      error =
          formatv("{0} at column {1}", cause, text.size() - rest.size() + 1);
    rest = "";
  }

  bool consume(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  void expect(StringRef token) {
    if (!consume(token))
      fail("expected '" + token + "'");
  }

  template <typename T>
  T parseNumber(StringRef what) {
    T value = 0;
    rest = rest.ltrim();
    if (rest.consumeInteger(10, value))
      fail("expected " + what);
    return value;
  }

  /// Consumes an operator or function whose precedence is in the range.
  const Spelling *consumeSpelling(unsigned lowest, unsigned highest) {
    for (const Spelling &spelling : spellings)
      if (spelling.precedence >= lowest && spelling.precedence <= highest &&
          consume(spelling.text))
        return &spelling;
    return nullptr;
  }

  /// Consumes a name, unless it is that of a function in a call.
  std::optional<Expr> parseName() {
    rest = rest.ltrim();
    StringRef name = rest.take_while(
        [](char c) { return isAlnum(c) || c == '_' || !isASCII(c); });
    StringRef after = rest.drop_front(name.size());
    if (!lookup || name.empty() || isDigit(name[0]) ||
        after.ltrim().starts_with("("))
      return std::nullopt;
    Expr value;
    if (Error unknown = lookup(name).moveInto(value))
      error = toString(std::move(unknown));
    rest = error.empty() ? after : "";
    return value;
  }

  Expr parseInfix(unsigned lowest) {
    Expr lhs = parseAtom();
    while (const Spelling *infix = consumeSpelling(lowest, atomPrecedence)) {
      // Python's `//` rounds down too.
      if (infix->op == Op::Div)
        rest.consume_front("/");
      SmallVector<Expr, 1> rhs = {parseInfix(infix->precedence + 1)};
      while (infix->op == Op::And && consume(infix->text))
        rhs.push_back(parseInfix(infix->precedence + 1));
      lhs = Expr::binary(infix->op, std::move(lhs), conjoin(rhs));
    }
    return lhs;
  }

  Expr parseAtom() {
    if (++nesting > maxNesting)
      fail("nesting passes the limit of " + Twine(maxNesting));
    Expr result;
    if (consume("!")) {
      result = !parseAtom();
    } else if (consume("(")) {
      result = parseInfix(1);
      expect(")");
    } else if (std::optional<Expr> named = parseName()) {
      result = *named;
    } else if (const Spelling *function = consumeSpelling(0, 0)) {
      expect("(");
      result = parseOperands(function->op);
      expect(")");
    } else {
      result = parseNumber<int64_t>("a 64-bit number, a function or '('");
    }
    --nesting;
    return result;
  }

  Expr parseOperands(Op op) {
    if (op == Op::Units)
      return Expr::units();
    if (op == Op::Min || op == Op::Max || op == Op::CeilDiv) {
      Expr lhs = parseInfix(1);
      expect(",");
      return Expr::binary(op, std::move(lhs), parseInfix(1));
    }
    auto index = parseNumber<unsigned>("an index");
    if (op == Op::Arg)
      return Expr::arg(index);
    if (op == Op::PadsWithNaN)
      return Expr::padsWithNaN(index);
    if (op == Op::RoundsToTF32)
      return Expr::roundsToTF32(index);
    if (op == Op::Grid || op == Op::Origin)
      return op == Op::Grid ? Expr::grid(index) : Expr::origin(index);
    expect(",");
    auto axis = parseNumber<unsigned>("an axis");
    return op == Op::Shape ? Expr::shape(index, axis)
                           : Expr::stride(index, axis);
  }

  StringRef text, rest;
  NameLookup lookup;
  std::string error;
  unsigned nesting = 0;
};

/// The text of a subexpression, and how tightly it binds.
struct Printed {
  std::string text;
  unsigned precedence = atomPrecedence;

  std::string takeAsOperand(unsigned needed) {
    return precedence < needed ? "(" + text + ")" : std::move(text);
  }
};
} // namespace

Expected<Expr> Expr::parse(StringRef text) {
  Expected<SmallVector<Expr, 0>> results = parseExprs(text, nullptr);
  if (!results)
    return results.takeError();
  return std::move(results->front());
}

Expected<SmallVector<Expr, 0>> kiln::parseExprs(StringRef text,
                                                NameLookup lookup) {
  return Parser(text, lookup).parse();
}

static void printOperator(const Expr::Input &node, ArrayRef<std::string> names,
                          SmallVectorImpl<Printed> &stack) {
  auto [op, text, precedence] =
      *find_if(spellings, [&](const Spelling &s) { return s.op == node.op; });
  bool isNamed = node.argument < names.size() && !names[node.argument].empty();
  std::string argument =
      isNamed ? names[node.argument] : std::to_string(node.argument);
  if (op == Op::Arg && isNamed) {
    stack.push_back({argument});
    return;
  }
  if (op == Op::Arg || node.isDescriptorOption()) {
    stack.push_back({formatv("{0}({1})", text, argument)});
    return;
  }
  if (op == Op::Grid || op == Op::Origin) {
    stack.push_back({formatv("{0}({1})", text, node.axis)});
    return;
  }
  if (op == Op::Units) {
    stack.push_back({formatv("{0}()", text)});
    return;
  }
  if (op == Op::Shape || op == Op::Stride) {
    stack.push_back({formatv("{0}({1}, {2})", text, argument, node.axis)});
    return;
  }
  Printed rhs = stack.pop_back_val();
  Printed &lhs = stack.back();
  if (precedence == 0)
    lhs = {formatv("{0}({1}, {2})", text, lhs.text, rhs.text)};
  else
    lhs = {lhs.takeAsOperand(precedence) + " " + text.str() + " " +
               rhs.takeAsOperand(precedence + 1),
           precedence};
}

std::string Expr::str() const { return str({}); }

std::string Expr::str(ArrayRef<std::string> names) const {
  SmallVector<Printed> stack;
  for (const Node &node : nodes) {
    if (node.op == Op::Constant)
      stack.push_back({std::to_string(node.constant)});
    else if (node.op == Op::Not)
      stack.back() = {"!" + stack.back().takeAsOperand(atomPrecedence)};
    else
      printOperator(node, names, stack);
  }
  return std::move(stack.back().text);
}

void Expr::print(raw_ostream &os) const { os << str(); }
