//===- Retiling.h - Tiles other than the source's ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_PLANNER_RETILING_H
#define KILN_LIB_PLANNER_RETILING_H

#include "Variants.h"
#include "kiln/Analysis/Axes/Placement.h"
#include "kiln/Dialect/Tile/Transforms/Tiling/Coarsen.h"

namespace kiln::planner {

/// The variants of `kernel` in which a block runs several programs, with their
/// loops widened. The best comes first.
llvm::SmallVector<Variant> coarsen(tt::FuncOp kernel,
                                   const tile::Plan &request);

/// The variant in which so many `blocks` share a program's work, or as many as
/// pay.
std::optional<Variant> split(tt::FuncOp kernel, std::optional<unsigned> blocks);

/// The variant in which a cluster of so many `blocks` runs each program. A
/// matmul's is for loops of `fewestTrips` or more.
llvm::Expected<Variant> cluster(tt::FuncOp kernel, unsigned blocks,
                                int64_t fewestTrips = 0);

/// A coordinate along which programs can be merged.
struct Direction {
  /// Its place among the grid's.
  unsigned index;
  Variance variance;
  /// The most programs that are worth merging.
  int64_t most;
  /// Whether they share operands only if a test in the kernel says so.
  bool isTested;
};

/// How many programs a block runs, along each coordinate.
using Factors = llvm::SmallVector<int64_t>;

/// A kernel whose grid has been taken apart, to weigh ways of coarsening it.
class Coarsener {
public:
  explicit Coarsener(tt::FuncOp original);

  /// The copy that the directions speak of.
  tt::FuncOp getProbe() const { return *probe; }
  llvm::ArrayRef<Direction> getDirections() const { return directions; }
  const Expr &getExtent(unsigned index) const {
    return grid.getCoordinates()[index].extent;
  }
  /// Why some coordinate is no direction, if one is not.
  const std::string &getObstacle() const { return obstacle; }

  /// No coarsening, but for `factor` programs in `direction`.
  Factors getFactors(const Direction *direction = nullptr,
                     int64_t factor = 1) const;
  bool isTested(const Factors &factors) const;
  Expr countBlocks(const Factors &factors) const;
  /// The different tiles that `value` is over the whole launch.
  Expr countDistinct(mlir::Value value) const;
  /// Whether no two programs that do different work have `value` in common.
  bool isOwn(mlir::Value value) const;

  std::optional<Variant> apply(const Factors &factors);

private:
  tt::FuncOp original;
  mlir::OwningOpRef<tt::FuncOp> probe;
  tile::ProgramGrid grid;
  /// For each coordinate, if no test finds anything shared.
  llvm::SmallVector<Variance, 0> variances;
  llvm::SmallVector<Direction, 0> directions;
  std::string obstacle;
};

/// For a kernel that memory limits.
llvm::SmallVector<Variant> coarsenStreams(Coarsener &coarsener);

/// For one whose loops feed dots.
llvm::SmallVector<Variant> coarsenDots(Coarsener &coarsener);

/// Widens the loops that add up dots as `requested`, or as far as pays.
std::optional<Variant> widenLoops(tt::FuncOp kernel,
                                  std::optional<unsigned> requested);

} // namespace kiln::planner

#endif // KILN_LIB_PLANNER_RETILING_H
