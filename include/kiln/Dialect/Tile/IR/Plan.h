//===- Plan.h - What the planner has decided --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The planner writes plans, and the transforms only apply them. A field that is
// set before the planner runs is a request, which it follows where it can.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TILE_IR_PLAN_H
#define KILN_DIALECT_TILE_IR_PLAN_H

#include "mlir/IR/OpImplementation.h"

#include "kiln/Dialect/Tile/IR/TileEnums.h.inc"

namespace kiln::tile {

/// The choices for a whole kernel. `#tile.plan` describes the fields.
struct Plan {
  std::optional<unsigned> warps, blocks;
  bool compact = false, alone = false;
  std::optional<bool> largeRegisters;

  std::optional<unsigned> coarsen, split, cluster, multicast, widenDots;
  std::optional<unsigned> stripAbove, stripTo;
  bool widen = false;

  std::optional<unsigned> window;
  bool descending = false, persistent = false;

  std::optional<unsigned> sharedBytes, scratchBytes;
  std::optional<MmaFamily> mma;
  std::optional<Transfer> transfer;
  std::optional<unsigned> stages;
  std::optional<bool> stageLoads, prefetchLoads;

  std::optional<unsigned> producerWarps, producerRegisters, consumerRegisters;
  std::optional<unsigned> accumulatorStages;

  bool operator==(const Plan &) const = default;
};

/// The choices for one op. `#tile.op_plan` describes the fields.
struct OpPlan {
  std::optional<unsigned> promote, priority;
  bool peel = false, version = false, edge = false, fallback = false;
  std::optional<Transfer> transfer;
  std::optional<unsigned> stages;
  bool multicast = false;
  bool hoist = false, prefetch = false, firstWait = false;

  std::optional<unsigned> kSteps;
  bool leftInRegisters = false;

  std::optional<unsigned> unroll, preload;
  bool pipeline = false, overlap = false;

  bool operator==(const OpPlan &) const = default;
};

llvm::hash_code hash_value(const Plan &plan);
llvm::hash_code hash_value(const OpPlan &plan);

/// The attribute that holds a kernel's or an op's plan.
inline constexpr llvm::StringLiteral planName = "tile.plan";

/// The plan of the kernel that is, or that holds, `op`.
Plan getPlan(mlir::Operation *op);
void setPlan(mlir::Operation *kernel, const Plan &plan);

OpPlan getOpPlan(mlir::Operation *op);
void setOpPlan(mlir::Operation *op, const OpPlan &plan);

template <typename Field, typename Value>
void setInPlan(mlir::Operation *kernel, Field Plan::*field, Value value) {
  Plan plan = getPlan(kernel);
  plan.*field = value;
  setPlan(kernel, plan);
}

template <typename Field, typename Value>
void setInPlan(mlir::Operation *op, Field OpPlan::*field, Value value) {
  OpPlan plan = getOpPlan(op);
  plan.*field = value;
  setOpPlan(op, plan);
}

/// Removes a choice from the plan of `op`, for the transform that applies it.
template <typename Field>
Field takeFromPlan(mlir::Operation *op, Field OpPlan::*field) {
  Field value = getOpPlan(op).*field;
  setInPlan(op, field, Field());
  return value;
}

/// `plan`, with the fields that `request` sets in place of its own.
Plan overlay(Plan plan, Plan request);

/// The fields that are set, as the attribute prints them.
std::string toString(const Plan &plan);

} // namespace kiln::tile

#endif // KILN_DIALECT_TILE_IR_PLAN_H
