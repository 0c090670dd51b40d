//===- CoarsenDots.cpp - The tiles that tensor cores work on --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A small tile loads each operand for few products. Merged with its neighbours,
// it shares their operands. But a launch then has fewer and longer blocks, so
// each variant's guard weighs the two on the launch's own grid.
//
//===----------------------------------------------------------------------===//

#include "Limits.h"
#include "Retiling.h"
#include "Tuning.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Resources/Registers.h"
#include "kiln/Analysis/Resources/SharedMemory.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/Tile/Transforms/Tiling/WidenDots.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

using namespace tuning::tiles;

namespace {

/// The time that one iteration of a kernel's loops takes, counted in the
/// multiply-adds that a compute unit could do meanwhile.
class DotCosts {
public:
  /// Nothing unless all dots are in long loops that only read.
  static std::optional<DotCosts> find(const Coarsener &coarsener);

  /// For one block: the longer of its MMAs and of bringing them operands.
  int64_t getBlockTime(const Factors &factors,
                       int64_t operandCost = tuning::tiles::operandCost) const;
  /// For the launch, whose blocks run in waves.
  Expr getTime(const Factors &factors) const;
  /// For the launch, if only the first read of each tile took time.
  Expr getMemoryTime() const;

  /// Whether every dot grows with the block, and they and two stages fit.
  bool fits(const Factors &factors) const;
  bool isWorthVariant(const Factors &factors) const;
  int64_t countAccumulators(const Factors &factors) const {
    return countElements(dots.front()->getResult(0)) *
           llvm::product_of(factors);
  }
  bool isPlainWgmma() const { return room > mostAccumulators; }
  /// Whether only such a matmul has room for so many accumulators.
  bool isLargest(const Factors &factors) const {
    return countAccumulators(factors) > mostAccumulators;
  }
  /// Whether all dots have few rows, and get no more.
  bool onlyWidensFewRows(const Factors &factors) const {
    return llvm::all_of(dots, [&](tt::DotOp dot) {
      return dot.getType().getShape().front() < fewestRowsForTMA &&
             countCopies(dot.getA(), factors) == 1;
    });
  }

private:
  explicit DotCosts(const Coarsener &coarsener) : coarsener(coarsener) {}

  int64_t countCopies(Value value, const Factors &factors) const;
  int64_t getMemoryTime(tt::LoadOp load) const {
    return getBytes(load) * memoryCost / operandBytes;
  }

  const Coarsener &coarsener;
  SmallVector<tt::DotOp> dots;
  /// The operands that are loaded or computed anew in each iteration.
  llvm::SetVector<Value> streamed;
  SmallVector<tt::LoadOp> loads;
  bool isAsync = false;
  int64_t operandBytes = 1, room = mostAccumulators;
};

} // namespace

std::optional<DotCosts> DotCosts::find(const Coarsener &coarsener) {
  DotCosts costs(coarsener);
  llvm::SetVector<scf::ForOp> loops;
  WalkResult search =
      coarsener.getProbe().walk([&](Operation *op) -> WalkResult {
        if (!isDot(op))
          return success();
        auto dot = dyn_cast<tt::DotOp>(op);
        auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
        if (!dot || !loop ||
            llvm::any_of(llvm::make_pointer_range(loop.getOps()),
                         writesThrough))
          return failure();
        costs.dots.push_back(dot);
        loops.insert(loop);
        for (Value operand : {dot.getA(), dot.getB()})
          if (!loop.isDefinedOutsideOfLoop(operand) &&
              findSourceDots(operand).empty())
            costs.streamed.insert(operand);
        costs.operandBytes = getStorageBytes(getElementTypeOrSelf(dot.getB()));
        return success();
      });
  auto isShort = [](scf::ForOp loop) { return isShorter(loop, fewestTrips); };
  if (search.wasInterrupted() || llvm::all_of(loops, isShort))
    return std::nullopt;
  for (scf::ForOp loop : loops)
    llvm::append_range(costs.loads, loop.getOps<tt::LoadOp>());
  tt::FuncOp kernel = coarsener.getProbe();
  costs.isAsync =
      simt::getChip(kernel)->hasMMA && getFastestInstruction(kernel).isAsync;
  if (costs.dots.size() == 1 && !findAccumulatingDots(loops.front()).empty() &&
      costs.isAsync && simt::getChip(loops.front())->hasWarpgroupMMA)
    costs.room *= 2;
  return costs;
}

