//===- IndexForm.cpp - A tile as a function of its index ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/IndexForm.h"

using namespace kiln;
using llvm::ConstantRange;

IndexForm IndexForm::uniform(Polynomial value, ConstantRange range) {
  return {.range = std::move(range), .base = std::move(value)};
}

IndexForm IndexForm::opaque(IndexBits varying, ConstantRange range,
                            unsigned alignment) {
  return {.range = std::move(range),
          .remainderAlignment = alignment,
          .irregular = varying};
}

Polynomial IndexForm::getStep(IndexBits bit) const {
  unsigned position = llvm::countr_zero(bit);
  return position < steps.size() ? steps[position] : Polynomial();
}

void IndexForm::setStep(IndexBits bit, Polynomial step) {
  unsigned position = llvm::countr_zero(bit);
  if (position >= steps.size())
    steps.resize(position + 1);
  steps[position] = std::move(step);
}

IndexBits IndexForm::getVaryingBits() const {
  IndexBits bits = irregular | seams;
  for (auto [position, step] : llvm::enumerate(steps))
    if (!step.isZero())
      bits |= 1U << position;
  return bits;
}

std::optional<int64_t> IndexForm::getConstant() const {
  const llvm::APInt *value = range.getSingleElement();
  return value ? value->trySExtValue() : std::nullopt;
}

unsigned IndexForm::getAlignment(IndexBits cleared) const {
  unsigned alignment = std::min(base.getAlignment(), remainderAlignment);
  for (auto [position, step] : llvm::enumerate(steps))
    if (!(cleared >> position & 1))
      alignment = std::min(alignment, step.getAlignment());
  return alignment;
}

IndexBits IndexForm::getQuotientBits(unsigned shift) const {
  // Look for the largest 2^a such that the small steps sum to less than it and
  // all else is a multiple of it: the small steps then never carry past it.
  IndexBits varying = getVaryingBits();
  for (unsigned a = std::min({shift, getAlignment(~0U), 31U}); a > 0; --a) {
    IndexBits small = 0;
    int64_t room = int64_t{1} << a;
    for (auto [position, step] : llvm::enumerate(steps)) {
      if (step.getAlignment() >= a)
        continue;
      int64_t size = step.getConstant().value_or(-1);
      room = size > 0 && size < room ? room - size : 0;
      small |= 1U << position;
    }
    if (room > 0)
      return (varying & ~small) | irregular | seams;
  }
  return varying;
}

IndexForm
IndexForm::moveBits(llvm::function_ref<IndexBits(IndexBits)> move) const {
  IndexForm moved = *this;
  moved.steps.clear();
  moved.irregular = moved.seams = 0;
  for (IndexBits bit : eachBit(getVaryingBits())) {
    IndexBits target = move(bit);
    moved.setStep(target, getStep(bit));
    moved.irregular |= irregular & bit ? target : 0;
    moved.seams |= seams & bit ? target : 0;
  }
  return moved;
}

void IndexForm::subtractMultiple(unsigned alignment, IndexBits varying) {
  // Small steps keep the jumps within one run from adding up to a wrap-around.
  constexpr int64_t largestStep = 1 << 20;
  remainderAlignment = std::min(remainderAlignment, alignment);
  for (IndexBits bit : eachBit(varying)) {
    int64_t step = getStep(bit).getConstant().value_or(0);
    (step > 0 && step <= largestStep ? seams : irregular) |= bit;
  }
  seams &= ~irregular;
}

IndexForm IndexForm::unwrap(bool isSigned) const {
  IndexForm unwrapped = *this;
  if (!exact || !(isSigned || range.isAllNonNegative()))
    unwrapped.subtractMultiple(getWidth(), getQuotientBits(getWidth() - 1));
  unwrapped.exact = true;
  return unwrapped;
}

/// Whether `operation` on these ranges stays within their signed width.
static bool
neverOverflows(const IndexForm &lhs, const IndexForm &rhs,
               ConstantRange (ConstantRange::*operation)(const ConstantRange &)
                   const) {
  if (!lhs.exact || !rhs.exact)
    return false;
  unsigned width = lhs.getWidth();
  ConstantRange wide = (lhs.range.signExtend(2 * width).*
                        operation)(rhs.range.signExtend(2 * width));
  return wide.getMinSignedBits() <= width;
}

