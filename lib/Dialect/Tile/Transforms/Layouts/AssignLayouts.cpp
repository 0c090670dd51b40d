//===- AssignLayouts.cpp - A layout for every tile ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Channel.h"
#include "kiln/Analysis/Layouts/LayoutChoice.h"
#include "kiln/Analysis/Layouts/LayoutRules.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Iterators.h"

namespace kiln::tile {
#define GEN_PASS_DEF_ASSIGNLAYOUTSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// Lets the loads before its first use start before `conversion`, which waits
/// for its operand and for other threads.
static void sinkPastLoads(ConvertLayoutOp conversion) {
  Operation *last = nullptr;
  for (Operation *op = conversion->getNextNode();
       op && op->getNumRegions() == 0 &&
       !llvm::is_contained(op->getOperands(), conversion.getResult());
       op = op->getNextNode())
    if (isa<tt::LoadOp>(op))
      last = op;
  if (last)
    conversion->moveAfter(last);
}

/// Gives each user its own copy of a broadcast of indices or masks. A shared
/// one would tie its users to one layout, though any layout can be broadcast
/// to.
static void isolateBroadcast(tt::BroadcastOp broadcast) {
  if (isa<FloatType>(broadcast.getType().getElementType()))
    return;
  OpBuilder builder(broadcast);
  while (broadcast.getResult().hasNUsesOrMore(2))
    broadcast->use_begin()->set(builder.clone(*broadcast)->getResult(0));
}

namespace {

/// Writes a LayoutChoice into the IR.
class LayoutRewriter {
public:
  explicit LayoutRewriter(const LayoutChoice &choice) : choice(choice) {}

  void rewrite(tt::FuncOp kernel);

private:
  void decideControlFlow(Operation *op);
  void decide(Operation *op);

  /// `tile` in `layout`: itself, a conversion, or a rematerialised copy.
  Value materialize(Value tile, const Layout &layout);

  const LayoutChoice &choice;
  SmallVector<std::pair<Value, Layout>, 0> definitions;
  SmallVector<std::pair<OpOperand *, Layout>, 0> uses;
  DenseMap<std::pair<Value, Type>, Value> versions;
};

struct AssignLayouts : tile::impl::AssignLayoutsPassBase<AssignLayouts> {
  void runOnOperation() override {
    tt::FuncOp kernel = getOperation();
    FailureOr<Partition> partition = getPartition(kernel);
    if (failed(partition))
      return signalPassFailure();
    if (llvm::any_of(kernel.getArguments(), isTile)) {
      kernel.emitError("a kernel cannot take a tile as an argument");
      return signalPassFailure();
    }
    auto check = [](Operation *op) {
      return WalkResult(checkHasLayoutRule(op));
    };
    if (kernel.walk(check).wasInterrupted())
      return signalPassFailure();
    kernel.walk(isolateBroadcast);
    LayoutChoice choice(kernel, *simt::getChip(kernel), *partition);
    LayoutRewriter(choice).rewrite(kernel);
    kernel.walk<WalkOrder::PostOrder, ReverseIterator>(sinkPastLoads);
  }
};

} // namespace

void LayoutRewriter::decideControlFlow(Operation *op) {
  for (const Channel &channel : getChannels(op)) {
    if (!isTile(channel.targets.front()))
      continue;
    Layout layout = choice.getLayout(channel.targets.front());
    for (Value target : channel.targets)
      definitions.emplace_back(target, layout);
    for (OpOperand *source : channel.sources)
      uses.emplace_back(source, layout);
  }
}

void LayoutRewriter::decide(Operation *op) {
  if (llvm::none_of(op->getOperands(), isTile) &&
      llvm::none_of(op->getResults(), isTile))
    return;
  if (isa<tt::PrintOp>(op)) {
    for (OpOperand &operand : op->getOpOperands())
      if (isTile(operand.get()))
        uses.emplace_back(&operand, choice.getLayout(operand.get()));
    return;
  }
  OpLayouts layouts = choice.getLayouts(op);
  auto mma = dyn_cast<MmaOp>(op);
  for (OpOperand &operand : op->getOpOperands())
    if (isTile(operand.get()))
      uses.emplace_back(
          &operand, mma && operand == mma.getAMutable()   ? mma.getALayout()
                    : mma && operand == mma.getBMutable() ? mma.getBLayout()
                                                          : layouts.operands);
  for (Value result : llvm::make_filter_range(op->getResults(), isTile))
    definitions.emplace_back(result, layouts.results);
}

Value LayoutRewriter::materialize(Value tile, const Layout &layout) {
  RankedTensorType type = withLayout(tile.getType(), layout);
  if (tile.getType() == type)
    return tile;
  if (Value known = versions.lookup({tile, type}))
    return known;

  OpBuilder builder(tile.getContext());
  if (!choice.isRematerialized(tile)) {
    builder.setInsertionPointAfterValue(tile);
    return versions[{tile, type}] =
               ConvertLayoutOp::create(builder, tile.getLoc(), type, tile);
  }

  Operation *op = tile.getDefiningOp();
  builder.setInsertionPoint(op);
  Operation *copy = builder.clone(*op);
  copy->getResult(0).setType(type);
  fitConstant(copy);
  Layout operandLayout = getOperandLayout(op, layout);
  for (OpOperand &operand : copy->getOpOperands())
    if (isTile(operand.get()))
      operand.set(materialize(operand.get(), operandLayout));
  return versions[{tile, type}] = copy->getResult(0);
}

void LayoutRewriter::rewrite(tt::FuncOp kernel) {
  SmallVector<Operation *> originals;
  kernel.walk([&](Operation *op) {
    if (op->getNumResults() == 1 && choice.isRematerialized(op->getResult(0)))
      originals.push_back(op);
    else if (isControlFlow(op))
      decideControlFlow(op);
    else
      decide(op);
  });

  for (auto &[tile, layout] : definitions)
    tile.setType(withLayout(tile.getType(), layout));
  for (auto &[use, layout] : uses)
    use->set(materialize(use->get(), layout));
  for (Operation *op : llvm::reverse(originals))
    op->erase();
}
