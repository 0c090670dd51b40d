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

TEST(Chip, UnknownNameListsTheKnownOnes) {
  std::string message = llvm::toString(lookupChip("h100").takeError());
  EXPECT_NE(message.find("unknown target 'h100'"), std::string::npos);
  EXPECT_NE(message.find("sm_90a"), std::string::npos);
}
