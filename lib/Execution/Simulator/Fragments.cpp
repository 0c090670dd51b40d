//===- Fragments.cpp - Which lane holds which element of a matrix ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fragments.h"

using namespace kiln;
using namespace kiln::exec;

/// "Matrix Fragments for mma" and "Register Fragments" for wgmma, in the PTX
/// manual.
static MatrixPlace locateInPTX(const FragmentShape &shape, unsigned lane,
                               unsigned element) {
  unsigned group = lane / 4, member = lane % 4;
  if (shape.role == MatrixRole::Sum)
    return {group + element / 2 % 2 * 8,
            element / 4 * 8 + member * 2 + element % 2};
  unsigned packed = std::max(32 / shape.elementBits, 1U);
  unsigned word = element / packed, k = member * packed + element % packed;
  if (shape.role == MatrixRole::A)
    return {group + word % 2 * 8, word / 2 * 4 * packed + k};
  return {word * 4 * packed + k, group};
}

MatrixPlace exec::locateElement(const Chip &chip, const FragmentShape &shape,
                                unsigned lane, unsigned element) {
  return locateInPTX(shape, lane, element);
}
