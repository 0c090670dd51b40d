//===- Fragments.h - Which lane holds which element of a matrix -*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This restates the vendors' documents, and shares nothing with the chip table.
// Where no GPU is at hand, running one against the other is what checks both.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_EXECUTION_SIMULATOR_FRAGMENTS_H
#define KILN_LIB_EXECUTION_SIMULATOR_FRAGMENTS_H

#include "kiln/Chip/Chip.h"

namespace kiln::exec {

enum class MatrixRole : uint8_t { A, B, Accumulator };

/// One operand of an m x n x k instruction.
struct FragmentShape {
  MatrixRole role;
  unsigned m, n, k;
  unsigned elementBits;
};

struct MatrixPlace {
  unsigned row, column;
};

/// Where the `element` that `lane` holds lies in its subgroup's matrix.
MatrixPlace locateElement(const Chip &chip, const FragmentShape &shape,
                          unsigned lane, unsigned element);

/// A lane, and an element of its scales.
struct ScalePlace {
  unsigned lane, element;
};

/// Where the scale of the operand's element at `place` is held, if each lane
/// has `length` scales.
ScalePlace locateScale(const Chip &chip, const FragmentShape &shape,
                       unsigned length, MatrixPlace place);

/// Whether the instruction reads only the bits of a tf32 from an f32 operand.
bool takesTF32(const Chip &chip, const FragmentShape &shape);

} // namespace kiln::exec

#endif // KILN_LIB_EXECUTION_SIMULATOR_FRAGMENTS_H
