//===- ChipTest.cpp - Tests of the chip table -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Chip/Chip.h"

#include "llvm/Support/MathExtras.h"
#include "gtest/gtest.h"

using namespace kiln;

TEST(Chip, RowsAreConsistent) {
  for (const Chip &chip : getChips()) {
    SCOPED_TRACE(chip.name.str());
    EXPECT_EQ(&llvm::cantFail(lookupChip(chip.name)), &chip);
    EXPECT_TRUE(llvm::isPowerOf2_32(chip.subgroupSize));
    EXPECT_TRUE(llvm::isPowerOf2_32(chip.sharedBanks));
    EXPECT_LE(chip.maxBlockThreads, chip.maxThreadsPerCU);
    EXPECT_LE(chip.maxSharedBytesPerBlock + chip.reservedSharedBytes,
              chip.sharedBytesPerCU);
    EXPECT_EQ(chip.maxSharedBytesPerBlock % chip.sharedBytesStep, 0U);
  }
}

TEST(Chip, GenericTargetsAskNoMoreThanTheirProcessorsHave) {
  unsigned members = 0;
  for (const Chip &chip : getChips()) {
    const Chip *generic = findGenericChip(chip.name);
    if (!generic)
      continue;
    SCOPED_TRACE(chip.name.str());
    ++members;
    EXPECT_EQ(generic->subgroupSize, chip.subgroupSize);
    EXPECT_LE(generic->registersPerCU, chip.registersPerCU);
    EXPECT_LE(generic->maxSharedBytesPerBlock, chip.maxSharedBytesPerBlock);
    EXPECT_TRUE(generic->float8 == Float8Formats::None ||
                generic->float8 == chip.float8);
  }
  EXPECT_GT(members, 0U);
  EXPECT_EQ(findGenericChip("gfx90a"), nullptr);
}

TEST(Chip, UnknownNameListsTheKnownOnes) {
  std::string message = llvm::toString(lookupChip("h100").takeError());
  EXPECT_NE(message.find("unknown target 'h100'"), std::string::npos);
  EXPECT_NE(message.find("sm_90a"), std::string::npos);
}
