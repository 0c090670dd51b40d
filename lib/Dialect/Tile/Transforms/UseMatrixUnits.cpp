//===- UseMatrixUnits.cpp - Dots as matrix instructions -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "MatrixChoice.h"
#include "Residency.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Layout/Swizzle.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace kiln::tile {
#define GEN_PASS_DEF_USEMATRIXUNITSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

/// The types in which `dot` may be computed, the best first.
static SmallVector<MatrixTypes> getPossibleTypes(Operation *dot) {
  Builder builder(dot);
  MatrixTypes given{getElementTypeOrSelf(dot->getOperand(0)),
                    getElementTypeOrSelf(dot->getOperand(1)),
                    getElementTypeOrSelf(dot->getResult(0))};
  if (given.sum.isFloat(16))
    given.sum = builder.getF32Type();
  if (given.a.isFloat(8) && given.b.isFloat(8))
    return {given, {builder.getF16Type(), builder.getF16Type(), given.sum}};
  return {given};
}

static int64_t getBytes(Value factor, Type element) {
  return countElements(factor) * getStorageBytes(element);
}

/// The shared memory that is left beside the right factor of `dot`.
static int64_t getSpareBytes(Operation *dot, MatrixTypes types) {
  return simt::getChip(dot)->maxSharedBytesPerBlock -
         getBytes(dot->getOperand(1), types.b);
}

static std::optional<MatrixTypes> chooseTypes(Operation *dot,
                                              unsigned subgroups) {
  for (MatrixTypes types : getPossibleTypes(dot))
    if ((isa<tt::DotScaledOp>(dot) || getSpareBytes(dot, types) >= 0) &&
        planDot(dot, types, subgroups, /*isChained=*/true))
      return types;
  return std::nullopt;
}

/// With each f32 split into a tf32 and the rest, three products keep nearly all
/// of its bits.
static Value
multiplyInParts(TileBuilder &b, Value lhs, Value rhs, Value sums,
                function_ref<Value(Value, Value, Value)> multiply) {
  constexpr int64_t tf32Bits = -(1 << 13);
  auto split = [&](Value whole) {
    Value bits =
        b.binary<arith::AndIOp>(b.bitcast(whole, b.getI32Type()), tf32Bits);
    Value high = b.bitcast(bits, b.getF32Type());
    return std::pair(high, b.binary<arith::SubFOp>(whole, high));
  };
  auto [lhsHigh, lhsLow] = split(lhs);
  auto [rhsHigh, rhsLow] = split(rhs);
  Value zero = b.constant(sums.getType(), 0);
  Value correction = multiply(lhsHigh, rhsLow, multiply(lhsLow, rhsHigh, zero));
  // The rest of an infinity is NaN.
  Value isNaN = arith::CmpFOp::create(b, arith::CmpFPredicate::UNO, correction,
                                      correction);
  correction = arith::SelectOp::create(b, isNaN, zero, correction);
  return b.binary<arith::AddFOp>(multiply(lhs, rhs, correction), sums);
}

//===----------------------------------------------------------------------===//
// Factors
//===----------------------------------------------------------------------===//

/// Whether nothing but dots needs `tile`, and they as a factor.
static bool isOnlyFactor(Value tile) {
  return llvm::all_of(tile.getUses(), [](OpOperand &use) {
    Operation *user = use.getOwner();
    return onlyRenumbers(user) ? isOnlyFactor(user->getResult(0))
                               : isa<tt::DotOp, tt::DotScaledOp>(user) &&
                                     use.getOperandNumber() < 2;
  });
}

static bool canBypassRegisters(tt::LoadOp load) {
  Value other = load.getOther();
  return !load.getIsVolatile() && isGlobal(load.getPtr()) &&
         (!other || matchPattern(other, m_Zero()) ||
          matchPattern(other, m_PosZeroFloat())) &&
         isOnlyFactor(load);
}

