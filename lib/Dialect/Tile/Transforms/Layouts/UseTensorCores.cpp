//===- UseTensorCores.cpp - Dots on tensor cores --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Chip/Costs.h"
#include "kiln/Dialect/SIMT/Transforms/Builders.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"
#include "kiln/Layout/Swizzle.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Dominance.h"
#include "llvm/ADT/TypeSwitch.h"

namespace kiln::tile {
#define GEN_PASS_DEF_USETENSORCORESPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// The high part of each f32 in `whole`, and the rest: as tf32 if `type` is
/// f32, and else in that type.
static std::pair<Value, Value> splitParts(TileBuilder &b, Value whole,
                                          Type type) {
  constexpr int64_t tf32Bits = -(1 << 13);
  if (!type.isF32()) {
    // A little less, so that the largest numbers do not round to infinity.
    Value shrink = simt::createFloat(b, whole.getType(), 1 - 0x1p-9);
    Value high = b.convert(b.binary<arith::MulFOp>(whole, shrink), type);
    Value rest =
        b.binary<arith::SubFOp>(whole, b.convert(high, b.getF32Type()));
    return {high, b.convert(rest, type)};
  }
  // The instruction itself leaves out the rest of a whole operand.
  Value bits =
      b.binary<arith::AndIOp>(b.bitcast(whole, b.getI32Type()), tf32Bits);
  return {whole, b.binary<arith::SubFOp>(whole, b.bitcast(bits, type))};
}

/// With each f32 split in two parts of `type`, three MMAs keep twice its bits.
static Value
multiplyInParts(TileBuilder &b, Value left, Value right, Value accumulator,
                Type type, function_ref<Value(Value, Value, Value)> multiply) {
  auto [lhs, lhsRest] = splitParts(b, left, type);
  auto [rhs, rhsRest] = splitParts(b, right, type);
  Value zero = b.constant(accumulator.getType(), 0);
  Value correction = multiply(lhs, rhsRest, multiply(lhsRest, rhs, zero));
  // The rest of an infinity is NaN.
  Value isNaN = arith::CmpFOp::create(b, arith::CmpFPredicate::UNO, correction,
                                      correction);
  correction = arith::SelectOp::create(b, isNaN, zero, correction);
  return b.binary<arith::AddFOp>(multiply(lhs, rhs, correction), accumulator);
}

/// For each bit of an index along k within one `instruction`, the bit of an
/// accumulator's column that the same place in a subgroup holds. Empty if they
/// are the same, or cannot be matched.
static SmallVector<int32_t> matchColumns(const MatrixInstruction &instruction) {
  const MatrixFragment &left = instruction.a, &sums = instruction.accumulator;
  SmallVector<int32_t> order(llvm::Log2_32(instruction.k), -1);
  for (auto [depth, column] : llvm::zip_equal(left.lanes, sums.lanes)) {
    if (depth / left.columns != column / sums.columns || !depth != !column ||
        column % sums.columns >= instruction.k)
      return {};
    if (depth % left.columns)
      order[llvm::Log2_32(depth)] = llvm::Log2_32(column);
  }
  // Registers take the other bits, in any order.
  for (int32_t bit = 0; llvm::is_contained(order, -1); ++bit)
    if (!llvm::is_contained(order, bit))
      *llvm::find(order, -1) = bit;
  return llvm::is_sorted(order) ? SmallVector<int32_t>() : order;
}

/// Renumbers `tile` along `axis`, so that bit b of an index is what bit
/// `order[b]` was.
static Value permuteBits(TileBuilder &b, Value tile, unsigned axis,
                         ArrayRef<int32_t> order) {
  ArrayRef<int64_t> shape = tt::getShape(tile.getType());
  int64_t after = llvm::product_of(shape.drop_front(axis + 1));
  auto count = static_cast<int32_t>(order.size());
  SmallVector<int64_t> bits(count + 2, 2);
  bits.front() = llvm::product_of(shape) / after >> count;
  bits.back() = after;
  SmallVector<int32_t> axes{0};
  for (int32_t bit : llvm::reverse(order))
    axes.push_back(count - bit);
  axes.push_back(count + 1);
  return b.reshape(tt::TransOp::create(b, b.reshape(tile, bits), axes), shape);
}

/// Whether `fragment` can be read in vectors only from rows that run along the
/// axis in which a step of one adds `step` to its index.
static bool needsRowsAlong(const Chip &chip, const MatrixFragment &fragment,
                           IndexBits step, unsigned elementBytes) {
  if (chip.hasMatrixLoad || chip.transposedLoadColumns)
    return false;
  return elementBytes <= 2 && ArrayRef(fragment.registers).take_front(2) ==
                                  ArrayRef({step, 2 * step});
}

/// Whether an instruction that reads shared memory itself takes rows that run
/// across k, with elements of so many `bytes`.
static bool canTranspose(const MatrixInstruction &instruction, unsigned bytes) {
  bool isFloat4 =
      instruction.aType == "i8" && instruction.accumulatorType == "f32";
  return bytes == 2 ||
         (bytes == 1 && instruction.usesTensorMemory && !isFloat4);
}

namespace {
/// The tile whose elements an operand only renumbers.
struct Origin {
  explicit Origin(Value operand) : tile(operand) {
    for (; onlyRenumbers(tile.getDefiningOp());
         tile = tile.getDefiningOp()->getOperand(0))
      if (auto transpose = tile.getDefiningOp<tt::TransOp>())
        transposes.push_back(transpose);
  }

