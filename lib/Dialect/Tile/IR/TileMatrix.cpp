//===- TileMatrix.cpp - Shared tiles and MMAs -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/Tile/IR/Tile.h"
#include "kiln/Layout/Swizzle.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

LogicalResult SharedType::verify(function_ref<InFlightDiagnostic()> emitError,
                                 RankedTensorType tile,
                                 ArrayRef<IndexBits> offsets) {
  if (!tile.hasStaticShape() || !tile.getElementType().isIntOrFloat() ||
      !llvm::is_contained({8U, 16U, 32U, 64U}, tile.getElementTypeBitWidth()))
    return emitError() << "a shared tile holds numbers of whole bytes";
  Layout layout = Layout::shared(offsets);
  if (offsets.size() > 30 ||
      layout.size(Level::Offset) != tile.getNumElements() ||
      !llvm::all_of(eachBit(tile.getNumElements() - 1),
                    [&](IndexBits bit) { return layout.locate(bit); }))
    return emitError() << "a shared tile needs one offset for each element";
  return success();
}

/// The shape and the elements of a tile in registers or in shared memory.
static RankedTensorType getPlainTile(Type type) {
  if (auto shared = dyn_cast<SharedType>(type))
    type = shared.getTile();
  return cast<RankedTensorType>(type).dropEncoding();
}

static LogicalResult verifyFills(Operation *op, Type source,
                                 SharedType destination) {
  if (getPlainTile(source) != getPlainTile(destination))
    return op->emitOpError("must fill a tile of its source's type");
  return success();
}

LogicalResult WriteOp::verify() {
  return verifyFills(*this, getSource().getType(), getDestination().getType());
}

LogicalResult ReadOp::verify() {
  if (getPlainTile(getSource().getType()) != getPlainTile(getType()))
    return emitOpError("must give a tile of its source's type");
  return success();
}

LogicalResult AsyncLoadOp::verify() {
  if (cast<tt::PointerType>(getSource().getType().getElementType())
          .getAddressSpace() != tt::kGlobalAddressSpace)
    return emitOpError("must read global memory");
  return verifyFills(*this, tt::getPointeeType(getSource().getType()),
                     getDestination().getType());
}

LogicalResult ViewOp::verify() {
  if (getSource().getType().getBytes() != getType().getBytes())
    return emitOpError("must keep the tile's size");
  return success();
}

//===----------------------------------------------------------------------===//
// MmaOp
//===----------------------------------------------------------------------===//

static const MatrixInstruction *requireInstruction(MmaOp op) {
  return simt::requireMatrixInstruction(
      op, op.getShape(), getPlainTile(op.getA().getType()).getElementType(),
      getPlainTile(op.getB().getType()).getElementType(),
      op.getType().getElementType());
}

const MatrixInstruction &MmaOp::getInstruction() {
  return *requireInstruction(*this);
}

int64_t MmaOp::getDepth() {
  return getPlainTile(getA().getType()).getShape().back();
}

IndexBits MmaOp::getAIndex(IndexBits index) {
  return index / getType().getShape().back() * getDepth();
}

IndexBits MmaOp::getBIndex(IndexBits index) {
  ArrayRef<int64_t> matrix = getType().getShape().take_back(2);
  return index / (matrix[0] * matrix[1]) * getDepth() * matrix[1] +
         index % matrix[1];
}

IndexBits MmaOp::getScaleIndex(unsigned operand, IndexBits index) {
  IndexBits columns = getType().getShape().back();
  IndexBits first =
      operand == 0 ? getAIndex(index)
                   : getBIndex(index & -columns) + index % columns * getDepth();
  return first / getInstruction().scaleRun;
}

static Layout getFragmentLayout(MmaOp op, Value matrix,
                                const MatrixFragment &fragment,
                                function_ref<IndexBits(IndexBits)> getIndex) {
  ArrayRef<int64_t> shape = getPlainTile(matrix.getType()).getShape();
  return fragment.embed(shape.back())
      .repeat(allBits(shape), llvm::map_to_vector(op.getSubgroups(), getIndex));
}

Layout MmaOp::getALayout() {
  return getFragmentLayout(*this, getA(), getInstruction().a,
                           [&](IndexBits index) { return getAIndex(index); });
}

Layout MmaOp::getBLayout() {
  return getFragmentLayout(*this, getB(), getInstruction().b,
                           [&](IndexBits index) { return getBIndex(index); });
}

Layout MmaOp::getAccumulatorLayout() {
  return getFragmentLayout(*this, getC(), getInstruction().accumulator,
                           [](IndexBits index) { return index; });
}

Layout MmaOp::getScaleLayout(unsigned operand) {
  return getFragmentLayout(
      *this, getScales()[operand], getInstruction().scales[operand],
      [&](IndexBits index) { return getScaleIndex(operand, index); });
}

void MmaOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  effects.emplace_back(MemoryEffects::Read::get());
  // Waits count the MMAs in flight, so none of those may be erased.
  if (getInFlight())
    effects.emplace_back(MemoryEffects::Write::get());
}

static LogicalResult verifyScales(MmaOp op, unsigned run) {
  if (!run)
    return op.emitOpError("names an instruction that takes no scales");
  ArrayRef<int64_t> accumulator = op.getType().getShape();
  auto getScalesType = [&](int64_t lines) {
    SmallVector<int64_t> shape(accumulator.drop_back(2));
    shape.append({lines, op.getDepth() / run});
    return RankedTensorType::get(shape, IntegerType::get(op.getContext(), 8));
  };
  auto expected = llvm::map_to_vector(accumulator.take_back(2), getScalesType);
  if (llvm::map_to_vector(op.getScales().getTypes(), getPlainTile) != expected)
    return op.emitOpError("needs the scales ")
           << expected.front() << " and " << expected.back();
  return success();
}

