//===- UnwrapIndices.cpp - Masks in place of wrapped indices --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
//   a = load(A + (i % m) * k)            a = load(A + i * k, i < m)
//   c = dot(a, b)                  ->    c = dot(a, b)
//   store(C + i * n, c, i < m)           store(C + i * n, c, i < m)
//
// The right side loads a box, which the left does only where no tile is
// partial.
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/Tile/Transforms/Simplify/UnwrapIndices.h"
#include "kiln/Analysis/Address/LaunchAlgebra.h"
#include "kiln/Analysis/Channel.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Support/Walk.h"

#include "llvm/ADT/MapVector.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

namespace {

/// An op that changes a line of indices only where they are out of range, with
/// all that depends on it.
class Wrap {
public:
  Wrap(Operation *op, unsigned axis) : op(op) { add(op->getResult(0), axis); }

  /// Fails unless the elements out of range reach only elements at the same
  /// place along one axis, and no op with effects but loads and stores.
  LogicalResult trace();
  /// The condition under which the stores leave those elements out.
  std::optional<Expr> proveUnseen(const AddressAnalysis &analysis) const;
  /// Returns where the indices are in range.
  Value replaceByMasks();

private:
  bool add(Value tile, unsigned axis) {
    return axes.try_emplace(tile, axis).first->second == axis;
  }
  bool follow(OpOperand &use, unsigned axis);
  bool followControlFlow(OpOperand &use, unsigned axis);
  Value getIndices() const {
    return op->getOperand(isa<arith::SelectOp>(op) ? 1 : 0);
  }

  Operation *op;
  /// The tiles that depend on it, each with the axis of the indices.
  llvm::MapVector<Value, unsigned> axes;
  llvm::MapVector<tt::StoreOp, unsigned> stores;
  bool reachesDot = false;
};

} // namespace

bool Wrap::followControlFlow(OpOperand &use, unsigned axis) {
  Operation *owner = use.getOwner();
  if (owner->hasTrait<OpTrait::IsTerminator>())
    owner = owner->getParentOp();
  // Outside their own iteration the indices are not known.
  if (owner->isAncestor(op))
    return false;
  return llvm::all_of(getChannels(owner), [&](const Channel &channel) {
    return !llvm::is_contained(channel.sources, &use) ||
           llvm::all_of(channel.targets,
                        [&](Value target) { return add(target, axis); });
  });
}

bool Wrap::follow(OpOperand &use, unsigned axis) {
  Operation *user = use.getOwner();
  if (isControlFlow(user))
    return followControlFlow(use, axis);
  if (auto store = dyn_cast<tt::StoreOp>(user))
    return store.getMask() && store.getMask() != use.get() &&
           stores.try_emplace(store, axis).first->second == axis;
  if (auto load = dyn_cast<tt::LoadOp>(user))
    return !load.getIsVolatile() && add(load, axis);
  if (auto expansion = dyn_cast<tt::ExpandDimsOp>(user))
    return add(expansion, axis + (expansion.getAxis() <= axis));
  if (auto transpose = dyn_cast<tt::TransOp>(user))
    return add(transpose, llvm::find(transpose.getOrder(), axis) -
                              transpose.getOrder().begin());
  if (auto dot = dyn_cast<tt::DotOp>(user)) {
    reachesDot = true;
    unsigned operand = use.getOperandNumber();
    bool isSummed =
        operand < 2 && axis + operand + 1 == dot.getType().getRank();
    return !isSummed && add(dot, axis);
  }
  // Only its divisor can make a division undefined.
  bool isSafe =
      isPure(user) || (isMemoryEffectFree(user) && use.getOperandNumber() == 0);
  bool keepsAxis = isPointwise(user) && isSafe && user->getNumResults() == 1;
  return (keepsAxis || isa<tt::BroadcastOp>(user)) &&
         add(user->getResult(0), axis);
}

