//===- Rematerialization.cpp - Tiles that are made twice ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Costs are rough counts of the instructions that one thread issues.
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Layouts/Rematerialization.h"
#include "kiln/Analysis/Layouts/LayoutRules.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Layout/Conversion.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

using Version = Rematerialization::Version;

static Value getUnconverted(Value tile) {
  while (auto conversion = tile.getDefiningOp<ConvertLayoutOp>())
    tile = conversion.getSrc();
  return tile;
}

Version Rematerialization::getOperand(OpOperand &operand, Type type,
                                      Partition partition) {
  Layout layout =
      getOperandLayout(operand.getOwner(), getLayout(type, partition));
  return {getUnconverted(operand.get()),
          withLayout(operand.get().getType(), layout)};
}

/// What a copy of `op` costs for each register of its result, if it can have
/// one.
static std::optional<unsigned> getCost(Operation *op, Partition partition) {
  constexpr unsigned slowCost = 4;
  if (!op || op->getNumResults() != 1)
    return std::nullopt;
  if (isa<arith::ConstantOp, tt::SplatOp, tt::ExpandDimsOp, tt::ReshapeOp,
          tt::BroadcastOp, tt::TransOp, tt::JoinOp, tt::MakeRangeOp>(op))
    return 0;
  if (isa<ReadOp>(op))
    return 1;
  // A larger tile needs the layout that coalesces it.
  if (auto load = dyn_cast<tt::LoadOp>(op))
    return !load.getIsVolatile() && countElements(load) <= partition.threads()
               ? std::optional(slowCost)
               : std::nullopt;
  if (!isPointwise(op) || !isMemoryEffectFree(op))
    return std::nullopt;
  bool isQuick = isa<tt::AddPtrOp, tt::BitcastOp>(op) ||
                 (isa<arith::ArithDialect>(op->getDialect()) &&
                  !isa<arith::DivFOp, arith::RemFOp>(op));
  return isQuick ? 1 : slowCost;
}

namespace {
struct Search {
  /// Makes `version` available to `user`, within the budget.
  bool add(const Version &version, Operation *user);

  ConvertLayoutOp conversion;
  Partition partition;
  DominanceInfo &dominance;
  int64_t budget;
  /// The ops that may yet be copied. The time to compile grows with them.
  int64_t ops = 64;
  Rematerialization found = {};
};
} // namespace

bool Search::add(const Version &version, Operation *user) {
  auto [tile, type] = version;
  if (auto *known = found.versions.find(version); known != found.versions.end())
    return !known->second || dominance.properlyDominates(known->second, user);
  if (tile.getType() == type)
    return found.versions.insert({version, tile}).second;
  for (Operation *other : tile.getUsers())
    if (isa<ConvertLayoutOp>(other) && other != conversion &&
        other->getResultTypes().front() == type &&
        dominance.properlyDominates(other, user))
      return found.versions.insert({version, other->getResult(0)}).second;

  Operation *op = tile.getDefiningOp();
  std::optional<unsigned> cost = getCost(op, partition);
  if (!cost || --ops < 0)
    return false;
  budget -= *cost * int64_t{getLayout(type, partition).size(Level::Register)};
  return budget >= 0 &&
         llvm::all_of(op->getOpOperands(),
                      [&](OpOperand &operand) {
                        return !isTile(operand.get()) ||
                               add(Rematerialization::getOperand(operand, type,
                                                                 partition),
                                   op);
                      }) &&
         found.versions.insert({version, nullptr}).second;
}

std::optional<Rematerialization>
Rematerialization::find(ConvertLayoutOp conversion, Partition partition,
                        DominanceInfo &dominance) {
  // Threads also stand idle at a conversion's barrier.
  constexpr int64_t waitCost = 48;
  Conversion planned =
      planConversion(getLayout(conversion.getSrc().getType(), partition),
                     getLayout(conversion.getType(), partition));
  Search search{conversion, partition, dominance,
                planned.cost +
                    (planned.route == Route::SharedMemory) * waitCost};
  if (!search.add({getUnconverted(conversion), conversion.getType()},
                  conversion))
    return std::nullopt;
  return std::move(search.found);
}
