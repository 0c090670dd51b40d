//===- UseBlockLoads.cpp - Operands straight into registers ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/BlockSource.h"
#include "kiln/Analysis/TMA.h"
#include "kiln/Chip/BlockLoad.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

namespace kiln::tile {
#define GEN_PASS_DEF_USEBLOCKLOADSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// The operands that place the tile of `load`, as `tile.load_blocks` takes
/// them.
static SmallVector<Value> buildSurface(TileBuilder &b, AsyncLoadOp load,
                                       const Surface &surface) {
  auto narrow = [&](Value wide) { return b.resize(wide, b.getI32Type()); };
  // A line before the tile makes even an empty one's surface wide enough.
  Value address = surface.buildAddress(b);
  Value x = b.binary<arith::AddIOp>(
      b.binary<arith::AndIOp>(address, BlockLoad::lineBytes - 1),
      BlockLoad::lineBytes);
  Value base = tt::IntToPtrOp::create(b, getElementTypeOrSelf(load.getSource()),
                                      b.binary<arith::SubIOp>(address, x));
  Value bytes = b.binary<arith::MulIOp>(
      surface.buildCount(b, surface.getInnerAxis()),
      load.getDestination().getType().getElementBytes());
  // A surface has at least one row. If the mask leaves none, the tile is below.
  Value rows = narrow(surface.buildCount(b, 1 - surface.getInnerAxis()));
  Value height = b.binary<arith::MaxSIOp>(rows, 1);
  return {base,      narrow(b.binary<arith::AddIOp>(x, bytes)),
          height,    narrow(surface.buildPitch(b)),
          narrow(x), b.binary<arith::SubIOp>(height, rows)};
}

/// Whether `value` can be computed for any iteration of `loop`.
static bool followsFromCounter(Value value, scf::ForOp loop) {
  if (loop.isDefinedOutsideOfLoop(value) || value == loop.getInductionVar())
    return true;
  Operation *op = value.getDefiningOp();
  return op && isPure(op) && !op->getNumRegions() &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return followsFromCounter(operand, loop);
         });
}

/// Prefetches what `load` will need so many iterations later.
static void prefetch(TileBuilder &b, AsyncLoadOp load, unsigned inner,
                     ArrayRef<Value> surface, unsigned iterations) {
  auto loop = dyn_cast<scf::ForOp>(load->getParentOp());
  if (!loop || !iterations || !llvm::all_of(surface, [&](Value operand) {
        return followsFromCounter(operand, loop);
      }))
    return;
  Value counter = loop.getInductionVar();
  Value distance = b.binary<arith::MulIOp>(loop.getStep(), iterations);
  IRMapping later;
  later.map(counter, b.binary<arith::AddIOp>(counter, distance));
  auto operands = llvm::map_to_vector(surface, [&](Value operand) {
    return b.recompute(operand, loop.getRegion(), later);
  });
  Value comes =
      b.compare(arith::CmpIPredicate::ult, distance,
                b.binary<arith::SubIOp>(loop.getUpperBound(), counter));
  Value height = operands[2], &y = operands.back();
  y = arith::SelectOp::create(b, comes, y, height);

  SharedType type = load.getDestination().getType();
  ArrayRef<int64_t> shape = type.getTile().getShape();
  PrefetchBlocksOp::create(
      b, TypeRange(), operands,
      {.bytes = b.getI32IntegerAttr(shape[inner] * type.getElementBytes()),
       .rows = b.getI32IntegerAttr(shape[1 - inner])});
}

namespace {
/// Where an operand of an MMA lies.
struct Source {
  SmallVector<Value> surface;
  bool isTransposed;
};
} // namespace