namespace {

class DotRewriter {
public:
  DotRewriter(tt::FuncOp kernel, unsigned subgroups);

  void rewrite(tt::DotOp dot, MatrixTypes types, bool isChained);
  void rewrite(tt::DotScaledOp dot, MatrixTypes types, bool isChained);

private:
  /// A shared tile that holds `factor`, whose axis `depth` is summed over and
  /// whose axis `width` is not.
  Value share(TileBuilder &b, Value factor, unsigned depth, unsigned width,
              const MatrixInstruction &instruction);
  Value fill(Value source, SharedType type, Operation *reader);
  /// The index bit along which `tile` was nearest in memory.
  IndexBits getNearestBit(Value tile) const;

  unsigned subgroups;
  DenseMap<Operation *, IndexBits> nearestBits;
  DenseMap<std::pair<Value, Type>, Value> filled;
};

} // namespace

DotRewriter::DotRewriter(tt::FuncOp kernel, unsigned subgroups)
    : subgroups(subgroups) {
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

Value DotRewriter::fill(Value source, SharedType type, Operation *reader) {
  Value &shared = filled[{source, type}];
  if (shared)
    return shared;
  auto load = source.getDefiningOp<tt::LoadOp>();
  bool isFetched = load && canBypassRegisters(load);
  // As late as can be, but outside the loops that leave the source as it is.
  TileBuilder b(isFetched
                    ? load
                    : source.getParentBlock()->findAncestorOpInBlock(*reader));
  shared = AllocOp::create(b, type, /*stages=*/1);
  if (isFetched)
    AsyncLoadOp::create(b, load.getPtr(), shared, load.getMask());
  else
    WriteOp::create(b, source, shared);
  return shared;
}

Value DotRewriter::share(TileBuilder &b, Value factor, unsigned depth,
                         unsigned width, const MatrixInstruction &instruction) {
  auto type = cast<RankedTensorType>(factor.getType());
  Value source = factor;
  SmallVector<tt::TransOp> transposes;
  for (; onlyRenumbers(source.getDefiningOp());
       source = source.getDefiningOp()->getOperand(0))
    if (auto transpose = source.getDefiningOp<tt::TransOp>())
      transposes.push_back(transpose);
  auto getSourceIndex = [&](IndexBits index) {
    for (tt::TransOp transpose : transposes)
      index = undoTranspose(index, transpose.getType().getShape(),
                            transpose.getOrder());
    return index;
  };

  // Rows run as they do in memory, if the instruction can read them so.
  ArrayRef<int64_t> shape = type.getShape();
  unsigned bytes = type.getElementTypeBitWidth() / 8;
  IndexBits inner = axisBits(shape, depth), outer = axisBits(shape, width);
  if (getSourceIndex(outer & -outer) == getNearestBit(source) &&
      (!instruction.isAsync ||
       (bytes == 2 && shape[width] * bytes > swizzleChunkBytes)))
    std::swap(inner, outer);
  Layout layout = makeSwizzled(allBits(shape), inner, outer, bytes);

  auto getType = [&](Value tile, const Layout &offsets) {
    return b.getType<SharedType>(cast<RankedTensorType>(tile.getType()),
                                 offsets[Level::Offset]);
  };
  Value shared = fill(source, getType(source, layout.compose(getSourceIndex)),
                      &*b.getInsertionPoint());
  return source == factor ? shared
                          : ViewOp::create(b, getType(factor, layout), shared,
                                           /*stage=*/nullptr);
}

void DotRewriter::rewrite(tt::DotOp dot, MatrixTypes types, bool isChained) {
  TileBuilder b(dot);
  MatrixPlan plan = *planDot(dot, types, subgroups, isChained);
  const MatrixInstruction &instruction = *plan.instruction;
  unsigned columns = dot.getType().getRank() - 1, rows = columns - 1;
  bool staysInRegisters =
      !findSourceDots(dot.getA()).empty() ||
      getBytes(dot.getA(), types.a) > getSpareBytes(dot, types);
  auto multiply = [&](Value lhs, Value rhs, Value sums) -> Value {
    if (!staysInRegisters)
      lhs = share(b, lhs, columns, rows, instruction);
    rhs = share(b, rhs, rows, columns, instruction);
    return MmaOp::create(b, sums.getType(), instruction.getShape(),
                         plan.subgroups, lhs, rhs, sums,
                         /*scales=*/ValueRange());
  };

  Value lhs = b.convert(dot.getA(), types.a),
        rhs = b.convert(dot.getB(), types.b);
  Value sums = b.convert(dot.getC(), types.sum);
  if (instruction.aType == "tf32" &&
      dot.getInputPrecision() != tt::InputPrecision::TF32)
    sums = multiplyInParts(b, lhs, rhs, sums, multiply);
  else if (instruction.isImprecise &&
           dot.getMaxNumImpreciseAcc() ==
               dot.getA().getType().getShape().back())
    sums = b.binary<arith::AddFOp>(
        multiply(lhs, rhs, b.constant(sums.getType(), 0)), sums);
  else
    sums = multiply(lhs, rhs, sums);
  dot.replaceAllUsesWith(b.convert(sums, dot.getType().getElementType()));
  dot.erase();
}

void DotRewriter::rewrite(tt::DotScaledOp dot, MatrixTypes types,
                          bool isChained) {
  TileBuilder b(dot);
  MatrixPlan plan = *planDot(dot, types, subgroups, isChained);
  const MatrixInstruction &instruction = *plan.instruction;
  unsigned columns = dot.getType().getRank() - 1, rows = columns - 1;
  Value lhs = dot.getA();
  if (findSourceDots(lhs).empty())
    lhs = share(b, lhs, columns, rows, instruction);
  Value rhs = share(b, dot.getB(), rows, columns, instruction);
  SmallVector<Value, 2> scales;
  for (Value tile : {dot.getAScale(), dot.getBScale()})
    if (tile)
      scales.push_back(share(b, tile, columns, rows, instruction));
  Value sums = MmaOp::create(b, dot.getType(), instruction.getShape(),
                             plan.subgroups, lhs, rhs, dot.getC(), scales);
  dot.replaceAllUsesWith(sums);
  dot.erase();
}

namespace {
struct UseMatrixUnits : tile::impl::UseMatrixUnitsPassBase<UseMatrixUnits> {
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    const Chip *chip = simt::requireChip(kernel);
    if (!chip)
      return signalPassFailure();

    unsigned most = chip->maxBlockThreads / chip->subgroupSize;
    unsigned subgroups =
        getSubgroups(kernel).value_or(getMostSubgroups(kernel));
    SmallVector<Operation *> dots;
    DenseSet<Operation *> chained;
    kernel.walk([&](Operation *dot) {
      if (!isa<tt::DotOp, tt::DotScaledOp>(dot) || !chooseTypes(dot, subgroups))
        return;
      dots.push_back(dot);
      for (Operation *source : findSourceDots(dot->getOperand(0)))
        chained.insert_range(std::array{source, dot});
    });
    if (dots.empty() || subgroups > most)
      return markAllAnalysesPreserved();
    MatrixWorkload workload(dots, !chained.empty());
    if (!getSubgroups(kernel))
      setSubgroups(kernel,
                   subgroups = std::min(subgroups, workload.chooseSubgroups()));
    if (std::optional<unsigned> blocks = workload.chooseBlocks(subgroups))
      simt::setMinBlocks(kernel, *blocks);

    DotRewriter rewriter(kernel, subgroups);
    for (Operation *dot : dots)
      if (std::optional<MatrixTypes> types = chooseTypes(dot, subgroups))
        llvm::TypeSwitch<Operation *>(dot).Case<tt::DotOp, tt::DotScaledOp>(
            [&](auto op) {
              rewriter.rewrite(op, *types, chained.contains(dot));
            });
  }
};
} // namespace
