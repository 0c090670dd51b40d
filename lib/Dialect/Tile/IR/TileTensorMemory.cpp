//===- TileTensorMemory.cpp - tcgen05 and its memory ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/Tile/IR/Tile.h"
#include "kiln/Layout/Swizzle.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

static constexpr unsigned lanes = 128, quarters = 4, wordBits = 32;
static constexpr unsigned scalesPerWord = MatrixInstruction::scalesPerWord;

int64_t tile::countTmemColumns(ArrayRef<int64_t> shape, unsigned bits,
                               unsigned rows) {
  return llvm::product_of(shape) / rows * bits / wordBits;
}

/// Each quarter of the lanes has a copy of all scales.
int64_t tile::countTmemScaleColumns(ArrayRef<int64_t> shape, int64_t runs) {
  int64_t lines =
      llvm::product_of(shape.drop_back(2)) * llvm::sum_of(shape.take_back(2));
  return lines * runs / scalesPerWord / (lanes / quarters);
}

/// One copy takes a word of scales from each of 128 rows. It fills a lane with
/// the 16 bytes of four rows that are 32 apart.
Layout tile::getTmemScaleLayout(ArrayRef<int64_t> shape) {
  IndexBits runs = shape.back(), rows = axisBits(shape, shape.size() - 2);
  IndexBits word = scalesPerWord - 1, ofLane = (lanes / quarters - 1) * runs;
  IndexBits inLane = (lanes - 1) * runs & ~ofLane;
  Layout::Bases offsets;
  for (IndexBits field : {word, inLane, ofLane, rows & ~inLane & ~ofLane,
                          allBits(shape) & ~rows & ~word})
    llvm::append_range(offsets, eachBit(field));
  return Layout::shared(offsets);
}

//===----------------------------------------------------------------------===//
// TmemType
//===----------------------------------------------------------------------===//

LogicalResult TmemType::verify(function_ref<InFlightDiagnostic()> emitError,
                               RankedTensorType tile, unsigned rows) {
  if (rows != lanes && rows != lanes / 2)
    return emitError() << "an instruction takes 64 or 128 rows";
  if (!tile.getElementType().isIntOrFloat() ||
      !llvm::is_contained({8U, 16U, 32U}, tile.getElementTypeBitWidth()))
    return emitError() << "tensor memory holds numbers of 8, 16 or 32 bits";
  if (tile.getRank() < 2 || tile.getEncoding() ||
      !llvm::all_of(tile.getShape(), llvm::isPowerOf2_64) ||
      tile.getShape().drop_back().back() < rows)
    return emitError() << "tensor memory holds matrices of at least " << rows
                       << " rows, without a layout";
  return success();
}

int64_t TmemType::getColumns() const {
  return countTmemColumns(getTile().getShape(),
                          getTile().getElementTypeBitWidth(), getRows());
}

