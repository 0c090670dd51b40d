//===- Mask.cpp - One thread's share of a mask ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Most masks are bounds on indices that rise along a vector. The vector's ends
// then speak for the elements in between, which need not be computed.
//
//===----------------------------------------------------------------------===//

#include "Mask.h"

using namespace kiln;
using namespace mlir;
using arith::CmpIPredicate;

Mask::Mask(Value tile, ThreadBuilder &builder) : b(builder) {
  if (!tile)
    return;
  elements = b.unpack(tile);
  varying = b.distribution.analysis.getForm(tile).getVaryingBits();
  addFactors(tile, allBits(tt::getShape(tile.getType())));
}

Value Mask::operator[](IndexBits index) const {
  return factors.empty() ? Value() : elements[index & varying];
}

void Mask::addFactors(Value tile, IndexBits ownBits) {
  constexpr size_t mostFactors = 8;
  Operation *op = tile.getDefiningOp();
  if (factors.size() < mostFactors && isa_and_present<arith::AndIOp>(op)) {
    for (Value operand : op->getOperands())
      addFactors(operand, ownBits);
    return;
  }
  if (isa_and_present<tt::BroadcastOp, tt::ExpandDimsOp>(op)) {
    Value source = op->getOperand(0);
    IndexBits added = isa<tt::BroadcastOp>(op)
                          ? broadcastBits(tt::getShape(source.getType()),
                                          tt::getShape(tile.getType()))
                          : 0;
    if (b.getLayout(source) == removeBits(b.getLayout(tile), added))
      return addFactors(source, ownBits & ~depositBits(added, ownBits));
  }

  Factor &factor = factors.emplace_back(tile, b.unpack(tile), ownBits);
  if (auto comparison = dyn_cast_if_present<arith::CmpIOp>(op);
      comparison && !llvm::is_contained({CmpIPredicate::eq, CmpIPredicate::ne},
                                        comparison.getPredicate()))
    factor.sides = {b.unpack(comparison.getLhs()),
                    b.unpack(comparison.getRhs())};
}

IndexBits Mask::getDiagonalBits() const {
  IndexBits bits = 0;
  for (const Factor &factor : factors) {
    if (factor.sides.empty())
      continue;
    auto getVarying = [&](unsigned side) {
      Value indices = factor.tile.getDefiningOp()->getOperand(side);
      return b.distribution.analysis.getForm(indices).getVaryingBits();
    };
    if (getVarying(0) && getVarying(1))
      bits |= depositBits(getVarying(0) | getVarying(1), factor.ownBits);
  }
  return bits & varying;
}

static Value either(ThreadBuilder &b, Value x, Value y) {
  return x ? arith::OrIOp::create(b, x, y) : y;
}

/// How far the indices rise along `bit`, but for wrapping around. Zero if they
/// may not.
static int64_t getRise(const IndexForm &indices, IndexBits bit) {
  if (!bit || (indices.irregular & bit))
    return 0;
  // The sum of a vector's steps must not wrap around itself.
  int64_t step = indices.getStep(bit).getConstant().value_or(0);
  return step > 0 && llvm::Log2_64(step) < indices.getWidth() / 2 ? step : 0;
}

Mask::Coverage Mask::cover(const Factor &factor, IndexBits first,
                           ArrayRef<IndexBits> vector) const {
  const AddressAnalysis &analysis = b.distribution.analysis;
  IndexBits bits = llvm::sum_of(vector);
  for (auto [side, indices] : llvm::enumerate(factor.sides)) {
    auto comparison = factor.tile.getDefiningOp<arith::CmpIOp>();
    bool isSigned = comparison.getPredicate() < CmpIPredicate::ult;
    IndexForm form =
        analysis.getForm(comparison->getOperand(side)).unwrap(isSigned);
    auto rises = llvm::map_to_vector(
        vector, [&](IndexBits bit) { return getRise(form, bit); });
    if (llvm::is_contained(rises, 0) ||
        (analysis.getForm(comparison->getOperand(1 - side)).getVaryingBits() &
         bits))
      continue;

    Value front = factor.elements[first], back = factor.elements[first | bits];
    Coverage ends{b.both(front, back), either(b, front, back)};
    if (!(form.seams & bits))
      return ends;
    Value low = indices[first], high = indices[first | bits];
    Value length = arith::ConstantOp::create(
        b, b.getIntegerAttr(low.getType(), llvm::sum_of(rises)));
    Value isUnbroken = b.both(
        arith::CmpIOp::create(
            b, isSigned ? CmpIPredicate::slt : CmpIPredicate::ult, low, high),
        arith::CmpIOp::create(b, CmpIPredicate::eq,
                              arith::SubIOp::create(b, high, low), length));
    return {b.both(ends.all, isUnbroken),
            b.select(isUnbroken, ends.some, b.boolean(true))};
  }

  Coverage coverage;
  IndexBits own = analysis.getForm(factor.tile).getVaryingBits();
  for (IndexBits lane : eachIndex(bits & own)) {
    Value element = factor.elements[(first | lane) & own];
    coverage = {b.both(coverage.all, element),
                either(b, coverage.some, element)};
  }
  return coverage;
}

Mask::Coverage Mask::cover(IndexBits first, ArrayRef<IndexBits> vector) const {
  if (!(llvm::sum_of(vector) & varying))
    return {(*this)[first], (*this)[first]};
  Coverage whole;
  for (const Factor &factor : factors) {
    auto toOwn = [&](IndexBits index) {
      return extractBits(index, factor.ownBits);
    };
    Coverage part =
        cover(factor, toOwn(first), llvm::map_to_vector(vector, toOwn));
    whole = {b.both(whole.all, part.all), b.both(whole.some, part.some)};
  }
  return whole;
}

Value Mask::coverThread(unsigned mostTests) const {
  const AddressAnalysis &analysis = b.distribution.analysis;
  SmallVector<std::pair<IndexBits, IndexBits>> tests;
  unsigned count = 0;
  for (const Factor &factor : factors) {
    IndexBits own = analysis.getForm(factor.tile).getVaryingBits() &
                    factor.elements.layout.span(Level::Register),
              best = 0;
    for (unsigned side = 0; side < factor.sides.size(); ++side) {
      Operation *comparison = factor.tile.getDefiningOp();
      const IndexForm &form = analysis.getForm(comparison->getOperand(side));
      IndexBits rising = 0;
      for (IndexBits bit :
           eachBit(own & ~analysis.getForm(comparison->getOperand(1 - side))
                              .getVaryingBits()))
        rising |= getRise(form, bit) ? bit : 0;
      if (llvm::popcount(rising) > llvm::popcount(best))
        best = rising;
    }
    tests.emplace_back(own & ~best, best);
    count += 1U << llvm::popcount(own & ~best);
  }
  if (count > mostTests)
    return nullptr;
  Value all;
  for (auto [factor, test] : llvm::zip_equal(factors, tests))
    for (IndexBits first : eachIndex(test.first))
      all = b.both(all, test.second
                            ? cover(factor, first, eachBit(test.second)).all
                            : factor.elements[first]);
  return all;
}
