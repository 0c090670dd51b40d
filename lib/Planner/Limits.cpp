//===- Limits.cpp - What bounds every plan of a kernel --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Limits.h"
#include "Tuning.h"
#include "kiln/Analysis/Dependence/Dependence.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Resources/Registers.h"
#include "kiln/Analysis/Resources/SharedMemory.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"
#include "kiln/Support/Walk.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

static constexpr StringLiteral stagesHintName = "tt.num_stages";

int64_t planner::findLargestTile(tt::FuncOp kernel) {
  int64_t elements = 1;
  kernel.walk([&](Operation *op) {
    for (Value result : op->getResults())
      elements = std::max(elements, countElements(result));
  });
  return elements;
}

int64_t planner::getBytes(Value tile) {
  return countElements(tile) * getStorageBytes(getElementTypeOrSelf(tile));
}

unsigned planner::getMostWarps(tt::FuncOp kernel) {
  const Chip &chip = *simt::getChip(kernel);
  unsigned threads =
      std::min(chip.maxThreadsPerCU,
               chip.registersPerCU / tuning::residency::registersPerThread) /
      getRequiredBlocks(kernel);
  return llvm::bit_floor(
      std::clamp(threads, chip.subgroupSize, chip.maxBlockThreads) /
      chip.subgroupSize);
}

llvm::Error planner::checkClusterSize(const Chip &chip, unsigned blocks) {
  if (blocks <= chip.maxClusterBlocks)
    return llvm::Error::success();
  return llvm::createStringError(chip.name + " has no clusters of " +
                                 Twine(blocks) + " blocks");
}

int64_t planner::getSharedBudget(tt::FuncOp kernel, unsigned blocks) {
  return std::min<int64_t>(getSharedAllowance(*simt::getChip(kernel), blocks),
                           getPlan(kernel).sharedBytes.value_or(UINT_MAX));
}

unsigned planner::countUsefulBlocks(tt::FuncOp kernel, unsigned enoughWarps) {
  unsigned warps = *getPlan(kernel).warps,
           registers = estimateRegisters(kernel, warps), blocks = 1;
  while (blocks * warps < enoughWarps &&
         registers <=
             getRegisterLimit(*simt::getChip(kernel), (blocks + 1) * warps))
    ++blocks;
  return blocks;
}

Expr planner::fitsWaves(tt::FuncOp kernel, int64_t waves) {
  return simt::countBlocks(kernel) <= Expr::units() * waves;
}

void planner::limitScratch(tt::FuncOp kernel, int64_t bytes) {
  unsigned usual =
      getPlan(kernel).scratchBytes.value_or(tuning::streaming::scratchBytes);
  setInPlan(kernel, &Plan::scratchBytes,
            llvm::bit_floor<unsigned>(std::clamp<int64_t>(bytes, 1, usual)));
}

bool planner::isNarrow(tt::LoadOp load, const AddressAnalysis &analysis) {
  using tuning::variants::wordBytes;
  Access access(load.getPtr(), analysis);
  return access.elementBytes << access.getVector(wordBytes).size() < wordBytes;
}

bool planner::walksAlongRows(scf::ForOp loop, const Access &access) {
  auto stepsByRows = [&](const Polynomial::Term &term) {
    return llvm::any_of(term.factors,
                        [&](const Symbol *factor) {
                          return factor->origin == loop.getInductionVar();
                        }) &&
           (term.factors.size() > 1 || term.coefficient != access.elementBytes);
  };
  return getConstantIntValue(loop.getStep()) == int64_t{1}
                                                    << access.getRun().size() &&
         llvm::none_of(access.address.base.getTerms(), stepsByRows);
}

bool planner::walksDownColumns(scf::ForOp loop,
                               const AddressAnalysis &analysis) {
  int64_t largest = 0;
  for (tt::LoadOp load : loop.getOps<tt::LoadOp>())
    largest = std::max(largest, countElements(load));
  return llvm::all_of(loop.getOps<tt::LoadOp>(), [&](tt::LoadOp load) {
    Access access(load.getPtr(), analysis);
    return int64_t{1} << llvm::popcount(access.address.getVaryingBits()) <
               largest ||
           (access.elementBytes << access.getRun().size() >=
                tuning::coarsening::leastColumnBytes &&
            !walksAlongRows(loop, access));
  });
}

bool planner::mayTellBlocksApart(tt::FuncOp kernel) {
  return containsOp(kernel, [](Operation *op) {
    auto assembly = dyn_cast<tt::ElementwiseInlineAsmOp>(op);
    return isa<tt::PrintOp>(op) ||
           (assembly && assembly.getAsmString().contains('%'));
  });
}