  /// Where element `index` of the operand comes from.
  IndexBits getIndex(IndexBits index) const {
    for (tt::TransOp transpose : transposes)
      index = undoTranspose(index, transpose.getType().getShape(),
                            transpose.getOrder());
    return index;
  }

  Value tile;
  SmallVector<tt::TransOp> transposes;
};

class DotRewriter {
public:
  explicit DotRewriter(tt::FuncOp kernel);

  void rewrite(tt::DotOp dot, const MmaChoice &choice);
  void rewrite(tt::DotScaledOp dot, const MmaChoice &choice);

private:
  /// A shared tile that holds `operand`, whose axis `depth` is summed over and
  /// whose axis `width` is not.
  Value share(TileBuilder &b, Value operand, unsigned depth, unsigned width,
              const MatrixInstruction &instruction);
  /// The same in a given layout.
  Value share(TileBuilder &b, Value operand, const Layout &layout);
  Value fill(Value source, SharedType type, Operation *reader);
  /// Whether `source` is small, and ready in time to share the barrier of the
  /// last write in `block`.
  bool canJoinLastWrite(Value source, SharedType type, Block *block) const;
  /// The index bit along which `tile` was nearest in memory.
  IndexBits getNearestBit(Value tile) const;

  DenseMap<Operation *, IndexBits> nearestBits;
  DenseMap<std::pair<Value, Type>, Value> filled;
  /// Dots are rewritten in their order, so this precedes the current one.
  WriteOp lastWrite;
  /// What the writes that were moved up to share its barrier hold.
  int64_t earlyBytes = 0;
};

} // namespace

DotRewriter::DotRewriter(tt::FuncOp kernel) {
  AddressAnalysis analysis(kernel);
  kernel.walk([&](tt::LoadOp load) {
    if (SmallVector<IndexBits> order =
            Access(load.getPtr(), analysis).getOrder();
        !order.empty())
      nearestBits[load] = order.front();
  });
}

IndexBits DotRewriter::getNearestBit(Value tile) const {
  Operation *op = tile.getDefiningOp();
  while (op && !nearestBits.contains(op) &&
         op->hasTrait<OpTrait::Elementwise>() && op->getNumOperands())
    op = op->getOperand(0).getDefiningOp();
  return nearestBits.lookup_or(op, 1);
}

bool DotRewriter::canJoinLastWrite(Value source, SharedType type,
                                   Block *block) const {
  return lastWrite && lastWrite->getBlock() == block &&
         simt::getChip(lastWrite)->subgroupSize >= costs::earlyWriteLanes &&
         type.getBytes() <= costs::earlyWriteBytes &&
         earlyBytes + type.getBytes() <= costs::allEarlyWriteBytes &&
         DominanceInfo().properlyDominates(source, lastWrite);
}

Value DotRewriter::fill(Value source, SharedType type, Operation *reader) {
  Value &shared = filled[{source, type}];
  if (shared)
    return shared;
  auto load = source.getDefiningOp<tt::LoadOp>();
  bool isDirect = load && isPlainOperand(load);
  // As late as can be, but outside the loops that leave the source as it is.
  TileBuilder b(isDirect
                    ? load
                    : source.getParentBlock()->findAncestorOpInBlock(*reader));
  bool isEarly = !isDirect && canJoinLastWrite(source, type, b.getBlock());
  if (isEarly)
    b.setInsertionPointAfter(lastWrite);
  shared = AllocOp::create(b, type, /*stages=*/1);
  if (isDirect) {
    AsyncLoadOp::create(b, load.getPtr(), shared, load.getMask());
    return shared;
  }
  lastWrite = WriteOp::create(b, source, shared);
  earlyBytes = isEarly ? earlyBytes + type.getBytes() : 0;
  return shared;
}

Value DotRewriter::share(TileBuilder &b, Value operand, const Layout &layout) {
  Origin origin(operand);
  auto getType = [&](Value tile, const Layout &offsets) {
    return b.getType<SharedType>(cast<RankedTensorType>(tile.getType()),
                                 offsets[Level::Offset]);
  };
  Layout own =
      layout.compose([&](IndexBits index) { return origin.getIndex(index); });
  Value shared =
      fill(origin.tile, getType(origin.tile, own), &*b.getInsertionPoint());
  if (origin.tile == operand)
    return shared;
  return ViewOp::create(b, getType(operand, layout), shared, /*stage=*/nullptr);
}

Value DotRewriter::share(TileBuilder &b, Value operand, unsigned depth,
                         unsigned width, const MatrixInstruction &instruction) {
  // Rows run as they do in memory, if the instruction can read them so.
  // Otherwise the writes transpose them: an element is written once, but read
  // by several subgroups.
  auto type = cast<RankedTensorType>(operand.getType());
  ArrayRef<int64_t> shape = type.getShape();
  unsigned bytes = type.getElementTypeBitWidth() / 8;
  IndexBits inner = axisBits(shape, depth), outer = axisBits(shape, width);
  bool isLeft = depth > width;
  auto needsRows = [&](bool alongDepth) {
    const MatrixFragment &fragment = isLeft ? instruction.a : instruction.b;
    return !instruction.isAsync &&
           needsRowsAlong(*simt::getChip(&*b.getInsertionPoint()), fragment,
                          alongDepth == isLeft ? 1 : fragment.columns, bytes);
  };
  bool readsAcross = instruction.isAsync
                         ? canTranspose(instruction, bytes) &&
                               shape[width] * bytes > swizzleChunkBytes
                         : !needsRows(/*alongDepth=*/true);
  if (Origin origin(operand); needsRows(/*alongDepth=*/false) ||
                              (readsAcross && origin.getIndex(outer & -outer) ==
                                                  getNearestBit(origin.tile)))
    std::swap(inner, outer);
  return share(b, operand, makeSwizzled(allBits(shape), inner, outer, bytes));
}

void DotRewriter::rewrite(tt::DotOp dot, const MmaChoice &choice) {
  TileBuilder b(dot);
  const MatrixInstruction &instruction = *choice.instruction;
  unsigned columns = dot.getType().getRank() - 1, rows = columns - 1;
  bool staysInRegisters =
      !findSourceDots(dot.getA()).empty() || getOpPlan(dot).leftInRegisters;
  bool isInParts = getElementTypeOrSelf(dot.getA()).isF32() &&
                   llvm::is_contained({"tf32", "bf16"}, instruction.aType) &&
                   dot.getInputPrecision() != tt::InputPrecision::TF32;
  // A lone subgroup has the whole right operand anyway, and splits it there.
  bool holdsRight = isInParts && choice.types.b.isF32() &&
                    choice.subgroups.empty() &&
                    !findSourceDots(dot.getB()).empty();
  auto multiply = [&](Value lhs, Value rhs, Value accumulator) -> Value {
    if (!staysInRegisters)
      lhs = share(b, lhs, columns, rows, instruction);
    if (!holdsRight)
      rhs = share(b, rhs, rows, columns, instruction);
    return MmaOp::create(b, accumulator.getType(), instruction.getShape(),
                         choice.subgroups, lhs, rhs, accumulator,
                         /*scales=*/ValueRange());
  };

  Value lhs = dot.getA(), rhs = dot.getB();
  if (!isInParts) {
    lhs = b.convert(lhs, choice.types.a);
    rhs = b.convert(rhs, choice.types.b);
  }
  // The order along k is free. If threads write the right operand anyway, one
  // dot's result can be the next one's left operand where it lies.
  if (SmallVector<int32_t> order = matchColumns(instruction);
      !order.empty() && !findSourceDots(lhs).empty() &&
      !findSourceDots(rhs).empty()) {
    lhs = permuteBits(b, lhs, columns, order);
    rhs = permuteBits(b, rhs, rows, order);
  }
  Value accumulator = b.convert(dot.getC(), choice.types.accumulator);
  if (isInParts)
    accumulator =
        multiplyInParts(b, lhs, rhs, accumulator, choice.types.a, multiply);
  else if (instruction.isImprecise &&
           dot.getMaxNumImpreciseAcc() ==
               dot.getA().getType().getShape().back())
    accumulator = b.binary<arith::AddFOp>(
        multiply(lhs, rhs, b.constant(accumulator.getType(), 0)), accumulator);
  else
    accumulator = multiply(lhs, rhs, accumulator);
  dot.replaceAllUsesWith(
      b.convert(accumulator, dot.getType().getElementType()));
  dot.erase();
}

void DotRewriter::rewrite(tt::DotScaledOp dot, const MmaChoice &choice) {
  TileBuilder b(dot);
  const MatrixInstruction &instruction = *choice.instruction;
  unsigned columns = dot.getType().getRank() - 1, rows = columns - 1;
  Value lhs = dot.getA();
  if (instruction.usesTensorMemory || findSourceDots(lhs).empty())
    lhs = share(b, lhs, columns, rows, instruction);
  Value rhs = share(b, dot.getB(), rows, columns, instruction);
  SmallVector<Value, 2> scales;
  for (Value tile : {dot.getAScale(), dot.getBScale()})
    if (tile)
      scales.push_back(
          instruction.usesTensorMemory
              ? share(b, tile, getTmemScaleLayout(tt::getShape(tile.getType())))
              : share(b, tile, columns, rows, instruction));
  Value accumulator =
      MmaOp::create(b, dot.getType(), instruction.getShape(), choice.subgroups,
                    lhs, rhs, dot.getC(), scales);
  dot.replaceAllUsesWith(accumulator);
  dot.erase();
}

namespace {
struct UseTensorCores : tile::impl::UseTensorCoresPassBase<UseTensorCores> {
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    FailureOr<Partition> partition = getPartition(kernel);
    if (failed(partition))
      return signalPassFailure();
    MmaSelector selector(kernel, partition->subgroups);
    if (selector.getDots().empty())
      return markAllAnalysesPreserved();

    DotRewriter rewriter(kernel);
    for (Operation *dot : selector.getDots())
      llvm::TypeSwitch<Operation *>(dot).Case<tt::DotOp, tt::DotScaledOp>(
          [&](auto op) { rewriter.rewrite(op, *selector.select(dot)); });
    eraseDeadOps(kernel);
  }
};
} // namespace
