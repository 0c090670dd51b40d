//===- ShapeRows.cpp - Aligns, widens and stages rows ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "SplitInterior.h"
#include "Sweeps.h"
#include "kiln/Analysis/Access.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Dominance.h"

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
  std::optional<Polynomial> getMisalignment(const Access &access) const;
  Polynomial chooseMisalignment() const;
  Value buildShift(const Polynomial &misalignment) const;

  bool rotate(Value shift);
  bool reshapeSweeps(SmallVector<scf::ForOp> sweeps,
                     const Polynomial &misalignment);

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
    if (!isa<tt::LoadOp, tt::StoreOp>(op))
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

/// How many elements past an aligned address the rows of `access` start, if
/// that is the same for all of them and can be computed.
std::optional<Polynomial>
RowShaper::getMisalignment(const Access &access) const {
  unsigned elementBits = llvm::Log2_32(access.elementBytes);
  unsigned accessBits = llvm::Log2_32(chip.maxAccessBytes);
  IndexForm rest = access.address;
  rest.base = 0;
  if (rest.getAlignment(llvm::sum_of(access.getRun())) < accessBits)
    return std::nullopt;

  Polynomial misalignment;
  for (const Polynomial::Term &term : access.address.base.getTerms()) {
    if (term.getAlignment() >= elementBits + llvm::Log2_64(vectorLength))
      continue;
    if (term.coefficient % access.elementBytes ||
        !llvm::all_of(term.factors, [](const Symbol *symbol) {
          return symbol->isOrigin && symbol->origin.getType().isInteger();
        })) {
      if (term.getAlignment() < accessBits)
        return std::nullopt;
      continue;
    }
    Polynomial product = (term.coefficient >> elementBits) % vectorLength;
    for (const Symbol *factor : term.factors)
      product = product * Polynomial(*factor);
    misalignment = misalignment + product;
  }
  return misalignment;
}

/// The misalignment that most of the traffic shares.
Polynomial RowShaper::chooseMisalignment() const {
  // A shorter row would be mostly edge.
  if (axis.getSize() < vectorLength * chip.subgroupSize)
    return 0;

  SmallVector<std::pair<Polynomial, uint64_t>> votes{{0, 0}};
  for (const auto &[op, access] : streams) {
    std::optional<Polynomial> misalignment = getMisalignment(access);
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

/// Computes `misalignment` modulo the vector length, as early as possible.
Value RowShaper::buildShift(const Polynomial &misalignment) const {
  DominanceInfo dominance;
  TileBuilder b(&tt::FuncOp(kernel).front().front());
  for (const Polynomial::Term &term : misalignment.getTerms())
    for (const Symbol *factor : term.factors)
      if (!dominance.properlyDominates(factor->origin, &*b.getInsertionPoint()))
        b.setInsertionPointAfterValue(factor->origin);

  Type i32 = b.getI32Type();
  Value sum = b.constant(i32, 0);
  for (const Polynomial::Term &term : misalignment.getTerms()) {
    Value product = b.constant(i32, term.coefficient);
    for (const Symbol *factor : term.factors)
      product = b.binary<arith::MulIOp>(b.resize(factor->origin, i32), product);
    sum = b.binary<arith::AddIOp>(product, sum);
  }
  return arith::AndIOp::create(b, sum, b.constant(i32, vectorLength - 1));
}

bool RowShaper::rotate(Value shift) {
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

bool RowShaper::reshapeSweeps(SmallVector<scf::ForOp> sweeps,
                              const Polynomial &misalignment) {
  // The cache keeps a shorter row as well as shared memory would.
  constexpr int64_t shortestStagedBytes = 4096;
  // For reductions, and what the chip keeps for itself.
  constexpr int64_t spareBytes = 2048;
  // Enough to hide the latency of shared memory and of special functions.
  constexpr unsigned threadsPerUnit = 1024, fewestThreads = 128;

  // With two blocks on a unit, one computes while the other waits for memory.
  int64_t budget =
      std::min(chip.sharedBytesPerUnit / 2, chip.maxSharedBytesPerBlock) -
      spareBytes;
  int64_t stagedBytes = 0, rereadBytes = 0;
  SmallVector<std::pair<Rereads, int64_t>> staged;
  for (Rereads &loads : findRereads(sweeps, analysis)) {
    std::optional<int64_t> extent =
        getExtent(cast<scf::ForOp>(loads.front()->getParentOp()));
    if (!extent || !axis.isAlone())
      continue;
    int64_t capacity = *extent + vectorLength;
    int64_t bytes =
        capacity *
        getStorageBytes(getElementTypeOrSelf(loads.front().getType()));
    rereadBytes += bytes;
    if (bytes >= shortestStagedBytes && stagedBytes + bytes <= budget) {
      stagedBytes += bytes;
      staged.emplace_back(std::move(loads), capacity);
    }
  }

  // Few rows fit on a unit, or in its share of the cache, so each needs many
  // threads.
  int64_t width = axis.getSize();
  if (rereadBytes >= shortestStagedBytes) {
    unsigned rows = std::max<int64_t>(
        chip.sharedBytesPerUnit / (rereadBytes + spareBytes), 1);
    int64_t threads = std::clamp(llvm::bit_ceil(threadsPerUnit / rows),
                                 fewestThreads, chip.maxBlockThreads);
    std::optional<unsigned> given = getSubgroups(kernel);
    if (given)
      threads = int64_t{*given} * chip.subgroupSize;
    if (llvm::all_of(sweeps, canWiden))
      width = std::max(width, threads * vectorLength);
    if (!given && width <= threads * vectorLength)
      setSubgroups(kernel, std::max<int64_t>(
                               width / vectorLength / chip.subgroupSize, 1));
  }
  if (misalignment.isZero() && staged.empty() && width == axis.getSize())
    return false;

  Value shift = buildShift(misalignment);
  if (!DominanceInfo().properlyDominates(shift, sweeps.front()))
    return true;
  tt::MakeRangeOp range = axis.getRanges().front();
  for (auto &[loads, capacity] : staged)
    sweeps.push_back(stage(loads, axis, shift, capacity));
  if (misalignment.isZero() && width == axis.getSize())
    return true;

  axis = Axis::find(range).value();
  axis.resize(width);
  for (scf::ForOp sweep : sweeps)
    retile(sweep, axis, shift, width);
  return true;
}

bool RowShaper::run() {
  if (streams.empty())
    return false;
  Polynomial misalignment = chooseMisalignment();
  if (SmallVector<scf::ForOp> sweeps = findSweeps(axis, analysis);
      !sweeps.empty())
    return reshapeSweeps(std::move(sweeps), misalignment);
  return !misalignment.isZero() && rotate(buildShift(misalignment));
}

namespace {

struct ShapeRows : tile::impl::ShapeRowsPassBase<ShapeRows> {
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    const Chip *chip = simt::requireChip(kernel);
    if (!chip)
      return signalPassFailure();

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
