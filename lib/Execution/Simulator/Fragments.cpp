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

/// `DPAS.md` in the vISA specification. The first factor and the sums fill
/// their registers row by row, and a lane has one column of the second factor.
/// cl_intel_subgroup_matrix_multiply_accumulate passes the first factor in one
/// number for each row and lane, or for each two rows of tf32.
static MatrixPlace locateInDPAS(const FragmentShape &shape, unsigned lane,
                                unsigned element) {
  if (shape.role != MatrixRole::A)
    return {element, lane};
  unsigned lanes = shape.n, packed = std::max(shape.k / lanes, 1U);
  unsigned position =
      (element / packed * lanes + lane) * packed + element % packed;
  return {position / shape.k, position % shape.k};
}

MatrixPlace exec::locateElement(const Chip &chip, const FragmentShape &shape,
                                unsigned lane, unsigned element) {
  if (chip.vendor == Vendor::NVIDIA)
    return locateInPTX(shape, lane, element);

  // The other back ends exchange the factors, to compute the transpose.
  FragmentShape issued = shape;
  std::swap(issued.m, issued.n);
  if (shape.role != MatrixRole::Sum)
    issued.role = shape.role == MatrixRole::A ? MatrixRole::B : MatrixRole::A;
  MatrixPlace place = locateInDPAS(issued, lane, element);
  return {place.column, place.row};
}
