//===- ExprTest.cpp - Tests of launch expressions -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/Expr.h"

#include "../ErrorMatchers.h"

using namespace kiln;

/// With arg(i) = i.
static std::optional<int64_t> evaluate(llvm::StringRef text) {
  return valueOf(Expr::parse(text)).evaluate([](Expr::Input input) {
    return input.argument;
  });
}

TEST(Expr, PrintsWhatItParses) {
  for (const char *text :
       {"arg(0) % 16 == 0 && ceildiv(arg(3), 128) <= grid(0)",
        "arg(0) - (arg(1) - arg(2)) * -3", "!(arg(0) < 1 || origin(2) != 0)",
        "!pads_with_nan(0) && !rounds_to_tf32(2)",
        "min(shape(1, 0), max(stride(1, 2), 7)) / 2 >= !arg(0)",
        "-9223372036854775808"})
    EXPECT_EQ(valueOf(Expr::parse(text)).str(), text);
}

TEST(Expr, FollowsThePrecedenceOfC) {
  EXPECT_EQ(evaluate("arg(2) + arg(3) * arg(4)"), 14);
  EXPECT_EQ(evaluate("arg(9)-arg(3)-2"), 4);
  EXPECT_EQ(evaluate("arg(1) || arg(1) && arg(0)"), 1);
  EXPECT_EQ(evaluate("arg(1) == arg(2) > arg(0)"), 1);
}

TEST(Expr, DividesDownwards) {
  EXPECT_EQ(evaluate("-7 / arg(2)"), -4);
  EXPECT_EQ(evaluate("-7 % arg(2)"), 1);
  EXPECT_EQ(evaluate("arg(7) % -2"), -1);
  EXPECT_EQ(evaluate("ceildiv(-7, arg(2))"), -3);
  EXPECT_EQ(evaluate("ceildiv(9223372036854775807, arg(2))"), int64_t(1) << 62);
}

TEST(Expr, IsUndefinedWhereCWouldTrap) {
  for (const char *text :
       {"1 / 0", "1 % arg(0)", "ceildiv(1, 0)", "9223372036854775807 + arg(1)",
        "4294967296 * 4294967296", "-9223372036854775808 / -1",
        "-9223372036854775808 % -1", "!(1 / 0)", "1 / 0 || 1"})
    EXPECT_EQ(evaluate(text), std::nullopt) << text;
  EXPECT_EQ(evaluate("arg(0) && 1 / arg(0)"), 0);
  EXPECT_EQ(evaluate("!arg(0) || 1 / arg(0)"), 1);
}

TEST(Expr, FoldsOnlyTrueIdentities) {
  Expr x = Expr::arg(0);
  EXPECT_EQ((Expr(1) && x * 1 + 0 < Expr(2) * 3).str(), "arg(0) < 6");
  EXPECT_EQ((Expr(1) && x).str(), "1 && arg(0)");
  EXPECT_EQ((Expr(0) - x).str(), "0 - arg(0)");
}

TEST(Expr, LimitsNestingButNotLength) {
  EXPECT_TRUE(failsWith(Expr::parse(std::string(100000, '(')), "limit of 256"));
  EXPECT_TRUE(failsWith(Expr::parse(std::string(100000, '!')), "limit of 256"));
  std::string sum = "0";
  for (int i = 0; i < 100000; ++i)
    sum += "+arg(1)";
  EXPECT_EQ(evaluate(sum), 100000);
}

TEST(Expr, KeepsEachConditionOnce) {
  std::string distinct = "arg(0) != 0";
  for (int i = 1; i < 50000; ++i)
    distinct += " && arg(0) != " + std::to_string(i);
  Expr guard = valueOf(Expr::parse(distinct + " && " + distinct));
  EXPECT_TRUE((guard && guard).str() == distinct);
  // A number is not yet a condition.
  EXPECT_EQ(evaluate("arg(5) && arg(5)"), 1);
  EXPECT_EQ(evaluate("arg(5) && arg(5) && arg(5) && arg(5)"), 1);
}

TEST(Expr, GivesTheColumnOfAnError) {
  EXPECT_TRUE(failsWith(Expr::parse("min(1 2)"), "expected ',' at column 7"));
  EXPECT_TRUE(
      failsWith(Expr::parse("1 = 2"), "expected an operator at column 3"));
  EXPECT_TRUE(failsWith(Expr::parse("arg(-1)"), "expected an index"));
  EXPECT_TRUE(failsWith(Expr::parse("9223372036854775808"), "64-bit number"));
}
