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
  if (shape.role == MatrixRole::Accumulator)
    return {group + element / 2 % 2 * 8,
            element / 4 * 8 + member * 2 + element % 2};
  unsigned packed = std::max(32 / shape.elementBits, 1U);
  unsigned word = element / packed, k = member * packed + element % packed;
  if (shape.role == MatrixRole::A)
    return {group + word % 2 * 8, word / 2 * 4 * packed + k};
  return {word * 4 * packed + k, group};
}

/// `DPAS.md` in the vISA specification. The first operand and the accumulator
/// fill their registers row by row, and a lane has one column of the second
/// operand. cl_intel_subgroup_matrix_multiply_accumulate passes the first
/// operand in one number for each row and lane, or for each two rows of tf32.
static MatrixPlace locateInDPAS(const FragmentShape &shape, unsigned lane,
                                unsigned element) {
  if (shape.role != MatrixRole::A)
    return {element, lane};
  unsigned lanes = shape.n, packed = std::max(shape.k / lanes, 1U);
  unsigned position =
      (element / packed * lanes + lane) * packed + element % packed;
  return {position / shape.k, position % shape.k};
}

/// From AMD's Matrix Instruction Calculator, for CDNA 1 to 3. It lacks CDNA 4,
/// whose longer operands are taken to follow the same rule. But a lane's 32
/// 8-bit floats are 16 from each half of k, as the examples in AMD's
/// "Introduction to Matrix Core Programming on AMD CDNA3 and CDNA4
/// architecture" show.
static MatrixPlace locateInMFMA(const FragmentShape &shape, unsigned lane,
                                unsigned element) {
  unsigned groups = 64 / shape.m, group = lane / shape.m, line = lane % shape.m;
  if (shape.role != MatrixRole::Accumulator) {
    unsigned held = shape.k / groups;
    unsigned k = held == 32
                     ? element / 16 * (shape.k / 2) + group * 16 + element % 16
                     : group * held + element;
    return shape.role == MatrixRole::A ? MatrixPlace{line, k}
                                       : MatrixPlace{k, line};
  }
  if (shape.elementBits == 64)
    return {4 * element + group, line};
  return {4 * (element / 4 * groups + group) + element % 4, line};
}

/// From the same source, for RDNA 3 and 4 at 32 lanes.
static MatrixPlace locateInWMMA(const FragmentShape &shape, bool isRDNA4,
                                unsigned lane, unsigned element) {
  unsigned half = lane / 16, line = lane % 16;
  if (shape.role == MatrixRole::Accumulator)
    return {isRDNA4 ? 8 * half + element : 2 * element + half, line};
  unsigned k = element;
  if (isRDNA4)
    k = shape.elementBits == 16 ? element / 4 * 8 + 4 * half + element % 4
                                : 8 * half + element;
  return shape.role == MatrixRole::A ? MatrixPlace{line, k}
                                     : MatrixPlace{k, line};
}

static MatrixPlace locateAsIssued(const Chip &chip, const FragmentShape &shape,
                                  unsigned lane, unsigned element) {
  if (chip.vendor == Vendor::Intel)
    return locateInDPAS(shape, lane, element);
  if (chip.generation < 1100)
    return locateInMFMA(shape, lane, element);
  return locateInWMMA(shape, chip.generation >= 1200, lane, element);
}

MatrixPlace exec::locateElement(const Chip &chip, const FragmentShape &shape,
                                unsigned lane, unsigned element) {
  if (chip.vendor == Vendor::NVIDIA)
    return locateInPTX(shape, lane, element);

  if (chip.vendor == Vendor::Intel && shape.m < shape.n)
    return locateInDPAS(shape, lane, element);

  // Otherwise, the back ends exchange the operands, to compute the transpose.
  FragmentShape issued = shape;
  std::swap(issued.m, issued.n);
  if (shape.role != MatrixRole::Accumulator)
    issued.role = shape.role == MatrixRole::A ? MatrixRole::B : MatrixRole::A;
  MatrixPlace place = locateAsIssued(chip, issued, lane, element);
  return {place.column, place.row};
}

ScalePlace exec::locateScale(const Chip &chip, const FragmentShape &shape,
                             unsigned length, MatrixPlace place) {
  bool isA = shape.role == MatrixRole::A;
  unsigned line = isA ? place.row : place.column;
  unsigned k = isA ? place.column : place.row;
  switch (chip.vendor) {
  case Vendor::NVIDIA: // `SFALayout` and `SFBLayout` in CUTLASS.
    return {line % 8 * 4 + line / 8, k * length / shape.k};
  case Vendor::AMD: // Each group of lanes has the scales of one block along k.
    return {k * (64 / shape.m) / shape.k * shape.m + line, 0};
  case Vendor::Intel: // As `bdpas` takes them.
    return {line, k * length / shape.k};
  }
  llvm_unreachable("unknown vendor");
}

bool exec::takesTF32(const Chip &chip, const FragmentShape &shape) {
  // MFMA's xf32 instructions take two elements from a lane, and its f32 ones
  // one.
  return chip.vendor != Vendor::AMD || shape.m * shape.k > chip.subgroupSize;
}
