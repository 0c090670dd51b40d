//===- LaneMoves.cpp - Instructions for constant shuffles -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Conversion/SIMTToROCDL/LaneMoves.h"

using namespace kiln;
using namespace kiln::rocdl;
using enum LaneMove::Kind;

static constexpr uint64_t rowLanes = 16;

// Values of `dpp_ctrl`. The first four take a number in their last nibble. To
// shift left is to read a higher lane.
static constexpr uint64_t rowShiftLeft = 0x100;
static constexpr uint64_t rowShiftRight = 0x110;
static constexpr uint64_t rowRotateRight = 0x120;
static constexpr uint64_t rowXorMask = 0x160;
static constexpr uint64_t waveShiftLeft = 0x130;
static constexpr uint64_t waveShiftRight = 0x138;
static constexpr uint64_t rowMirror = 0x140;
static constexpr uint64_t rowHalfMirror = 0x141;

/// From gfx10 on, `row_xmask` and `v_permlanex16_b32` replace the shifts of a
/// whole wave.
static bool hasRowXor(const Chip &chip) { return chip.generation >= 1000; }

/// The table of `i ^ mask` for every i of `bits` bits, with that for 0 lowest.
static uint64_t tabulateXor(unsigned bits, uint64_t mask) {
  uint64_t table = 0;
  for (uint64_t i = 0; i < uint64_t{1} << bits; ++i)
    table |= (i ^ mask) << (i * bits);
  return table;
}

LaneMoves rocdl::planXor(const Chip &chip, uint64_t mask) {
  if (mask >= 2 * rowLanes)
    return {};
  if (hasRowXor(chip))
    return {mask < rowLanes
                ? LaneMove{DPP, rowXorMask | mask}
                : LaneMove{OtherRow, tabulateXor(4, mask - rowLanes)}};

  switch (mask) {
  case 0:
  case 1:
  case 2:
  case 3: // quad_perm
    return {{DPP, tabulateXor(2, mask)}};
  case 4:
    return {{DPP, rowShiftLeft | 4, 0b0101}, {DPP, rowShiftRight | 4, 0b1010}};
  case 7:
    return {{DPP, rowHalfMirror}};
  case 8:
    return {{DPP, rowRotateRight | 8}};
  case 15:
    return {{DPP, rowMirror}};
  default: // Five bits each to and, to or and to xor into the lane's number.
    return {{Swizzle, 0x1F | mask << 10}};
  }
}

LaneMoves rocdl::planShift(const Chip &chip, int64_t distance) {
  if (hasRowXor(chip) || (distance != 1 && distance != -1))
    return {};
  return {{DPP, distance > 0 ? waveShiftLeft : waveShiftRight}};
}