int64_t DotCosts::countCopies(Value value, const Factors &factors) const {
  int64_t copies = 1;
  for (const Direction &direction : coarsener.getDirections())
    if (direction.variance.varies(value))
      copies *= factors[direction.index];
  return copies;
}

int64_t DotCosts::getBlockTime(const Factors &factors,
                               int64_t operandCost) const {
  int64_t products = 0, elements = 0;
  for (tt::DotOp dot : dots)
    products += countElements(dot) * countCopies(dot, factors) *
                dot.getA().getType().getShape().back();
  for (Value operand : streamed)
    elements += countElements(operand) * countCopies(operand, factors);
  // One warpgroup cannot overlap its chain with anything, if it is alone.
  tt::DotOp first = dots.front();
  bool isSerial =
      isAsync && dots.size() > 1 &&
      first.getType().getShape().front() * countCopies(first.getA(), factors) ==
          warpgroupRows &&
      2 * elements * operandBytes > getSharedBudget(coarsener.getProbe(), 2);
  return isSerial ? products + elements * operandCost
                  : std::max(products, elements * operandCost);
}

Expr DotCosts::getTime(const Factors &factors) const {
  Expr blocks = coarsener.countBlocks(factors),
       waves = Expr::ceilDiv(blocks, Expr::units());
  if (!isPlainWgmma() || countAccumulators(factors) != smallAccumulators)
    return waves * getBlockTime(factors);
  // Three waves of these run at once, and share the whole chip's cache.
  return Expr::max(waves * getBlockTime(factors, loneOperandCost),
                   blocks * getBlockTime(factors) / Expr::units());
}

Expr DotCosts::getMemoryTime() const {
  Expr time = 0;
  for (tt::LoadOp load : loads)
    time = time + coarsener.countDistinct(load) * getMemoryTime(load);
  return time / Expr::units();
}

bool DotCosts::isWorthVariant(const Factors &factors) const {
  int64_t programs = llvm::product_of(factors), time = getBlockTime(factors),
          alone = getBlockTime(coarsener.getFactors());
  // Programs that fail the test run in turn, which must cost them nothing.
  // Their ragged ends take a second accumulator. With pipelined loads, that
  // leaves a synchronous MMA no gain.
  if (coarsener.isTested(factors))
    return time <= alone &&
           (isAsync || !simt::getChip(dots.front())->hasAsyncCopy);
  int64_t unshared = 0;
  for (tt::LoadOp load : loads)
    if (coarsener.isOwn(load))
      unshared += getMemoryTime(load) * programs;
  return std::max(time, unshared) *
             (isLargest(factors) ? largestGainPercent : variantGainPercent) <=
         alone * programs * 100;
}

bool DotCosts::fits(const Factors &factors) const {
  int64_t stageBytes = 0;
  for (Value operand : streamed)
    stageBytes += getBytes(operand) * countCopies(operand, factors);
  return 2 * stageBytes <= getSharedBudget(coarsener.getProbe(), 1) &&
         llvm::all_of(dots, [&](tt::DotOp dot) {
           int64_t copies = countCopies(dot, factors);
           return copies == llvm::product_of(factors) &&
                  countElements(dot) * copies <= room;
         });
}

/// All that fit, from the least time for each program on.
static SmallVector<Factors> listFactors(const Coarsener &coarsener,
                                        const DotCosts &costs) {
  SmallVector<Factors> all{coarsener.getFactors()};
  for (const Direction &direction : coarsener.getDirections()) {
    for (size_t next = 0; next < all.size(); ++next) {
      Factors more = all[next];
      more[direction.index] *= 2;
      if (more[direction.index] <=
              std::min(direction.most, mostAlongCoordinate) &&
          costs.fits(more))
        all.push_back(std::move(more));
    }
  }
  llvm::sort(all, [&](const Factors &a, const Factors &b) {
    int64_t inA = llvm::product_of(a), inB = llvm::product_of(b);
    return std::tuple(costs.getBlockTime(a) * inB, inA, b) <
           std::tuple(costs.getBlockTime(b) * inA, inB, a);
  });
  return all;
}

