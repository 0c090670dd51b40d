//===- Placement.h - Where instances lie in merged tiles --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A merged tile holds the tiles of several instances side by side. Any place is
// right, as one can be turned into another. A good one needs no such turn, and
// makes the tile the one that a larger block size in the source would give.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_AXES_PLACEMENT_H
#define KILN_ANALYSIS_AXES_PLACEMENT_H

#include "kiln/Analysis/Axes/Variance.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/Error.h"

namespace kiln {

/// The dimension along which a merged tile holds its instances.
struct Stacking {
  unsigned dimension = 0;
  /// It is inserted there. Otherwise the instances' tiles are concatenated.
  bool isNew = true;

  /// The shape that holds `count` instances of `shape`.
  llvm::SmallVector<int64_t> merge(llvm::ArrayRef<int64_t> shape,
                                   int64_t count) const;
  bool operator==(const Stacking &) const = default;
};

/// A tile of indices that each instance continues from the one before, as in
/// `number * 64 + range(64)`. Merged, it is the same with a longer range.
struct SteppedRange {
  static std::optional<SteppedRange> match(mlir::Operation *op,
                                           const Variance &variance);

  /// The scalar that varies, and the tile that does not.
  mlir::Value start, range;
  unsigned dimension;
};

class Placement {
public:
  /// Fails if an op cannot work on the instances together. Divergence is not
  /// looked at. For the dots in `sums`, the instances are further terms.
  static llvm::Expected<Placement>
  find(const Variance &variance, llvm::ArrayRef<mlir::Operation *> sums = {});

  /// The place of a value that varies. A scalar becomes a tile of rank one.
  Stacking get(mlir::Value value) const { return places.lookup(value); }
  /// That of the results of `op`, or of the operands if it has none.
  Stacking get(mlir::Operation *op) const;
  /// Where the owner of `use` wants the instances, if its own are at `place`.
  /// Nothing if it cannot have them there.
  static std::optional<Stacking> getWanted(mlir::OpOperand &use,
                                           Stacking place);

  /// The operands of a dot or a reduction that adds up all instances, and where
  /// it wants those.
  static llvm::SmallVector<std::pair<mlir::OpOperand *, Stacking>, 2>
  getSummed(mlir::Operation *sum);

private:
  explicit Placement(const Variance &variance) : variance(&variance) {}

  llvm::Error placeDot(tt::DotOp dot);
  void assign(mlir::Value value, Stacking place);
  void spread(mlir::OpOperand &use);
  void flood();

  const Variance *variance;
  llvm::MapVector<mlir::Value, Stacking> places;
  size_t flooded = 0;
};

} // namespace kiln

#endif // KILN_ANALYSIS_AXES_PLACEMENT_H
