//===- ShapeRows.cpp - Aligns and widens rows -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Misalignment.h"
#include "SplitInterior.h"
#include "Sweeps.h"
#include "kiln/Analysis/Access.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/RegionUtils.h"

namespace kiln::tile {
#define GEN_PASS_DEF_SHAPEROWSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

namespace {

/// Decides what to do with one axis, and does it.
class RowShaper {
public:
  RowShaper(tt::FuncOp kernel, const Chip &chip, Axis axis,
            const AddressAnalysis &analysis);

  /// Returns whether the kernel changed.
  bool run();

private:
  Polynomial chooseMisalignment() const;
  bool rotate(const Polynomial &misalignment);
  bool retileAll(ArrayRef<scf::ForOp> sweeps, const Polynomial &misalignment);

  tt::FuncOp kernel;
  const Chip &chip;
  Axis axis;
  const AddressAnalysis &analysis;
  /// The loads and stores of neighbouring elements along the axis.
  SmallVector<std::pair<Operation *, Access>, 0> streams;
  /// The elements in the widest access of the narrowest stream.
  int64_t vectorLength = 1;
};

} // namespace

RowShaper::RowShaper(tt::FuncOp kernel, const Chip &chip, Axis found,
                     const AddressAnalysis &analysis)
    : kernel(kernel), chip(chip), axis(std::move(found)), analysis(analysis) {
  for (Operation *op : axis.getOps()) {
    if (!isa<tt::LoadOp, tt::StoreOp, CopyAsyncOp>(op))
      continue;
    Value pointers = getAccessedPointers(op);
    Access access(pointers, analysis);
    SmallVector<IndexBits> run = access.getRun(),
                           along = eachBit(axis.getBits(pointers));
    if (ArrayRef(run).take_front(along.size()) != ArrayRef(along) ||
        (access.address.irregular & axis.getBits(pointers)))
      continue;
    vectorLength = std::max<int64_t>(vectorLength,
                                     chip.maxAccessBytes / access.elementBytes);
    streams.emplace_back(op, std::move(access));
  }
}

/// The misalignment that most of the traffic shares.
Polynomial RowShaper::chooseMisalignment() const {
  // A shorter row would be mostly edge.
  if (axis.getSize() < vectorLength * chip.subgroupSize)
    return 0;

  SmallVector<std::pair<Polynomial, uint64_t>> votes{{0, 0}};
  for (const auto &[op, access] : streams) {
    std::optional<Polynomial> misalignment =
        getMisalignment(access, vectorLength, chip);
    if (!misalignment)
      continue;
    auto *vote =
        llvm::find_if(votes, [&](auto &v) { return v.first == *misalignment; });
    if (vote == votes.end())
      vote = &votes.emplace_back(*misalignment, 0);
    // A cache softens narrow loads, but not narrow stores.
    vote->second +=
        (uint64_t{access.elementBytes} * (isa<tt::StoreOp>(op) ? 2 : 1))
        << llvm::popcount(access.address.getVaryingBits());
  }
  return llvm::max_element(votes, llvm::less_second())->first;
}

bool RowShaper::rotate(const Polynomial &misalignment) {
  // Narrow reads of shared memory cost less than the seam would.
  if (misalignment.isZero() || llvm::all_of(streams, [](const auto &stream) {
        Value root = stream.second.address.root;
        return root && root.getDefiningOp<SharedAllocOp>();
      }))
    return false;

  Value shift = buildMisalignment(misalignment, vectorLength, kernel);
  // Bounds are easier to see through before the rotation.
  llvm::SetVector<Block *> loops;
  for (Operation *op : llvm::make_first_range(streams))
    if (isa<scf::ForOp>(op->getParentOp()))
      loops.insert(op->getBlock());
  tt::MakeRangeOp range = axis.getRanges().front();
  for (Block *body : loops)
    splitInterior(*body, analysis);
  if (std::optional<Axis> whole = Axis::find(range))
    (void)whole->rotate(shift);
  return true;
}

bool RowShaper::retileAll(ArrayRef<scf::ForOp> sweeps,
                          const Polynomial &misalignment) {
  int64_t width = axis.getSize();
  if (std::optional<unsigned> subgroups = getSubgroups(kernel);
      subgroups && axis.isAlone() && llvm::all_of(sweeps, canWiden))
    width = std::max(width, vectorLength * *subgroups * chip.subgroupSize);
  if (misalignment.isZero() && width == axis.getSize())
    return false;

  Value shift = buildMisalignment(misalignment, vectorLength, kernel);
  if (DominanceInfo().properlyDominates(shift, sweeps.front())) {
    axis.resize(width);
    for (scf::ForOp sweep : sweeps)
      retile(sweep, axis, shift, width);
  }
  return true;
}

bool RowShaper::run() {
  if (streams.empty())
    return false;
  Polynomial misalignment = chooseMisalignment();
  SmallVector<scf::ForOp> sweeps = findSweeps(axis, analysis);
  return sweeps.empty() ? rotate(misalignment)
                        : retileAll(sweeps, misalignment);
}

/// Gives `loop` its own copies of the index tiles that it takes from outside,
/// so that sharing them does not tie its axes to those of other loops.
static void isolateIndices(scf::ForOp loop,
                           const DenseMap<Value, bool> &isCopyable) {
  TileBuilder b(loop);
  IRMapping copies;
  auto copy = [&](auto &self, Value tile) -> Value {
    if (!isCopyable.lookup(tile) || copies.contains(tile) ||
        !loop.isDefinedOutsideOfLoop(tile))
      return copies.lookupOrDefault(tile);
    for (Value operand : tile.getDefiningOp()->getOperands())
      self(self, operand);
    return b.clone(*tile.getDefiningOp(), copies)->getResult(0);
  };
  loop.walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      operand.set(copy(copy, operand.get()));
  });
}