bool planner::isShorter(scf::ForOp loop, uint64_t count) {
  std::optional<APInt> trips = loop.getStaticTripCount();
  return trips && trips->ult(count);
}

bool planner::hasFencedLoop(tt::FuncOp kernel) {
  return containsOp(kernel, [](Operation *op) {
    return isFence(op) && op->getParentOfType<LoopLikeOpInterface>();
  });
}

std::optional<unsigned> planner::getRequestedStages(Operation *loop) {
  if (getOpPlan(loop).fallback)
    return 1;
  if (std::optional<unsigned> stages = getPlan(loop).stages)
    return stages;
  if (auto hint = loop->getAttrOfType<IntegerAttr>(stagesHintName))
    return std::max<uint64_t>(hint.getValue().getLimitedValue(UINT8_MAX), 1);
  return std::nullopt;
}

static unsigned countOwnFragments(MmaOp mma) {
  int64_t elements = mma.getALayout().size(Level::Register) +
                     mma.getBLayout().size(Level::Register);
  auto shared = dyn_cast<SharedType>(mma.getB().getType());
  Type right = shared ? shared.getTile() : mma.getB().getType();
  return elements * getStorageBytes(getElementTypeOrSelf(right)) /
         (mma.getDepth() / mma.getInstruction().k) / 4;
}

unsigned planner::countFragmentRegisters(Operation *scope) {
  unsigned most = 0;
  scope->walk([&](MmaOp mma) {
    if (!mma.getInstruction().isAsync)
      most = std::max(most, countOwnFragments(mma));
  });
  return most;
}

bool planner::movesSharedTiles(scf::ForOp loop) {
  int64_t oneEach =
      int64_t{simt::getChip(loop)->maxAccessBytes} *
      getPartition(loop->getParentOfType<tt::FuncOp>())->threads();
  return !loop.getOps<WriteOp>().empty() ||
         llvm::any_of(loop.getOps<ReadOp>(),
                      [&](ReadOp read) { return getBytes(read) >= oneEach; });
}

bool planner::isPipelined(scf::ForOp loop) {
  return (!loop.getOps<MmaOp>().empty() || loop->hasAttr(stagesHintName) ||
          getOpPlan(loop).pipeline || getPlan(loop).prefetchLoads == true) &&
         getRequestedStages(loop) != 1U;
}

bool planner::isHiddenByWarps(scf::ForOp loop, int64_t bytes) {
  using namespace tuning::pipelines;
  auto kernel = loop->getParentOfType<tt::FuncOp>();
  Plan plan = getPlan(kernel);
  return bytes <= tinyStageBytes && !plan.alone && !getRequestedStages(loop) &&
         estimateRegisters(kernel, *plan.warps) <=
             getRegisterLimit(*simt::getChip(kernel), manyWarps);
}

Traffic::Traffic(tt::FuncOp kernel, const AddressAnalysis &analysis) {
  DenseSet<Value> loaded, stored;
  kernel.walk([&](Operation *op) {
    Value pointers = getAccessedPointers(op);
    bool writes = writesThrough(op);
    if (!pointers || !(writes ? stored : loaded).insert(pointers).second)
      return;
    Access access(pointers, analysis);
    if (writes || !isSameInAllPrograms(access))
      (writes ? written : read) +=
          countElements(pointers) * access.elementBytes;
  });
}

int64_t planner::countStoredBytes(scf::ForOp loop) {
  int64_t bytes = 0;
  for (tt::StoreOp store : loop.getOps<tt::StoreOp>())
    bytes += getBytes(store.getValue());
  return bytes;
}

bool planner::isRecurrence(scf::ForOp loop) {
  return !loop.getStaticTripCount() &&
         llvm::count_if(llvm::make_pointer_range(loop.getOps()), isDot) == 1 &&
         countStoredBytes(loop);
}

bool planner::isPacedByStores(scf::ForOp loop) {
  int64_t loaded = 0;
  for (tt::LoadOp load : loop.getOps<tt::LoadOp>())
    loaded += getBytes(load);
  for (AsyncLoadOp load : loop.getOps<AsyncLoadOp>())
    loaded += load.getDestination().getType().getBytes();
  return isRecurrence(loop) && countStoredBytes(loop) >= loaded;
}

bool planner::isSameInAllPrograms(const Access &access) {
  return llvm::all_of(
      access.address.base.getTerms(), [](const Polynomial::Term &term) {
        return llvm::all_of(term.factors, [](const Symbol *symbol) {
          return isa<BlockArgument>(symbol->origin) || symbol->alignment >= 32;
        });
      });
}