LogicalResult MmaOp::verify() {
  ArrayRef<int64_t> accumulator = getType().getShape();
  if (accumulator.size() < 2 || getPlainTile(getA().getType()).getRank() < 2)
    return emitOpError("must multiply matrices");
  SmallVector<int64_t> a(accumulator), b(accumulator);
  int64_t rows = accumulator[accumulator.size() - 2],
          columns = accumulator.back();
  a.back() = b[b.size() - 2] = getDepth();
  if (getPlainTile(getA().getType()).getShape() != ArrayRef(a) ||
      getPlainTile(getB().getType()).getShape() != ArrayRef(b))
    return emitOpError("has operands whose shapes do not give its result's");

  const MatrixInstruction *instruction = requireInstruction(*this);
  if (!instruction)
    return failure();
  if (rows < instruction->m || columns < instruction->n ||
      getDepth() < instruction->k)
    return emitOpError("is smaller than its instruction");
  if (getInFlight() && !instruction->isAsync)
    return emitOpError("cannot leave a synchronous instruction in flight");
  if (!getScales().empty() &&
      failed(verifyScales(*this, instruction->scaleRun)))
    return failure();

  for (Value operand : {getA(), getB()})
    if (auto shared = dyn_cast<SharedType>(operand.getType());
        shared && instruction->isAsync &&
        !matchSwizzled(shared.getLayout(), shared.getTile().getShape(),
                       shared.getElementBytes()))
      return emitOpError("has an operand that its instruction cannot read");

  // The subgroups that issue an instruction share its rows; others take whole
  // fragments.
  const MatrixFragment &fragment = instruction->accumulator;
  IndexBits inside =
      (fragment.countRows() - 1) * columns + fragment.columns - 1;
  unsigned ownRows = instruction->m / instruction->subgroups;
  SmallVector<IndexBits> warpgroup =
      eachBit((instruction->m - ownRows) * columns);
  SmallVector<IndexBits> subgroups(getSubgroups());
  if (ArrayRef(subgroups).take_front(warpgroup.size()) != ArrayRef(warpgroup) ||
      (llvm::sum_of(llvm::drop_begin(subgroups, warpgroup.size())) & inside) ||
      !getAccumulatorLayout().distributes(getType().getNumElements()))
    return emitOpError("has subgroups that do not fit its instruction");

  if (instruction->isAsync && !isa<SharedType>(getB().getType()))
    return emitOpError("has a right operand that is not in shared memory");
  auto isMisplaced = [](Value tile, function_ref<Layout()> getLayout) {
    auto type = dyn_cast<RankedTensorType>(tile.getType());
    return type && type.getEncoding() && type != withLayout(type, getLayout());
  };
  if (isMisplaced(getA(), [&] { return getALayout(); }) ||
      isMisplaced(getB(), [&] { return getBLayout(); }) ||
      isMisplaced(getC(), [&] { return getAccumulatorLayout(); }))
    return emitOpError("has a tile that is not in its instruction's layout");
  return success();
}

//===----------------------------------------------------------------------===//
// Boxes
//===----------------------------------------------------------------------===//

static LogicalResult verifyBoxes(Operation *op, Value map,
                                 ValueRange coordinates, int64_t columns,
                                 int64_t rows, int64_t blocks = 1) {
  if (failed(simt::verifyCoordinates(op, map, coordinates)))
    return failure();
  ArrayRef<unsigned> box = simt::getTensorMap(map).getBox();
  if (box.size() < 2 || llvm::product_of(box.drop_front(2)) != 1 ||
      columns % box[0] || rows % (box[1] * blocks))
    return op->emitOpError("must move a matrix of whole boxes");
  return success();
}

LogicalResult PipelineOp::verify() {
  if (getBlocks() == 1)
    return success();
  if (getCopied())
    return emitOpError("cannot be copied for other blocks");
  constexpr unsigned mostBlocks = 8;
  if (getBlocks() > mostBlocks)
    return emitOpError("cannot span more than ") << mostBlocks << " blocks";
  Plan plan = (*this)->getParentOfType<tt::FuncOp>() ? getPlan(*this) : Plan();
  if (plan.multicast != getBlocks() || plan.cluster || plan.accumulatorStages)
    return emitOpError("needs a plan with multicast = ")
           << getBlocks() << ", and with no cluster or accumulator_stages";
  return success();
}

LogicalResult TMALoadOp::verify() {
  auto pipeline = getPipeline().getDefiningOp<PipelineOp>();
  return verifyBoxes(*this, getMap(), getCoordinates(), getExtent()[0],
                     getExtent()[1], pipeline ? pipeline.getBlocks() : 1);
}

LogicalResult TMAStoreOp::verify() {
  auto buffers = getStaging().getDefiningOp<AllocOp>();
  if (!buffers || !llvm::isPowerOf2_32(buffers.getStages()) ||
      buffers.getStages() < 2 * getPlan(*this).warps.value_or(1))
    return emitOpError("needs a tile.alloc with a power of two of buffers, and "
                       "two or more for each subgroup");
  int64_t columns = getSource().getType().getShape().back();
  return verifyBoxes(*this, getMap(), getCoordinates(), columns,
                     getSource().getType().getNumElements() / columns);
}