static void isolateLoops(tt::FuncOp kernel) {
  DenseMap<Value, bool> isCopyable;
  SmallVector<scf::ForOp> loops;
  kernel.walk([&](Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op);
        loop && loop.getOps<scf::ForOp>().empty() &&
        loop.getOps<tt::DotOp>().empty())
      loops.push_back(loop);
    if (op->getNumResults() == 1 &&
        isa<TensorType>(op->getResultTypes().front()))
      isCopyable[op->getResult(0)] =
          isa<tt::BroadcastOp>(op) ||
          (isPure(op) && !op->getNumRegions() &&
           llvm::all_of(op->getOperands(), [&](Value operand) {
             return !isa<TensorType>(operand.getType()) ||
                    isCopyable.lookup(operand);
           }));
  });
  for (scf::ForOp loop : loops)
    isolateIndices(loop, isCopyable);

  IRRewriter rewriter(kernel);
  (void)runRegionDCE(rewriter, kernel.getBody());
}

namespace {

struct ShapeRows : tile::impl::ShapeRowsPassBase<ShapeRows> {
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    const Chip *chip = simt::requireChip(kernel);
    if (!chip)
      return signalPassFailure();

    isolateLoops(kernel);
    SmallVector<tt::MakeRangeOp> ranges;
    kernel.walk([&](tt::MakeRangeOp range) { ranges.push_back(range); });
    DenseSet<Operation *> done;
    std::optional<AddressAnalysis> analysis;
    for (tt::MakeRangeOp range : ranges) {
      std::optional<Axis> axis =
          done.contains(range) ? std::nullopt : Axis::find(range);
      if (!axis)
        continue;
      done.insert_range(axis->getRanges());
      if (!analysis)
        analysis.emplace(kernel);
      if (RowShaper(kernel, *chip, std::move(*axis), *analysis).run())
        analysis.reset();
    }
  }
};

} // namespace
