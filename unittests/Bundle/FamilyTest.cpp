//===- FamilyTest.cpp - Tests of choosing a specialization ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/Family.h"

#include "../ErrorMatchers.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <cmath>

using namespace kiln;

static Kernel makeKernel(uint64_t divisibility, int64_t tunedFor) {
  Argument size{.name = "n",
                .kind = Argument::Kind::Scalar,
                .dtype = "i32",
                .divisibility = divisibility};
  return {
      "k", {size}, {{"sm_80"}}, {.tunedFor = {{0, tunedFor}}, .origin = "f"}};
}

static unsigned choose(const Bundle &bundle, int64_t size) {
  Family family = getFamilies(bundle).front();
  CallValue value = CallValue::get(size);
  Family::Choice choice;
  EXPECT_TRUE(succeeds(family.choose(
      llvm::to_vector(llvm::make_pointer_range(family.getMembers())),
      [&](const Family::Member &) { return llvm::ArrayRef(value); }, choice)));
  return choice.member->index;
}

TEST(Family, TakesTheMostHintsAndThenTheNearestTuning) {
  Bundle bundle{{makeKernel(1, 10), makeKernel(1, 1000), makeKernel(16, 4096)}};
  EXPECT_EQ(choose(bundle, 0), 2U);
  EXPECT_EQ(choose(bundle, 99), 0U);
  EXPECT_EQ(choose(bundle, 111), 1U);
  EXPECT_EQ(choose(bundle, 4097), 1U);
}

TEST(Family, CallersGiveOnlyConstantsThatDifferOnOneChip) {
  Bundle bundle{{makeKernel(1, 1), makeKernel(1, 1)}};
  bundle.kernels[0].specialization.constants = {{"A", true}, {"B", 0.5}};
  bundle.kernels[1].specialization.constants = {{"A", int64_t(1)}, {"B", 1.0}};
  auto getNames = [&] {
    return llvm::map_to_vector(getFamilies(bundle).front().getParameters(),
                               std::mem_fn(&Family::Parameter::name));
  };
  EXPECT_EQ(getNames(), (llvm::SmallVector<llvm::StringRef>{"n", "B"}));
  bundle.kernels[1].targets[0].chip = "gfx942";
  EXPECT_EQ(getNames(), (llvm::SmallVector<llvm::StringRef>{"n"}));
}

TEST(Constant, ReadsBackWhatItPrints) {
  for (const Constant::Value &value : std::initializer_list<Constant::Value>{
           {}, true, INT64_MIN, 1.0, 1e-5, 1e22, -HUGE_VAL, "fp16", "1x", ""})
    EXPECT_EQ(Constant::parseValue(Constant::printValue(value)), value)
        << Constant::printValue(value);
}
