//===- Overlap.cpp - Where two accesses meet ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Overlap.h"

#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Address/Induction.h"

using namespace kiln;
using namespace mlir;

/// What a wrap-around adds to an offset is a multiple of 2^wrapAlignment.
static constexpr unsigned wrapAlignment = 32;

/// The value of `polynomial` modulo 2^`periodBits`, if it is a modest constant.
static std::optional<int64_t>
getSmallConstant(const Polynomial &polynomial,
                 unsigned periodBits = wrapAlignment) {
  std::optional<int64_t> value = polynomial
                                     .filter([&](const Polynomial::Term &term) {
                                       return term.getAlignment() < periodBits;
                                     })
                                     .getConstant();
  return value && llvm::isInt<wrapAlignment - 1>(*value) ? value : std::nullopt;
}

/// The bytes that `access` may touch, as offsets [low, high) from its base and
/// modulo 2^`periodBits`.
static std::optional<std::pair<int64_t, int64_t>>
getFootprint(const Access &access, unsigned periodBits) {
  if (access.address.remainderAlignment < periodBits)
    return std::nullopt;
  int64_t low = 0, high = access.elementBytes;
  for (IndexBits bit : eachBit(access.tileBits)) {
    std::optional<int64_t> step =
        getSmallConstant(access.address.getStep(bit), periodBits);
    if (!step)
      return std::nullopt;
    (*step < 0 ? low : high) += *step;
  }
  return std::pair(low, high);
}

/// A power of two, as its exponent, that divides the distances between the rows
/// of `access`.
static unsigned getRowAlignment(const Access &access) {
  unsigned alignment =
      std::min(access.address.remainderAlignment, wrapAlignment);
  for (IndexBits bit :
       eachBit(access.tileBits & ~llvm::sum_of(access.getRun())))
    alignment = std::min(alignment, access.address.getStep(bit).getAlignment());
  return alignment;
}

namespace {

/// Two accesses that are d iterations apart overlap if low < d * stride < high.
struct Approach {
  /// The least such d from `least` on, if there is one.
  std::optional<uint64_t> findDistance(int64_t least) const {
    if (stride)
      least = std::max(least, llvm::divideFloorSigned(low, stride) + 1);
    if (least * stride <= low || least * stride >= high)
      return std::nullopt;
    return least;
  }

  int64_t low, high;
  /// Never negative.
  int64_t stride;
};

/// Compares the addresses of one instance of each of two accesses.
class Comparison {
public:
  Comparison(const Dependence &pair, const Access &first, const Access &second,
             const AddressAnalysis &addresses)
      : pair(pair), first(first), second(second), addresses(addresses),
        gap(getFixedPart(second) - getFixedPart(first)) {}

  /// The fewest iterations at which they may overlap, if there are any.
  std::optional<uint64_t> findDistance() const;
  /// Whether a loop walks along the rows of their tiles, and neither meets the
  /// other's columns nor reaches the next row.
  bool staysInOtherColumns() const;
  /// The bits of the index that overlapping elements have in common.
  IndexBits findCommonBits() const;

private:
  bool isFixed(const Symbol *symbol) const;
  Polynomial getFixedPart(const Access &access) const;
  std::optional<int64_t> getAdvance(const Polynomial &moving) const;
  std::optional<Approach> findApproach(unsigned periodBits) const;

  const Dependence &pair;
  const Access &first, &second;
  const AddressAnalysis &addresses;
  /// From the first base to the second, less the terms that may differ.
  Polynomial gap;
};

} // namespace

/// Whether both instances see the same value of `symbol`.
bool Comparison::isFixed(const Symbol *symbol) const {
  Operation *loop = Value(symbol->origin).getParentBlock()->getParentOp();
  if (!isa<LoopLikeOpInterface>(loop))
    loop = loop->getParentOfType<LoopLikeOpInterface>();
  return !loop ||
         (loop->isAncestor(pair.earlier) && loop->isAncestor(pair.later) &&
          !(pair.loop && pair.loop->isAncestor(loop)));
}

Polynomial Comparison::getFixedPart(const Access &access) const {
  return access.address.base.filter([&](const Polynomial::Term &term) {
    return llvm::all_of(term.factors,
                        [&](const Symbol *symbol) { return isFixed(symbol); });
  });
}

