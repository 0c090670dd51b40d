//===- Lookahead.h - Addresses of later iterations --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_LOOKAHEAD_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_LOOKAHEAD_H

#include "kiln/Analysis/Dependence/Dependence.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace kiln::tile {

/// The first op after `fetch` in its block that needs the copy to be complete:
/// one that reads the tile or may overwrite its source. Else the terminator.
mlir::Operation *findDeadline(AsyncLoadOp fetch,
                              const DependenceAnalysis &dependences);

/// The most stages that the user wants `loop` to have, if there is a wish.
/// `option` overrides the loop's, unless it is zero.
std::optional<unsigned> getWishedStages(mlir::Operation *loop, unsigned option);

/// Whether `loop` runs the iteration that has `counter`.
mlir::Value isInRange(mlir::OpBuilder &builder, mlir::scf::ForOp loop,
                      mlir::Value counter);

/// Erases what is left without a use once its copy runs ahead.
void eraseDeadOps(mlir::Operation *root);

/// The part of a loop that some accesses' addresses depend on, to run ahead of
/// the rest. Its state is the counter and the carried values that it needs.
class Lookahead {
public:
  using Values = llvm::SmallVector<mlir::Value>;

  /// Fails unless the `accesses` in the body of `loop`, and all that they
  /// depend on, may run an iteration early.
  static std::optional<Lookahead>
  find(mlir::scf::ForOp loop, llvm::ArrayRef<mlir::Operation *> accesses,
       const DependenceAnalysis &dependences);

  /// How many iterations early they may run.
  uint64_t getReach() const { return reach; }

  /// Whether `op` is among those that run ahead.
  bool runs(mlir::Operation *op) const { return llvm::is_contained(ops, op); }

  /// The state before the first iteration, for `builder` before the loop.
  Values start(mlir::OpBuilder &builder) const;

  /// Unless `state` is past the last iteration, runs that one. `emit` then
  /// makes the accesses, and gives values in place of `otherwise`. Returns the
  /// next state, followed by those values.
  Values
  advance(mlir::OpBuilder &builder, mlir::ValueRange state,
          mlir::ValueRange otherwise,
          llvm::function_ref<Values(mlir::OpBuilder &, mlir::IRMapping &)> emit)
      const;

private:
  /// A loop that gains carried values is a new op with the same body.
  mlir::scf::ForOp getLoop() const {
    return llvm::cast<mlir::scf::ForOp>(anchor->getParentOp());
  }

  /// Whether `access` may run early, within what the others allow.
  bool admit(mlir::Operation *access, const DependenceAnalysis &dependences);

  mlir::Operation *anchor = nullptr;
  uint64_t reach = UINT64_MAX;
  /// They follow a store before the loop, perhaps only by way of an atomic in
  /// the loop, which they now overtake.
  bool followsStore = false;
  llvm::SmallVector<mlir::Operation *> ops;
  /// Positions among the carried values.
  llvm::SmallVector<unsigned> carried;
};

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_LOOKAHEAD_H
