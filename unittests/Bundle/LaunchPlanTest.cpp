//===- LaunchPlanTest.cpp - Tests of the plan evaluator -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/LaunchPlan.h"

#include "../ErrorMatchers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace kiln;
using Kind = Argument::Kind;

namespace {
struct LaunchPlan : testing::Test {
  /// Plans a call, and describes each launch as "entry grid parameters".
  llvm::Error plan(Dim3 grid, std::optional<Dim3> block = {}) {
    launches.clear();
    return planLaunch(arguments, variants, {grid, block, values},
                      [&](const HardwareLaunch &launch) {
                        launches.push_back(llvm::formatv(
                            "{0} {1:$[x]} {2}", launch.variant->entry,
                            llvm::iterator_range(launch.grid),
                            llvm::toHex(launch.paramBytes)));
                        return llvm::Error::success();
                      });
  }

  std::vector<Argument> arguments = {
      {.name = "x", .dtype = "f32"},
      {.name = "n", .kind = Kind::Scalar, .dtype = "i32"}};
  std::vector<ArgumentValue> values = {{0x1000, 64}, {0xFFFFFFF0}};
  std::vector<Variant> variants = {{.entry = "k", .block = Dim3{32, 1, 1}}};
  std::vector<std::string> launches;
};
using Lines = std::vector<std::string>;
} // namespace

TEST_F(LaunchPlan, TakesTheFirstVariantWhoseGuardHolds) {
  variants.resize(4, variants[0]);
  variants[0].guard = Expr::arg(1) > 0;
  variants[1].guard = Expr(1) / (Expr::arg(1) + 16);
  variants[2].guard = Expr::eq(Expr::arg(1), -16);
  variants[2].entry = "third";
  ASSERT_TRUE(succeeds(plan({1, 2, 3})));
  EXPECT_EQ(launches, Lines{"third 1x2x3 "});
  variants.resize(2);
  EXPECT_TRUE(failsWith(plan({1, 1, 1}), "no variant"));
}

TEST_F(LaunchPlan, AlignsEachParameterToItsSize) {
  const uint64_t lanes[] = {1, 2, 3};
  arguments.push_back({.kind = Kind::Vector, .dtype = "i8", .lanes = 3});
  values.push_back({.lanes = lanes});
  variants[0].params = {Param::argument(1), Param::argument(0),
                        Param::argument(2), Param::i64(Expr::arg(1))};
  ASSERT_TRUE(succeeds(plan({1, 1, 1})));
  EXPECT_EQ(launches, Lines{"k 1x1x1 F0FFFFFF00000000"
                            "0010000000000000"
                            "0102030000000000"
                            "F0FFFFFFFFFFFFFF"});
}

TEST_F(LaunchPlan, RefusesAParameterThatDoesNotFit) {
  variants[0].params = {Param::i32(Expr::arg(0) * Expr::arg(0) * 256)};
  EXPECT_TRUE(failsWith(plan({1, 1, 1}), "is 4294967296"));
  variants[0].params = {Param::i64(Expr::arg(0) / 0)};
  EXPECT_TRUE(failsWith(plan({1, 1, 1}), "divides by zero"));
}

TEST_F(LaunchPlan, DoesNothingForAnEmptyGrid) {
  ASSERT_TRUE(succeeds(plan({5, 0, 5})));
  EXPECT_EQ(launches, Lines{});
  variants[0].grid[2] = Expr::grid(0) / 8;
  ASSERT_TRUE(succeeds(plan({5, 1, 1})));
  EXPECT_EQ(launches, Lines{});
}

TEST_F(LaunchPlan, SplitsAGridThatPassesTheHardwareLimit) {
  variants[0].maxGrid = {maxGridSize, 2, 1 << 30};
  variants[0].params = {Param::i32(Expr::origin(1))};
  EXPECT_TRUE(
      failsWith(plan({1, 3, maxGridSize}), "2147483647 blocks along z"));
  variants[0].params.push_back(Param::i32(Expr::origin(2)));
  ASSERT_TRUE(succeeds(plan({maxGridSize, 3, maxGridSize})));
  EXPECT_EQ(launches, (Lines{"k 2147483647x2x1073741824 0000000000000000",
                             "k 2147483647x1x1073741824 0200000000000000",
                             "k 2147483647x2x1073741823 0000000000000040",
                             "k 2147483647x1x1073741823 0200000000000040"}));
  EXPECT_TRUE(failsWith(plan({maxGridSize + 1, 1, 1}), "passes the limit"));
  variants[0].cooperative = true;
  EXPECT_TRUE(failsWith(plan({1, 3, 1}), "at most 2"));
}

TEST_F(LaunchPlan, NeedsExactlyOneBlockSize) {
  EXPECT_TRUE(succeeds(plan({1, 1, 1}, Dim3{32, 1, 1})));
  EXPECT_TRUE(
      failsWith(plan({1, 1, 1}, Dim3{64, 1, 1}), "compiled for [32, 1, 1]"));
  variants[0].block.reset();
  EXPECT_TRUE(succeeds(plan({1, 1, 1}, Dim3{64, 1, 1})));
  EXPECT_TRUE(failsWith(plan({1, 1, 1}), "must give \"block\""));
}

TEST_F(LaunchPlan, ChecksHints) {
  arguments[0].divisibility = arguments[1].divisibility = 16;
  arguments[0].pointerRange = 32;
  arguments[0].minElements = 16;
  EXPECT_TRUE(succeeds(plan({1, 1, 1})));
  values[1].bits = 0xFFFFFFFD;
  EXPECT_TRUE(failsWith(plan({1, 1, 1}),
                        "argument 1 ('n'): the kernel assumes a multiple of 16 "
                        "(tt.divisibility), but the value is -3"));
  values[0].extent = 63;
  EXPECT_TRUE(
      failsWith(plan({1, 1, 1}), "needs 16 elements, but the buffer has 15"));
  values[0].extent = uint64_t(1) << 31;
  EXPECT_TRUE(failsWith(plan({1, 1, 1}), "tt.pointer_range"));
  values[0].bits += 4;
  EXPECT_TRUE(failsWith(
      plan({1, 1, 1}),
      "argument 0 ('x'): the kernel assumes an address aligned to 16"));
  values.pop_back();
  EXPECT_TRUE(failsWith(plan({1, 1, 1}), "takes 2 arguments, not 1"));
}
