//===- AlignRows.cpp - Wide accesses to misaligned rows -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PeelAlignment.h"
#include "ShiftLoop.h"
#include "kiln/Analysis/Address/Misalignment.h"
#include "kiln/Analysis/Axes/Rows.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Versioning.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Dominance.h"

namespace kiln::tile {
#define GEN_PASS_DEF_ALIGNROWSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

namespace {

/// Renumbers one axis, so that its leading stream is aligned.
class RowAligner {
public:
  RowAligner(tt::FuncOp kernel, Partition partition, Axis found,
             const AddressAnalysis &analysis,
             const DependenceAnalysis &dependences)
      : kernel(kernel), chip(*simt::getChip(kernel)), partition(partition),
        axis(std::move(found)), analysis(analysis), dependences(dependences),
        rows(axis, analysis, chip), leader(rows.findLeader()) {}

  /// Returns whether the kernel changed.
  bool run();

private:
  Value buildShift() const;
  bool peel();
  bool rotate();
  bool retileAll(ArrayRef<scf::ForOp> loops);

  tt::FuncOp kernel;
  const Chip &chip;
  Partition partition;
  AxisRewriter axis;
  const AddressAnalysis &analysis;
  const DependenceAnalysis &dependences;
  Rows rows;
  const Rows::Stream *leader;
};

} // namespace

/// How many elements the leader starts past the start of a cache line. An
/// access takes time for each line that it touches.
Value RowAligner::buildShift() const {
  int64_t vectorLength = rows.getVectorLength();
  if (!leader)
    return buildMisalignment(0, vectorLength, kernel);
  const Access &access = leader->access;
  auto root = dyn_cast_if_present<BlockArgument>(access.address.root);
  int64_t length = std::max<int64_t>(
      root ? chip.cacheLineBytes / access.elementBytes : 0, vectorLength);
  Value shift = buildMisalignment(
      getMisalignment(access, length, chip).value_or(0), length, kernel);
  if (length == vectorLength)
    return shift;

  // The argument is only promised to suit the widest access.
  TileBuilder b(shift.getDefiningOp());
  b.setInsertionPointAfterValue(shift);
  Value address =
      b.resize(tt::PtrToIntOp::create(b, b.getI64Type(), root), b.getI32Type());
  Value vectors = b.binary<arith::ShRUIOp>(
      address, llvm::Log2_64(vectorLength * access.elementBytes));
  shift = b.binary<arith::AddIOp>(
      b.binary<arith::MulIOp>(vectors, vectorLength), shift);
  return b.binary<arith::AndIOp>(shift, length - 1);
}

bool RowAligner::peel() {
  SmallVector<arith::CmpIOp> tests = rows.findPeeledTests(*leader);
  if (tests.empty())
    return false;
  axis.fenceStores(dependences);
  return succeeded(peelEnds(axis, tests, buildShift(), rows.getVectorLength()));
}

bool RowAligner::rotate() {
  if (!rows.gainsByRotation())
    return false;
  axis.fenceStores(dependences);
  Value shift = buildShift();

  // Bounds are easier to see through before the rotation.
  llvm::SetVector<Block *> bodies;
  for (const Rows::Stream &stream : rows.getStreams())
    if (isa<scf::ForOp>(stream.op->getParentOp()))
      bodies.insert(stream.op->getBlock());
  tt::MakeRangeOp range = axis.getRanges().front();
  for (Block *body : bodies)
    versionBoundary(*body, analysis);
  if (std::optional<Axis> whole = Axis::find(range))
    (void)AxisRewriter(std::move(*whole)).rotate(shift);
  return true;
}

bool RowAligner::retileAll(ArrayRef<scf::ForOp> loops) {
  int64_t width = rows.getVectorLength() * partition.threads();
  if (!getPlan(kernel).widen || !axis.isAlone() ||
      !llvm::all_of(loops, [&](scf::ForOp loop) {
        return canWiden(loop, llvm::divideCeil(width, axis.getSize()),
                        dependences);
      }))
    width = axis.getSize();
  if (!leader && width == axis.getSize())
    return false;

  Value shift = buildShift();
  if (DominanceInfo().properlyDominates(shift, loops.front())) {
    auto endTests = llvm::map_to_vector(loops, [&](scf::ForOp loop) {
      return findEndTests(loop, axis, analysis);
    });
    axis.fenceStores(dependences, /*widens=*/width > axis.getSize());
    axis.resize(width);
    for (auto [loop, tests] : llvm::zip_equal(loops, endTests))
      shiftLoop(loop, axis, tests, shift, width);
  }
  return true;
}

bool RowAligner::run() {
  if (rows.getStreams().empty())
    return false;
  SmallVector<scf::ForOp> loops =
      findReductionLoops(axis, analysis, dependences);
  if (!loops.empty())
    return retileAll(loops);
  return leader && (peel() || rotate());
}

namespace {
struct AlignRows : tile::impl::AlignRowsPassBase<AlignRows> {
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    FailureOr<Partition> partition = getPartition(kernel);
    if (failed(partition))
      return signalPassFailure();

    std::optional<AddressAnalysis> analysis;
    std::optional<DependenceAnalysis> dependences;
    forEachAxis(kernel, [&](Axis axis) {
      if (!analysis)
        dependences.emplace(kernel, analysis.emplace(kernel));
      if (RowAligner(kernel, *partition, std::move(axis), *analysis,
                     *dependences)
              .run())
        analysis.reset();
    });
    kernel.walk([](tt::AccessOpInterface access) {
      takeFromPlan(access, &OpPlan::priority);
      takeFromPlan(access, &OpPlan::peel);
    });
  }
};
} // namespace