LogicalResult Wrap::trace() {
  for (size_t next = 0; next < axes.size(); ++next) {
    auto [tile, axis] = axes.begin()[next];
    for (OpOperand &use : tile.getUses())
      if (!follow(use, axis))
        return failure();
  }
  return success(reachesDot);
}

std::optional<Expr> Wrap::proveUnseen(const AddressAnalysis &analysis) const {
  LaunchAlgebra algebra(op->getParentOfType<tt::FuncOp>(), analysis);
  auto [line, lineAxis] = axes.front();
  ArrayRef<int64_t> lineShape = tt::getShape(line.getType());
  Polynomial place = algebra.makeCoordinate(lineShape[lineAxis]);
  SmallVector<Polynomial, 0> inLine(lineShape.size()), inRange;
  inLine[lineAxis] = place;
  if (auto select = dyn_cast<arith::SelectOp>(op)) {
    algebra.decompose(select.getCondition(), inLine, inRange);
  } else {
    Polynomial index = algebra.evaluate(getIndices(), inLine);
    algebra.requireAtLeast(index, 0);
    inRange.push_back(index - algebra.evaluate(op->getOperand(1), inLine));
  }

  for (auto [store, axis] : stores) {
    Value mask = tt::StoreOp(store).getMask();
    SmallVector<Polynomial, 0> coordinates, stored;
    for (int64_t size : tt::getShape(mask.getType()))
      coordinates.push_back(algebra.makeCoordinate(size));
    coordinates[axis] = place;
    algebra.decompose(mask, coordinates, stored, &place);
    for (const Polynomial &bound : inRange)
      if (!llvm::is_contained(stored, bound))
        return std::nullopt;
  }
  return algebra.getCondition();
}

Value Wrap::replaceByMasks() {
  TileBuilder b(op);
  Value inRange = isa<arith::SelectOp>(op)
                      ? op->getOperand(0)
                      : b.compare(arith::CmpIPredicate::slt, getIndices(),
                                  op->getOperand(1));
  int64_t length = countElements(inRange);
  for (auto [tile, axis] : axes) {
    auto load = tile.getDefiningOp<tt::LoadOp>();
    if (!load)
      continue;
    b = TileBuilder(load);
    Value mask = b.spread(b.reshape(inRange, length), axis,
                          tt::getShape(tile.getType()));
    load.getMaskMutable().assign(b.both(load.getMask(), mask));
  }
  op->getResult(0).replaceAllUsesWith(getIndices());
  op->erase();
  return inRange;
}

/// The one axis along which `op` may wrap indices.
static std::optional<unsigned> getWrappedAxis(Operation *op) {
  if (!isa<arith::RemSIOp, arith::RemUIOp, arith::SelectOp>(op) ||
      !getElementTypeOrSelf(op->getResult(0)).isInteger() ||
      !isTile(op->getOperand(0)))
    return std::nullopt;
  ArrayRef<int64_t> shape = tt::getShape(op->getResult(0).getType());
  const int64_t *longest = llvm::max_element(shape);
  if (shape.empty() || *longest == 1 || *longest != llvm::product_of(shape))
    return std::nullopt;
  return longest - shape.begin();
}

Expr tile::unwrapIndices(tt::FuncOp kernel, SmallVectorImpl<Value> &bounds) {
  Expr guard = 1;
  if (!containsOp<tt::DotOp>(kernel))
    return guard;
  kernel.walk([&](Operation *op) {
    std::optional<unsigned> axis = getWrappedAxis(op);
    if (!axis)
      return;
    Wrap wrap(op, *axis);
    if (failed(wrap.trace()))
      return;
    if (std::optional<Expr> holds = wrap.proveUnseen(AddressAnalysis(kernel))) {
      bool isNew = !isa<arith::SelectOp>(op);
      Value inRange = wrap.replaceByMasks();
      if (isNew)
        bounds.push_back(inRange);
      guard = guard && *holds;
    }
  });
  return guard;
}
