//===- Retiling.cpp - Tiles other than the source's -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Retiling.h"
#include "Limits.h"
#include "Tuning.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Axes/Sharing.h"
#include "kiln/Analysis/Dots.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

/// If not, the grid has one program along the coordinate, or repeats its work.
static bool movesWrite(const Variance &variance) {
  return llvm::any_of(variance.getOps(), [&](Operation *op) {
    return writesThrough(op) && variance.varies(getAccessedPointers(op));
  });
}

Coarsener::Coarsener(tt::FuncOp original)
    : original(original), probe(clone(original)), grid(*probe) {
  using namespace tuning::coarsening;
  for (auto [index, coordinate] : llvm::enumerate(grid.getCoordinates())) {
    const Variance &possible = variances.emplace_back(coordinate.value, *probe);
    SmallVector<Operation *> tested = Sharing::find(possible).getOps();
    Variance variance(coordinate.value, *probe, tested);
    if (!movesWrite(variance))
      continue;
    if (llvm::Error error = Placement::find(variance).takeError()) {
      obstacle = toString(std::move(error));
      continue;
    }
    bool diverges = llvm::any_of(variance.getOps(), [&](Operation *op) {
      return variance.diverges(op);
    });
    int64_t most = diverges || !tested.empty() ? mostDivergent : mostPrograms;
    if (std::optional<int64_t> extent = coordinate.extent.getConstant())
      most = std::min<int64_t>(most, llvm::PowerOf2Ceil(*extent));
    if (most > 1)
      directions.push_back(
          {unsigned(index), std::move(variance), most, !tested.empty()});
  }
}

Factors Coarsener::getFactors(const Direction *direction,
                              int64_t factor) const {
  Factors factors(variances.size(), 1);
  if (direction)
    factors[direction->index] = factor;
  return factors;
}

bool Coarsener::isTested(const Factors &factors) const {
  return llvm::any_of(directions, [&](const Direction &direction) {
    return direction.isTested && factors[direction.index] > 1;
  });
}

Expr Coarsener::countBlocks(const Factors &factors) const {
  Expr blocks = 1;
  for (auto [index, factor] : llvm::enumerate(factors))
    blocks = blocks * Expr::ceilDiv(getExtent(index), factor);
  return blocks;
}

Expr Coarsener::countDistinct(Value value) const {
  Expr count = 1;
  for (auto [index, variance] : llvm::enumerate(variances))
    if (variance.varies(value))
      count = count * getExtent(index);
  return count;
}

bool Coarsener::isOwn(Value value) const {
  return llvm::all_of(variances, [&](const Variance &variance) {
    return variance.varies(value) || !movesWrite(variance);
  });
}

std::optional<Variant> Coarsener::apply(const Factors &factors) {
  OwningOpRef<tt::FuncOp> copy = clone(original);
  llvm::Expected<Expr> guard = ProgramGrid(*copy).coarsen(factors);
  if (!guard) {
    obstacle = toString(guard.takeError());
    return std::nullopt;
  }
  setInPlan(*copy, &Plan::coarsen, llvm::product_of(factors));
  return Variant{std::move(copy), *guard};
}

/// Deals the programs to all directions in turn, or failing that to one.
static std::optional<Variant> coarsenBy(Coarsener &coarsener,
                                        int64_t programs) {
  programs = std::min(programs, tuning::coarsening::mostElements /
                                    findLargestTile(coarsener.getProbe()));
  if (programs < 2)
    return std::nullopt;
  Factors dealt = coarsener.getFactors();
  for (unsigned round = 0; round < llvm::Log2_64(programs); ++round)
    for (const Direction &direction : coarsener.getDirections())
      if (llvm::product_of(dealt) < programs &&
          dealt[direction.index] < direction.most)
        dealt[direction.index] *= 2;
  if (coarsener.getDirections().size() > 1)
    if (std::optional<Variant> variant = coarsener.apply(dealt))
      return variant;
  for (const Direction &direction : coarsener.getDirections())
    if (std::optional<Variant> variant = coarsener.apply(coarsener.getFactors(
            &direction, std::min(programs, direction.most))))
      return variant;
  return std::nullopt;
}

static SmallVector<Variant> mergePrograms(tt::FuncOp kernel,
                                          std::optional<unsigned> requested) {
  Operation *dot = findFirstDot(kernel);
  auto explain = [&](const Twine &reason) {
    if (dot || requested)
      addRemark(dot ? dot : kernel.front().getTerminator(),
                "is not merged with its neighbours' work: " + reason);
  };
  if (llvm::Error error = ProgramGrid::check(kernel)) {
    explain(toString(std::move(error)));
    return {};
  }

  Coarsener coarsener(kernel);
  SmallVector<Variant> variants;
  if (!requested)
    variants = dot ? coarsenDots(coarsener) : coarsenStreams(coarsener);
  else if (std::optional<Variant> variant = coarsenBy(coarsener, *requested))
    variants.push_back(std::move(*variant));
  if (variants.empty() && !coarsener.getObstacle().empty())
    explain(coarsener.getObstacle());
  return variants;
}

SmallVector<Variant> planner::coarsen(tt::FuncOp kernel, const Plan &request) {
  SmallVector<Variant> variants;
  if (request.coarsen != 1U)
    variants = mergePrograms(kernel, request.coarsen);
  for (Variant &variant : variants)
    if (std::optional<Variant> wider =
            widenLoops(*variant.kernel, request.widenDots))
      variant = {std::move(wider->kernel), variant.guard && wider->guard};
  return variants;
}
