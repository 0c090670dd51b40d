//===- ChooseSubgroups.cpp - How many threads run a program ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Residency.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln::tile {
#define GEN_PASS_DEF_CHOOSESUBGROUPSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

namespace {
/// What the best size of a kernel's block depends on.
struct Workload {
  Workload(tt::FuncOp kernel, const Chip &chip);
  uint64_t chooseThreads() const;

  /// The elements in the largest tile, and in the longest vector of an access.
  uint64_t elements = 1, vectorLength = 1;
  /// Whether threads combine values for each tile, not once after a loop.
  bool combines = false;
  /// Whether a scan's running values would crowd a thread of few registers.
  bool isCrowded = false;
};
} // namespace

Workload::Workload(tt::FuncOp kernel, const Chip &chip) {
  constexpr unsigned fewRegisters = 128;
  AddressAnalysis analysis(kernel);
  kernel.walk([&](Operation *op) {
    for (Value result : op->getResults())
      elements = std::max<uint64_t>(elements, countElements(result));
    if (isa<tt::LoadOp, tt::StoreOp>(op))
      vectorLength = std::max<uint64_t>(
          vectorLength, 1U << Access(getAccessedPointers(op), analysis)
                                  .getVector(chip.maxAccessBytes)
                                  .size());
    combines |= isa<tt::ReduceOp, tt::ScanOp>(op) &&
                !op->getOperand(0).getDefiningOp<scf::ForOp>();
    isCrowded |= isa<tt::ScanOp>(op) && op->getNumResults() > 1 &&
                 chip.maxRegistersPerThread <= fewRegisters;
  });
}

/// Memory is busiest when each thread makes one widest access. But every
/// subgroup pays for a reduction, so those want fewer threads.
uint64_t Workload::chooseThreads() const {
  // A block grows past the usual size only to keep its tiles in registers, and
  // shrinks below the small one only if its threads would have next to nothing.
  constexpr uint64_t fewestPerThread = 4, mostPerThread = 32;
  uint64_t small = combines && !isCrowded ? 64 : 128,
           usual = combines ? 256 : 512;
  uint64_t perThread = combines                         ? 16
                       : vectorLength < fewestPerThread ? 8
                                                        : vectorLength;
  return std::clamp(elements / perThread,
                    std::min(small, elements / fewestPerThread),
                    std::max(usual, elements / mostPerThread));
}

/// The code grows with the elements that each of the `threads` holds.
static LogicalResult checkShares(tt::FuncOp kernel, unsigned threads) {
  constexpr int64_t mostPerThread = 4096;
  WalkResult search = kernel.walk([&](Operation *op) -> WalkResult {
    for (Value result : op->getResults())
      if (int64_t share = countElements(result) / threads;
          share > mostPerThread)
        return emitError(op->getLoc(), "each thread's ")
               << share << " elements of this tile pass the limit of "
               << mostPerThread << "; give --num-warps a larger value";
    return success();
  });
  return failure(search.wasInterrupted());
}

namespace {

struct ChooseSubgroups : tile::impl::ChooseSubgroupsPassBase<ChooseSubgroups> {
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    const Chip *chip = simt::requireChip(kernel);
    if (!chip)
      return signalPassFailure();

    unsigned most = chip->maxBlockThreads / chip->subgroupSize;
    if (std::optional<unsigned> given = getSubgroups(kernel)) {
      if (*given <= most) {
        if (failed(checkShares(kernel, *given * chip->subgroupSize)))
          signalPassFailure();
        return;
      }
      kernel.emitError("cannot run with ")
          << *given << " warps: a block on " << chip->name << " has at most "
          << most;
      return signalPassFailure();
    }

    Workload workload(kernel, *chip);
    uint64_t threads =
        isRare(kernel) ? workload.elements : workload.chooseThreads();
    setSubgroups(kernel, std::clamp<uint64_t>(threads / chip->subgroupSize, 1,
                                              getMostSubgroups(kernel)));
  }
};

} // namespace
