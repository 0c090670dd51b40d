//===- LaneMoves.h - Instructions for constant shuffles ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A subgroup has rows of 16 lanes, and a row has four banks of four. The
// encodings are those of `DppCtrl` and `Swizzle` in LLVM's `SIDefines.h`.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_CONVERSION_SIMTTOROCDL_LANEMOVES_H
#define KILN_CONVERSION_SIMTTOROCDL_LANEMOVES_H

#include "kiln/Chip/Chip.h"
#include "llvm/ADT/SmallVector.h"

namespace kiln::rocdl {

/// One instruction, in which lanes read a register of other lanes.
struct LaneMove {
  enum class Kind : uint8_t {
    /// `v_mov_b32` with the `dpp_ctrl` in `control`. LLVM can often merge it
    /// into the instruction that uses the result.
    DPP,
    /// `ds_swizzle_b32`, with `control` as its offset.
    Swizzle,
    /// `v_permlanex16_b32`: lane i of a row reads the lane of the other row
    /// that nibble i of `control` names.
    OtherRow,
  };
  static constexpr unsigned allBanks = 0xF;

  Kind kind;
  uint64_t control;
  /// Lanes of the other banks keep what they had. For DPP only.
  unsigned banks = allBanks;
};

/// Instructions that all read the shuffled value and write one result, which
/// starts as the lane's own value. None passes data through a third lane, which
/// might be inactive. Empty if only `ds_bpermute_b32` will do.
using LaneMoves = llvm::SmallVector<LaneMove, 2>;

/// Lane i reads lane `i ^ mask`.
LaneMoves planXor(const Chip &chip, uint64_t mask);

/// Lane i reads lane `i + distance`, or itself if there is no such lane.
LaneMoves planShift(const Chip &chip, int64_t distance);

} // namespace kiln::rocdl

#endif // KILN_CONVERSION_SIMTTOROCDL_LANEMOVES_H