static bool fitsRegisters(tt::FuncOp kernel) {
  const Chip &chip = *simt::getChip(kernel);
  unsigned warps =
      chip.registersPerCU / (chip.maxRegistersPerThread * chip.subgroupSize);
  return estimateRegisters(kernel, llvm::bit_floor(warps)) <=
         chip.maxRegistersPerThread;
}

/// For a plain matmul whose largest usual tile would leave half the compute
/// units idle: one of half the size, for launches of one wave.
static std::optional<Variant> fillOneWave(Coarsener &coarsener,
                                          const DotCosts &costs,
                                          ArrayRef<Factors> candidates) {
  const auto *half = llvm::find_if(candidates, [&](const Factors &factors) {
    return 2 * costs.countAccumulators(factors) == mostAccumulators;
  });
  Plan plan = getPlan(coarsener.getProbe());
  if (half == candidates.end() || !costs.isPlainWgmma() || plan.blocks ||
      coarsener.isTested(*half) || !costs.isWorthVariant(*half))
    return std::nullopt;
  std::optional<Variant> variant = coarsener.apply(*half);
  if (!variant)
    return std::nullopt;
  setInPlan(*variant->kernel, &Plan::alone, true);
  variant->guard = fitsWaves(*variant->kernel, 1) &&
                   coarsener.countBlocks(*half) * 2 > Expr::units() &&
                   costs.getMemoryTime() * launchGainPercent <=
                       costs.getTime(coarsener.getFactors()) * 100 &&
                   variant->guard;
  return variant;
}

SmallVector<Variant> planner::coarsenDots(Coarsener &coarsener) {
  std::optional<DotCosts> costs = DotCosts::find(coarsener);
  SmallVector<Variant> variants;
  // The warps that a user gives are meant for the source's tile.
  if (!costs || getPlan(coarsener.getProbe()).warps)
    return variants;

  Factors none = coarsener.getFactors();
  SmallVector<Factors> chosen;
  auto add = [&](const Factors &factors) {
    if (!costs->isWorthVariant(factors) || llvm::is_contained(chosen, factors))
      return false;
    std::optional<Variant> variant = coarsener.apply(factors);
    if (!variant || !fitsRegisters(*variant->kernel))
      return false;
    variants.push_back(std::move(*variant));
    chosen.push_back(factors);
    return true;
  };
  SmallVector<Factors> candidates = listFactors(coarsener, *costs);
  for (const Factors &factors : candidates)
    if (costs->isLargest(factors) && add(factors))
      break;
  size_t usual = 0;
  for (const Factors &factors : candidates)
    if (!costs->isLargest(factors) && usual < mostVariants &&
        (!usual || llvm::product_of(factors) * variantSpacing <=
                       llvm::product_of(chosen.back())))
      usual += add(factors);
  // A tile of few rows often is the only one of its column.
  for (const Factors &factors : candidates)
    if (llvm::product_of(factors) <= mostForFewRows &&
        costs->onlyWidensFewRows(factors) && add(factors))
      break;

  // Each variant takes the launches in which it beats all that follow it.
  for (auto [index, variant] : llvm::enumerate(variants)) {
    Expr time =
        Expr::max(costs->getTime(chosen[index]), costs->getMemoryTime());
    int64_t gain = costs->isLargest(chosen[index]) ? largestGainPercent
                                                   : launchGainPercent;
    Expr wins = time * gain <= costs->getTime(none) * 100;
    for (const Factors &smaller : llvm::drop_begin(chosen, index + 1))
      wins = wins && time < costs->getTime(smaller);
    if (coarsener.isTested(chosen[index]))
      wins = coarsener.countBlocks(chosen[index]) >=
             Expr::units() * testedBlocksPerCU;
    variant.guard = wins && variant.guard;
  }
  if (std::optional<Variant> wave = fillOneWave(coarsener, *costs, candidates))
    variants.insert(variants.begin(), std::move(*wave));
  return variants;
}
