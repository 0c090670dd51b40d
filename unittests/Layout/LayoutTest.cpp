//===- LayoutTest.cpp - Properties of the layout algebra ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Layout/Conversion.h"
#include "kiln/Layout/Distribution.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/bit.h"
#include "gtest/gtest.h"

#include <map>
#include <random>
#include <set>

using namespace kiln;

namespace {

/// Runs each test on a different stream of random layouts.
class RandomLayouts : public testing::TestWithParam<unsigned> {
protected:
  /// Any distribution of the tile over 4 subgroups of 32 lanes.
  Layout next() {
    llvm::SmallVector<IndexBits> bits = eachBit(all);
    bits.resize(std::max<size_t>(bits.size() + random() % 3, 7), 0);
    llvm::shuffle(bits.begin(), bits.end(), random);
    llvm::ArrayRef<IndexBits> dealt = bits;
    return Layout::distributed(dealt.drop_front(7), dealt.take_front(5),
                               dealt.slice(5, 2));
  }

  std::mt19937 random{GetParam()};
  IndexBits all = (1U << (3 + random() % 9)) - 1;
};

} // namespace

INSTANTIATE_TEST_SUITE_P(Seeds, RandomLayouts, testing::Range(0U, 40U));

TEST(IndexBits, FieldsOfAShape) {
  EXPECT_EQ(axisBits({2, 4, 8}, 1), 0b011000U);
  EXPECT_EQ(broadcastBits({2, 1, 8}, {2, 4, 8}), 0b011000U);
  // Row 1, column 5 of 4x8 becomes row 5, column 1 of 8x4.
  EXPECT_EQ(transposeIndex(1 * 8 + 5, {4, 8}, {1, 0}), 5U * 4 + 1);
}

TEST(Distribution, SquareBlockedGivesAThreadAsManyRowsAsColumns) {
  constexpr IndexBits columns = 63, rows = 63 << 6;
  Layout layout = makeSquareBlocked(rows | columns, rows, columns, {32, 2});
  EXPECT_TRUE(layout.distributes(64 * 64));
  EXPECT_EQ(llvm::popcount(layout.span(Level::Register) & rows), 3);
  EXPECT_EQ(llvm::popcount(layout.span(Level::Register) & columns), 3);
}

TEST(Distribution, BlockedGivesUpVectorsBeforeThreads) {
  EXPECT_EQ(makeBlocked(eachBit(31), 1, {4, 2}),
            Layout::distributed({1, 16}, {2, 4}, {8}));
  EXPECT_EQ(makeBlocked(eachBit(3), 2, {4, 2}),
            Layout::distributed({}, {1, 2}, {0}));
}

TEST_P(RandomLayouts, LocateInvertsApply) {
  Layout layout = next();
  ASSERT_TRUE(layout.distributes(all + 1));
  for (IndexBits index = 0; index <= all; ++index)
    ASSERT_EQ(layout.apply(layout.locate(index).value_or(Place())), index);
  EXPECT_FALSE(layout.locate(all + 1));
}

TEST_P(RandomLayouts, RemoveUndoesInsert) {
  Layout layout = next();
  IndexBits inserted = 0b11U << random() % 4;
  for (auto *insert :
       {insertBits, insertBitsWithinSubgroup, insertRegisterBits}) {
    Layout larger = insert(layout, inserted);
    EXPECT_TRUE(larger.distributes((all + 1) << 2));
    EXPECT_EQ(removeBits(larger, inserted), layout);
  }
}

TEST_P(RandomLayouts, MoveToRegisters) {
  IndexBits bits = random() & all;
  Layout moved = moveToRegisters(next(), bits);
  EXPECT_TRUE(moved.distributes(all + 1));
  EXPECT_EQ(moved.span(Level::Register) & bits, bits);
}

TEST_P(RandomLayouts, ConversionToItselfIsFree) {
  Layout layout = next();
  EXPECT_EQ(planConversion(layout, layout).route, Route::Registers);
  EXPECT_EQ(planConversion(layout, layout).cost, 0U);
}

TEST_P(RandomLayouts, ExchangeFitsAndHasNoBankConflicts) {
  constexpr unsigned elementBytes = 4, rowBytes = 128, bufferBytes = 2048;
  Layout source = next(), result = next();
  Exchange exchange =
      planExchange(source, result, elementBytes, {32, 16, bufferBytes});
  unsigned offsets = exchange.buffer.size(Level::Offset);
  EXPECT_LE(offsets * elementBytes, bufferBytes);
  EXPECT_EQ(offsets << llvm::popcount(exchange.roundBits), all + 1);

  unsigned accessBytes = elementBytes << llvm::popcount(exchange.vectorBits);
  for (const Layout &side : {source, result}) {
    std::map<unsigned, std::set<unsigned>> addressesByBank;
    for (unsigned lane = 0; lane < rowBytes / accessBytes; ++lane) {
      std::optional<Place> place = exchange.buffer.locate(
          side.apply(Level::Lane, lane) & ~exchange.roundBits);
      ASSERT_TRUE(place);
      unsigned address = place.value_or(Place())[Level::Offset] * elementBytes;
      addressesByBank[address % rowBytes].insert(address);
    }
    for (const auto &[bank, addresses] : addressesByBank)
      EXPECT_EQ(addresses.size(), 1U) << "bank " << bank;
  }
}
