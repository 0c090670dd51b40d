//===- LaneMovesTest.cpp - AMD's constant shuffles ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Runs the planned instructions on a model of the hardware, which decodes each
// control as LLVM's AMDGPUModifierSyntax describes it.
//
//===----------------------------------------------------------------------===//

#include "kiln/Conversion/SIMTToROCDL/LaneMoves.h"

#include "llvm/ADT/STLExtras.h"
#include "gtest/gtest.h"

#include <optional>
#include <utility>

using namespace kiln;
using namespace kiln::rocdl;

/// The lane that `lane` reads under a `dpp_ctrl`; none if it is out of range.
static std::optional<int> decodeDPP(const Chip &chip, int control, int lane) {
  int row = lane & ~15, place = lane & 15, number = control & 15;
  auto within = [](int source, int first, int count) -> std::optional<int> {
    if (source < first || source >= first + count)
      return std::nullopt;
    return source;
  };
  bool isRDNA = chip.name.starts_with("gfx1");
  if (control <= 0xFF) // quad_perm
    return (lane & ~3) + (control >> 2 * (lane & 3) & 3);
  if (control >= 0x101 && control <= 0x10F) // row_shl
    return within(lane + number, row, 16);
  if (control >= 0x111 && control <= 0x11F) // row_shr
    return within(lane - number, row, 16);
  if (control >= 0x121 && control <= 0x12F) // row_ror
    return row + (place + 16 - number) % 16;
  if (control == 0x130 && !isRDNA) // wave_shl
    return within(lane + 1, 0, 64);
  if (control == 0x138 && !isRDNA) // wave_shr
    return within(lane - 1, 0, 64);
  if (control == 0x140) // row_mirror
    return row + 15 - place;
  if (control == 0x141) // row_half_mirror
    return (lane & ~7) + 7 - (lane & 7);
  if (control >= 0x160 && control <= 0x16F && isRDNA) // row_xmask
    return row + (place ^ number);
  ADD_FAILURE() << chip.name.str() << " has no dpp_ctrl " << control;
  return std::nullopt;
}

static std::optional<int> decode(const Chip &chip, const LaneMove &move,
                                 int lane) {
  int control = static_cast<int>(move.control);
  if (move.kind == LaneMove::Kind::DPP) {
    if (!(move.banks >> (lane / 4 % 4) & 1))
      return std::nullopt;
    return decodeDPP(chip, control, lane);
  }
  if (move.kind == LaneMove::Kind::Swizzle) {
    EXPECT_LT(move.control, 0x8000U) << "not the bit-mask mode";
    int keep = control & 31, set = control >> 5 & 31, flip = control >> 10;
    return (lane & 32) + (((lane & keep) | set) ^ flip);
  }
  EXPECT_TRUE(chip.name.starts_with("gfx1")) << "no v_permlanex16_b32";
  return ((lane & ~15) ^ 16) +
         static_cast<int>(move.control >> 4 * (lane & 15) & 15);
}

/// The lane whose value `lane` ends up with; none if no move writes it.
static std::optional<int> run(const Chip &chip, const LaneMoves &moves,
                              int lane) {
  std::optional<int> result;
  for (const LaneMove &move : moves)
    if (std::optional<int> source = decode(chip, move, lane))
      result = source;
  return result;
}

static auto getAMDChips() {
  return llvm::make_filter_range(
      getChips(), [](const Chip &chip) { return chip.vendor == Vendor::AMD; });
}

TEST(LaneMoves, EveryXorWithin32LanesHasMovesThatReadThePartner) {
  for (const Chip &chip : getAMDChips())
    for (int mask = 0; mask < 32; ++mask)
      for (int lane = 0; std::cmp_less(lane, chip.subgroupSize); ++lane)
        EXPECT_EQ(run(chip, planXor(chip, mask), lane), lane ^ mask)
            << chip.name.str() << ", mask " << mask;
}

TEST(LaneMoves, NoMoveCrossesTheHalvesOf64Lanes) {
  for (int mask = 32; mask < 64; ++mask)
    EXPECT_TRUE(planXor(*findChip("gfx942"), mask).empty());
}

TEST(LaneMoves, ReductionsWithinARowStayOutOfTheLDSUnit) {
  for (const Chip &chip : getAMDChips())
    for (int mask : {1, 2, 4, 8})
      for (const LaneMove &move : planXor(chip, mask))
        EXPECT_EQ(move.kind, LaneMove::Kind::DPP);
}

TEST(LaneMoves, ShiftsLeaveTheLanesWithNoSource) {
  for (const Chip &chip : getAMDChips()) {
    int lanes = static_cast<int>(chip.subgroupSize);
    for (int distance = 1 - lanes; distance < lanes; ++distance) {
      LaneMoves moves = planShift(chip, distance);
      EXPECT_EQ(!moves.empty(), lanes == 64 && std::abs(distance) == 1);
      for (int lane = 0; lane < lanes && !moves.empty(); ++lane) {
        int source = lane + distance;
        EXPECT_EQ(run(chip, moves, lane).value_or(lane),
                  source >= 0 && source < lanes ? source : lane);
      }
    }
  }
}
