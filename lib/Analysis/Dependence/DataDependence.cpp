//===- DataDependence.cpp - What a result bears on ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Dependence/DataDependence.h"

#include "kiln/Analysis/Channel.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace kiln;
using namespace mlir;

/// Takes `map` from an operand of `op` on to its results.
static IndexMap transfer(const IndexMap &map, Operation *op) {
  ArrayRef<int64_t> shape = tt::getShape(op->getOperand(0).getType());
  return llvm::TypeSwitch<Operation *, IndexMap>(op)
      .Case<tt::AccessOpInterface, tt::ExpandDimsOp, tt::ReshapeOp,
            tile::ConvertLayoutOp>([&](auto) { return map; })
      .Case([&](tt::BroadcastOp broadcast) {
        IndexBits added = broadcastBits(shape, broadcast.getType().getShape());
        return map.then(
            [&](IndexBits bit) { return depositBits(bit, ~added); });
      })
      .Case([&](tt::TransOp trans) {
        return map.then([&](IndexBits bit) {
          return transposeIndex(bit, shape, trans.getOrder());
        });
      })
      .Case([&](tt::ReduceOp reduce) {
        IndexBits axis = axisBits(shape, reduce.getAxis());
        return map.then([&](IndexBits bit) { return extractBits(bit, ~axis); });
      })
      .Default(op->hasTrait<OpTrait::Elementwise>() ? map : IndexMap());
}

namespace {

class Tracer {
public:
  DenseMap<Operation *, IndexMap> run(Operation *source);

private:
  void reach(ValueRange targets, const IndexMap &map);
  void follow(OpOperand &use, const IndexMap &map);
  /// The source decides whether, or how often, the code runs.
  void control(Operation *op);
  void controlSuccessors(Block *block);

  DenseMap<Value, IndexMap> values;
  SmallVector<Value> pending;
  DenseSet<Operation *> controlled;
  DenseMap<Operation *, IndexMap> accesses;
};

} // namespace

/// Returns whether that changed the entry.
template <typename Key>
static bool joinInto(DenseMap<Key, IndexMap> &maps, Key key,
                     const IndexMap &map) {
  auto [entry, isNew] = maps.try_emplace(key, map);
  IndexMap old = std::exchange(entry->second, entry->second.join(map));
  return isNew || old != entry->second;
}

void Tracer::reach(ValueRange targets, const IndexMap &map) {
  for (Value target : targets)
    if (joinInto(values, target, map))
      pending.push_back(target);
}

void Tracer::control(Operation *op) {
  if (!controlled.insert(op).second)
    return;
  reach(op->getResults(), {});
  if (!isMemoryEffectFree(op))
    accesses[op] = {};
  for (Region &region : op->getRegions())
    for (Operation &nested : region.getOps())
      control(&nested);
  if (auto call = dyn_cast<CallOpInterface>(op))
    if (Operation *callee = call.resolveCallable())
      control(callee);
  if (isa<tt::ReturnOp>(op))
    for (OpOperand &use : op->getOpOperands())
      reach(getForwardedValues(use), {});
}

void Tracer::controlSuccessors(Block *block) {
  PostDominanceInfo dominance;
  llvm::SetVector<Block *> reached(llvm::from_range, block->getSuccessors());
  for (size_t next = 0; next < reached.size(); ++next) {
    Block *successor = reached[next];
    reach(successor->getArguments(), {});
    if (dominance.properlyPostDominates(successor, block))
      continue;
    for (Operation &op : *successor)
      control(&op);
    reached.insert_range(successor->getSuccessors());
  }
  if (!isa<FunctionOpInterface>(block->getParentOp()))
    reach(block->getParentOp()->getResults(), {});
}

void Tracer::follow(OpOperand &use, const IndexMap &map) {
  Operation *user = use.getOwner();
  if (SmallVector<Value> forwarded = getForwardedValues(use);
      !forwarded.empty())
    return reach(forwarded, map);
  if (user->getNumSuccessors())
    return controlSuccessors(user->getBlock());
  if (isControlFlow(user))
    return control(isa<scf::ConditionOp>(user) ? user->getParentOp() : user);
  if (user->hasTrait<OpTrait::IsTerminator>())
    return reach(user->getParentOp()->getResults(), {});

  if (!isMemoryEffectFree(user))
    joinInto(accesses, user, map);
  reach(user->getResults(), transfer(map, user));
}

DenseMap<Operation *, IndexMap> Tracer::run(Operation *source) {
  for (Value result : source->getResults())
    reach(result, IndexMap::identity(allBits(tt::getShape(result.getType()))));
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    IndexMap map = values.at(value);
    for (OpOperand &use : value.getUses())
      follow(use, map);
  }
  return std::move(accesses);
}

std::optional<IndexMap> DataDependence::find(Operation *source,
                                             Operation *access) {
  auto [entry, isNew] = dependents.try_emplace(source);
  if (isNew)
    entry->second = Tracer().run(source);
  auto found = entry->second.find(access);
  if (found == entry->second.end())
    return std::nullopt;
  return found->second;
}
