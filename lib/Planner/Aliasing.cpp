//===- Aliasing.cpp - Arguments that are often the same array -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Aliasing.h"
#include "Limits.h"
#include "Tuning.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Parameters.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"
#include "kiln/Support/Walk.h"

#include "llvm/ADT/SetVector.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

namespace {
/// Finds the arguments that must be equal for two values to be.
class Unifier {
public:
  /// If it `transposes`, each matrix is compared with the other's transpose.
  Unifier(const AddressAnalysis &analysis, bool transposes)
      : analysis(analysis), transposes(transposes) {}

  bool unify(Value a, Value b);

  SetVector<std::pair<BlockArgument, BlockArgument>> arguments;

private:
  bool unifyOps(Operation *a, Operation *b);

  const AddressAnalysis &analysis;
  bool transposes;
  DenseSet<std::pair<Value, Value>> visited;
};
} // namespace

static BlockArgument getKernelArgument(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  return argument && isa<tt::FuncOp>(argument.getOwner()->getParentOp())
             ? argument
             : nullptr;
}

bool Unifier::unify(Value a, Value b) {
  if (!a || !b)
    return a == b;
  SmallVector<int64_t> shape(tt::getShape(a.getType()));
  if (transposes)
    std::ranges::reverse(shape);
  if (shape.size() > 2 || shape != tt::getShape(b.getType()) ||
      getElementTypeOrSelf(a) != getElementTypeOrSelf(b))
    return false;
  // One difference ends the whole search, so all that were visited agree.
  if ((a == b && (!transposes || shape.size() < 2)) ||
      !visited.insert({a, b}).second)
    return true;
  if (isa<FloatType>(getElementTypeOrSelf(a)))
    return false;
  if (std::optional<int64_t> constant = analysis.getForm(a).getConstant())
    return constant == analysis.getForm(b).getConstant();
  if (getKernelArgument(a) && getKernelArgument(b))
    return arguments.insert({getKernelArgument(a), getKernelArgument(b)});
  return unifyOps(a.getDefiningOp(), b.getDefiningOp());
}

bool Unifier::unifyOps(Operation *a, Operation *b) {
  if (!a || !b || a->getName() != b->getName() || !isPure(a) ||
      a->getNumResults() != 1 || a->getNumOperands() != b->getNumOperands())
    return false;
  bool isAlike = a->getPropertiesAsAttribute() == b->getPropertiesAsAttribute();
  if (isa<tt::ExpandDimsOp>(a)
          ? isAlike == transposes
          : !isAlike ||
                !(isPointwise(a) || isa<tt::SplatOp, tt::BroadcastOp>(a)))
    return false;
  return llvm::all_of_zip(a->getOperands(), b->getOperands(),
                          [&](Value x, Value y) { return unify(x, y); });
}

/// The operands of a loop whose dots have too few rows to hide their loads, and
/// that are so large that their stages keep other blocks out.
static SmallVector<tt::LoadOp> findLargeOperands(scf::ForOp loop) {
  if (containsOp(loop, writesThrough) ||
      llvm::any_of(loop.getOps<tt::DotOp>(), [](tt::DotOp dot) {
        return dot.getType().getShape().front() >=
               tuning::variants::sharedTileRows;
      }))
    return {};
  return llvm::filter_to_vector<6>(
      loop.getOps<tt::LoadOp>(), [](tt::LoadOp load) {
        return isPlainOperand(load) &&
               getBytes(load) >= tuning::variants::sharedTileBytes;
      });
}

/// Replaces `second` by `first`, in the launches that this returns.
static std::optional<Expr> joinLoads(tt::LoadOp first, tt::LoadOp second) {
  auto kernel = first->getParentOfType<tt::FuncOp>();
  AddressAnalysis analysis(kernel);
  for (bool transposes : {false, true}) {
    Unifier unifier(analysis, transposes);
    if (!unifier.unify(first.getPtr(), second.getPtr()) ||
        !unifier.unify(first.getMask(), second.getMask()))
      continue;
    Expr guard = 1;
    for (auto [kept, replaced] : unifier.arguments) {
      guard = guard && Expr::eq(getParameter(kept), getParameter(replaced));
      // A store through either may now write the tile, and must be seen to.
      replaced.replaceAllUsesWith(kept);
    }
    Value tile = first;
    if (TileBuilder b(second); transposes)
      tile = tt::TransOp::create(b, tile, ArrayRef<int32_t>{1, 0});
    second.replaceAllUsesWith(tile);
    eraseDeadOps(kernel);
    return guard;
  }
  return std::nullopt;
}

std::optional<Expr> planner::assumeSameTiles(tt::FuncOp kernel) {
  SmallVector<std::pair<tt::LoadOp, tt::LoadOp>> pairs;
  kernel.walk([&](scf::ForOp loop) {
    if (SmallVector<tt::LoadOp> loads = findLargeOperands(loop);
        loads.size() == 2)
      pairs.emplace_back(loads.front(), loads.back());
  });
  for (auto [first, second] : pairs)
    if (std::optional<Expr> guard = joinLoads(first, second))
      return guard;
  return std::nullopt;
}