/// What each iteration adds to `moving`, if that is a constant.
std::optional<int64_t> Comparison::getAdvance(const Polynomial &moving) const {
  auto loop = dyn_cast_if_present<scf::ForOp>(pair.loop);
  Polynomial advance;
  for (const Polynomial::Term &term : moving.getTerms()) {
    if (term.getAlignment() >= wrapAlignment)
      continue;
    auto argument = dyn_cast<BlockArgument>(term.factors.front()->origin);
    if (!loop || term.factors.size() != 1 || !argument ||
        argument.getOwner() != loop.getBody())
      return std::nullopt;
    // A narrower integer comes back to its earlier values too soon.
    if (addresses.getForm(argument).getWidth() < wrapAlignment)
      return std::nullopt;
    IndexForm step = addresses.getForm(loop.getStep());
    if (OpOperand *next = loop.getTiedLoopYieldedValue(argument))
      step =
          subtract(addresses.getForm(next->get()), addresses.getForm(argument));
    if (step.remainderAlignment < wrapAlignment)
      return std::nullopt;
    advance = advance + step.base * term.coefficient;
  }
  return getSmallConstant(advance);
}

/// How the addresses compare modulo 2^`periodBits`, if that is known.
std::optional<Approach> Comparison::findApproach(unsigned periodBits) const {
  Polynomial moving = second.address.base - getFixedPart(second);
  auto from = getFootprint(first, periodBits),
       to = getFootprint(second, periodBits);
  std::optional<int64_t> start = getSmallConstant(gap, periodBits),
                         advance = getAdvance(moving);
  if (!from || !to || !start || !advance ||
      getSmallConstant(first.address.base - getFixedPart(first) - moving) != 0)
    return std::nullopt;
  int64_t low = from->first - to->second - *start,
          high = from->second - to->first - *start;
  return *advance < 0 ? Approach{-high, -low, -*advance}
                      : Approach{low, high, *advance};
}

std::optional<uint64_t> Comparison::findDistance() const {
  int64_t least = pair.loop ? 1 : 0;
  std::optional<Approach> approach = findApproach(wrapAlignment);
  return approach ? approach->findDistance(least) : least;
}

bool Comparison::staysInOtherColumns() const {
  unsigned periodBits =
      std::min(getRowAlignment(first), getRowAlignment(second));
  std::optional<Approach> approach = findApproach(periodBits);
  // Only a `for` loop has a stride.
  if (!approach || !approach->stride || approach->findDistance(/*least=*/1))
    return false;
  // The range of overlap comes again every period. The one before must lie
  // below zero, and the last iteration must stop short of the next.
  auto [low, high, stride] = *approach;
  int64_t period = int64_t{1} << periodBits;
  return high <= period && low > -period &&
         getMostTrips(cast<scf::ForOp>(pair.loop), addresses) <=
             uint64_t((period + low) / stride + 1);
}

/// Modulo a power of two, an address may tell the low bits of the index.
IndexBits Comparison::findCommonBits() const {
  if (first.elementBytes != second.elementBytes)
    return 0;
  auto isAligned = [&](const Access &access, IndexBits run,
                       unsigned periodBits) {
    IndexForm address = access.address;
    address.base = address.base - getFixedPart(access);
    return address.getAlignment(run) >= periodBits;
  };
  IndexBits common = 0;
  unsigned periodBits = llvm::Log2_32(first.elementBytes);
  for (auto [bit, other] : llvm::zip(first.getRun(), second.getRun())) {
    ++periodBits;
    if (bit != other || gap.getAlignment() < periodBits ||
        !isAligned(first, common | bit, periodBits) ||
        !isAligned(second, common | bit, periodBits))
      break;
    common |= bit;
  }
  return common;
}

std::optional<Dependence> kiln::findOverlap(Dependence pair,
                                            const Access &first,
                                            const Access &second,
                                            const AddressAnalysis &addresses) {
  Comparison comparison(pair, first, second, addresses);
  std::optional<uint64_t> distance = comparison.findDistance();
  if (!distance || comparison.staysInOtherColumns())
    return std::nullopt;
  pair.distance = *distance;
  pair.elements = IndexMap::identity(comparison.findCommonBits());
  return pair;
}
