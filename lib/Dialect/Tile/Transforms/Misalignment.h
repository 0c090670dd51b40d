//===- Misalignment.h - How far a row is from aligned -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_MISALIGNMENT_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_MISALIGNMENT_H

#include "kiln/Analysis/Address/Access.h"
#include "kiln/Chip/Chip.h"
#include "kiln/Dialect/TT/IR/TT.h"

namespace kiln::tile {

/// How many elements, modulo `vectorLength`, the rows of `access` start past an
/// address that suits the chip's widest access. Nothing if that differs between
/// rows or cannot be computed.
std::optional<Polynomial>
getMisalignment(const Access &access, int64_t vectorLength, const Chip &chip);

/// Computes such a misalignment as an i32, as early in `kernel` as possible.
mlir::Value buildMisalignment(const Polynomial &misalignment,
                              int64_t vectorLength, tt::FuncOp kernel);

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_MISALIGNMENT_H