uint32_t TmemType::getOffset(IndexBits index) const {
  constexpr unsigned laneShift = 16;
  IndexBits width = getTile().getShape().back(), row = index / width;
  unsigned own = getRows() / quarters;
  uint32_t lane = row % getRows() / own * (lanes / quarters) + row % own;
  IndexBits element = row / getRows() * width + index % width;
  return lane << laneShift |
         element * getTile().getElementTypeBitWidth() / wordBits;
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

/// Four lanes hold runs of one or two words of a row, eight such quads eight
/// rows, and each of four subgroups the rows in its quarter of the lanes.
static LogicalResult verifyMove(Operation *op, RankedTensorType held,
                                TmemType tmem) {
  if (held.dropEncoding() != tmem.getTile())
    return op->emitOpError("must keep the tile's type");
  auto attribute = dyn_cast_if_present<LayoutAttr>(held.getEncoding());
  if (!attribute)
    return success();
  const Layout &layout = attribute.getValue();
  IndexBits width = held.getShape().back(), own = tmem.getRows() / quarters;
  auto hasRuns = [&](unsigned words) {
    IndexBits run = words * wordBits / held.getElementTypeBitWidth();
    IndexBits registers = (run - 1) | 8 * width;
    return 4 * run <= width &&
           layout[Level::Lane] ==
               ArrayRef({run, 2 * run, width, 2 * width, 4 * width}) &&
           (layout.span(Level::Register) & registers) == registers;
  };
  if ((!hasRuns(1) && !hasRuns(2)) ||
      layout[Level::Subgroup].take_front(2) !=
          ArrayRef({own * width, 2 * own * width}))
    return op->emitOpError("has a layout that cannot reach tensor memory");
  return success();
}

LogicalResult TmemWriteOp::verify() {
  return verifyMove(*this, getSource().getType(), getDestination().getType());
}

LogicalResult TmemReadOp::verify() {
  return verifyMove(*this, getType(), getSource().getType());
}

RankedTensorType TmemMmaOp::getATile() {
  auto shared = dyn_cast<SharedType>(getA().getType());
  return shared ? shared.getTile() : cast<TmemType>(getA().getType()).getTile();
}

static const MatrixInstruction *requireInstruction(TmemMmaOp op) {
  return simt::requireMatrixInstruction(
      op, op.getShape(), op.getATile().getElementType(),
      op.getB().getType().getTile().getElementType(),
      op.getC().getType().getTile().getElementType());
}

const MatrixInstruction &TmemMmaOp::getInstruction() {
  return *requireInstruction(*this);
}

static LogicalResult verifyScales(TmemMmaOp op, unsigned run) {
  ArrayRef<int64_t> c = op.getC().getType().getTile().getShape();
  int64_t runs = run ? op.getATile().getShape().back() / run : 0;
  if (op.getScales().size() != 2 || !op.getScratch() || runs < scalesPerWord)
    return op.emitOpError("needs a word of scales for both operands, scratch "
                          "for them, and an instruction that takes them");
  for (auto [scales, lines] : llvm::zip_equal(op.getScales(), c.take_back(2))) {
    SmallVector<int64_t> shape(c.drop_back(2));
    shape.append({lines, runs});
    auto expected = SharedType::get(
        op.getContext(),
        RankedTensorType::get(shape, IntegerType::get(op.getContext(), 8)),
        getTmemScaleLayout(shape)[Level::Offset]);
    if (scales.getType() != expected)
      return op.emitOpError("needs the scales ") << expected;
  }
  return success();
}

LogicalResult TmemMmaOp::verify() {
  const MatrixInstruction *instruction = requireInstruction(*this);
  if (!instruction)
    return failure();
  if (!instruction->usesTensorMemory)
    return emitOpError("names an instruction without tensor memory");

  ArrayRef<int64_t> c = getC().getType().getTile().getShape();
  int64_t depth = getATile().getShape().back();
  SmallVector<int64_t> a(c), b(c);
  a.back() = b[b.size() - 2] = depth;
  if (getATile().getShape() != ArrayRef(a) ||
      getB().getType().getTile().getShape() != ArrayRef(b))
    return emitOpError("has operands whose shapes do not give its result's");
  if (c.back() < instruction->n || depth < instruction->k)
    return emitOpError("is smaller than its instruction");

  for (Type type : getOperands().take_front(3).getTypes()) {
    auto shared = dyn_cast<SharedType>(type);
    if (shared ? !matchSwizzled(shared.getLayout(), shared.getTile().getShape(),
                                shared.getElementBytes())
               : cast<TmemType>(type).getRows() != instruction->m)
      return emitOpError("has an operand that its instruction cannot read");
  }
  return getScales().empty() ? success()
                             : verifyScales(*this, instruction->scaleRun);
}

static LogicalResult verifyHandoff(Operation *op, Value handoff) {
  if (!handoff.getDefiningOp<HandoffOp>())
    return op->emitOpError("must take the result of a 'tile.handoff'");
  return success();
}

LogicalResult HandoffSignalOp::verify() {
  return verifyHandoff(*this, getHandoff());
}

LogicalResult HandoffWaitOp::verify() {
  return verifyHandoff(*this, getHandoff());
}