/// lhs + factor * rhs, but for the range and exactness.
static IndexForm addMultiple(const IndexForm &lhs, const IndexForm &rhs,
                             const Polynomial &factor) {
  IndexForm sum = lhs;
  sum.base = lhs.base + rhs.base * factor;
  sum.steps.resize(std::max(lhs.steps.size(), rhs.steps.size()));
  for (auto [step, other] : llvm::zip(sum.steps, rhs.steps))
    step = step + other * factor;
  sum.remainderAlignment = std::min(
      lhs.remainderAlignment, rhs.remainderAlignment + factor.getAlignment());
  // Two seams could cancel.
  sum.irregular |= rhs.irregular | (lhs.seams & rhs.seams);
  sum.seams = (lhs.seams | rhs.seams) & ~sum.irregular;
  return sum;
}

IndexForm kiln::add(const IndexForm &lhs, const IndexForm &rhs) {
  IndexForm sum = addMultiple(lhs, rhs, 1);
  sum.range = lhs.range.add(rhs.range);
  sum.exact = neverOverflows(lhs, rhs, &ConstantRange::add);
  return sum;
}

IndexForm kiln::subtract(const IndexForm &lhs, const IndexForm &rhs) {
  IndexForm difference = addMultiple(lhs, rhs, -1);
  difference.range = lhs.range.sub(rhs.range);
  difference.exact = neverOverflows(lhs, rhs, &ConstantRange::sub);
  return difference;
}

IndexForm kiln::multiply(const IndexForm &lhs, const IndexForm &rhs) {
  auto isPolynomial = [](const IndexForm &form) {
    return !form.getVaryingBits() && form.remainderAlignment == fullyAligned;
  };
  if (isPolynomial(lhs) && !isPolynomial(rhs))
    return multiply(rhs, lhs);

  ConstantRange range = lhs.range.multiply(rhs.range);
  if (!isPolynomial(rhs))
    return IndexForm::opaque(
        lhs.getVaryingBits() | rhs.getVaryingBits(), range,
        std::min(lhs.getAlignment() + rhs.getAlignment(), lhs.getWidth() - 1));

  IndexForm product = addMultiple(IndexForm::uniform(0, range), lhs, rhs.base);
  product.irregular |= std::exchange(product.seams, 0);
  product.exact = neverOverflows(lhs, rhs, &ConstantRange::multiply);
  return product;
}

IndexForm kiln::resize(const IndexForm &form, unsigned width, bool isSigned) {
  if (width <= form.getWidth()) {
    IndexForm truncated = form;
    truncated.range = form.range.sextOrTrunc(width);
    truncated.exact &= form.range.getMinSignedBits() <= width;
    return truncated;
  }
  IndexForm extended = form.unwrap(isSigned);
  extended.range =
      isSigned ? form.range.signExtend(width) : form.range.zeroExtend(width);
  return extended;
}

IndexForm kiln::advance(const IndexForm &pointer, const IndexForm &count,
                        unsigned elementBytes) {
  IndexForm moved =
      addMultiple(pointer, resize(count, 64, /*isSigned=*/true), elementBytes);
  moved.range = ConstantRange::getFull(64);
  moved.exact = false;
  return moved;
}

IndexForm kiln::join(const IndexForm &lhs, const IndexForm &rhs) {
  IndexForm joined = IndexForm::opaque(
      lhs.irregular | rhs.irregular,
      lhs.range.unionWith(rhs.range, ConstantRange::Signed),
      std::min(lhs.remainderAlignment, rhs.remainderAlignment));
  auto absorb = [&](const Polynomial &a, const Polynomial &b) {
    joined.remainderAlignment = std::min(
        {joined.remainderAlignment, a.getAlignment(), b.getAlignment()});
  };
  if (lhs.base == rhs.base)
    joined.base = lhs.base;
  else
    absorb(lhs.base, rhs.base);

  for (IndexBits bit : eachBit(lhs.getVaryingBits() | rhs.getVaryingBits())) {
    if (lhs.getStep(bit) == rhs.getStep(bit)) {
      joined.setStep(bit, lhs.getStep(bit));
    } else {
      absorb(lhs.getStep(bit), rhs.getStep(bit));
      joined.irregular |= bit;
    }
  }
  joined.seams = (lhs.seams | rhs.seams) & ~joined.irregular;
  joined.exact = lhs.exact && rhs.exact;
  joined.root = lhs.root == rhs.root ? lhs.root : nullptr;
  return joined;
}