/// Loads the left or the right operand of `step`, from `first` on along K.
static Value loadOperand(MmaOp step, bool isLeft, const Source &source,
                         int64_t first) {
  TileBuilder b(step);
  auto type = cast<RankedTensorType>(step->getOperand(!isLeft).getType());
  bool isPacked = !isLeft && !source.isTransposed;
  SmallVector<Value> surface = source.surface;
  Value &start = surface.end()[isPacked ? -1 : -2];
  start = b.binary<arith::AddIOp>(
      start, isPacked ? first : first * type.getElementTypeBitWidth() / 8);
  auto blocks = LoadBlocksOp::create(
      b, withLayout(type, isLeft ? step.getALayout() : step.getBLayout()),
      surface, LoadBlocksOp::Properties());
  blocks.setPacked(isPacked);
  blocks.setTransposed(source.isTransposed);
  return blocks;
}

/// Walks along K by one line of the left operand at a time, so that registers
/// hold no more of the operands than that.
static void multiply(MmaOp mma, const Source &left, const Source &right) {
  auto shared = cast<SharedType>(mma.getA().getType());
  int64_t depth = BlockLoad::lineBytes / shared.getElementBytes();
  Type element = shared.getTile().getElementType();
  ArrayRef<int64_t> shape = mma.getType().getShape();
  TileBuilder b(mma);
  Value sum = mma.getC();
  for (int64_t first = 0; first < mma.getDepth(); first += depth) {
    // An MMA takes its layouts from its operands' shapes.
    Value lhs = ub::PoisonOp::create(
              b, RankedTensorType::get({shape[0], depth}, element)),
          rhs = ub::PoisonOp::create(
              b, RankedTensorType::get({depth, shape[1]}, element));
    auto step = cast<MmaOp>(b.clone(*mma));
    step->setOperands({lhs, rhs, sum});
    step->setOperands({loadOperand(step, /*isLeft=*/true, left, first),
                       loadOperand(step, /*isLeft=*/false, right, first), sum});
    sum = step;
  }
  mma.replaceAllUsesWith(sum);
  mma.erase();
}

static LogicalResult useBlockLoads(tt::FuncOp kernel,
                                   ArrayRef<AsyncLoadOp> loads) {
  // All is asked first, while the analyses know every op.
  AddressAnalysis addresses(kernel);
  DependenceAnalysis dependences(kernel, addresses);
  SmallVector<BlockSource, 0> operands;
  llvm::SetVector<Operation *> overwrites;
  for (AsyncLoadOp load : loads) {
    llvm::Expected<BlockSource> found =
        BlockSource::find(load, addresses, dependences);
    if (!found)
      return load.emitError("block loads cannot make this load: ")
             << toString(found.takeError());
    operands.push_back(std::move(*found));
    for (const Dependence &next :
         dependences.findSuccessors(load, kernel.getOperation()))
      overwrites.insert(next.later);
  }

  llvm::MapVector<MmaOp, std::array<Source, 2>> sources;
  for (auto [load, found] : llvm::zip_equal(loads, operands)) {
    simt::narrowGuard(kernel, found.surface->getCondition());
    TileBuilder b(load);
    SmallVector<Value> surface = buildSurface(b, load, *found.surface);
    prefetch(b, load, found.surface->getInnerAxis(), surface,
             getOpPlan(load).stages.value_or(1) - 1);
    for (auto [operand, isTransposed] : found.uses)
      sources[cast<MmaOp>(operand->getOwner())][operand->getOperandNumber()] = {
          surface, isTransposed};
    load->erase();
  }
  for (auto &[mma, pair] : sources) {
    if (pair[0].surface.empty() || pair[1].surface.empty())
      return mma.emitError("needs block loads for both operands");
    multiply(mma, pair[0], pair[1]);
  }
  for (Operation *write : overwrites) {
    TileBuilder b(write);
    gpu::BarrierOp::create(b);
  }
  eraseDeadOps(kernel);
  return success();
}

namespace {
struct UseBlockLoads : tile::impl::UseBlockLoadsPassBase<UseBlockLoads> {
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    auto loads =
        llvm::filter_to_vector(getAsyncLoads(kernel), [](Operation *op) {
          return getOpPlan(op).transfer == Transfer::Blocks;
        });
    if (loads.empty())
      return markAllAnalysesPreserved();
    if (failed(requireLayouts(kernel)) || failed(useBlockLoads(kernel, loads)))
      signalPassFailure();
  }
};
} // namespace
