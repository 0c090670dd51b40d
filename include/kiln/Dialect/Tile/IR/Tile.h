//===- Tile.h - The tile dialect --------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TILE_IR_TILE_H
#define KILN_DIALECT_TILE_IR_TILE_H

#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/TT/IR/TT.h"
#include "kiln/Dialect/Tile/IR/Plan.h"
#include "kiln/Layout/Distribution.h"

#include "mlir/IR/TensorEncoding.h"

#include "kiln/Dialect/Tile/IR/TileDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "kiln/Dialect/Tile/IR/TileAttrs.h.inc"

#define GET_TYPEDEF_CLASSES
#include "kiln/Dialect/Tile/IR/TileTypes.h.inc"

#define GET_OP_CLASSES
#include "kiln/Dialect/Tile/IR/TileOps.h.inc"

namespace kiln::tile {

/// The alignment, in bytes, of what `tile.shared_alloc` gives.
inline constexpr unsigned sharedAlignment = 16;

/// A pointer to a new array of `count` elements in shared memory.
mlir::Value allocateShared(mlir::ImplicitLocOpBuilder &builder,
                           mlir::Type element, int64_t count);

/// The most shared memory that one layout conversion may take.
unsigned getScratchBytes(tt::FuncOp kernel);

/// The most programs that a launch of `kernel` has along `axis`.
int64_t getMaxPrograms(tt::FuncOp kernel, unsigned axis);
void setMaxPrograms(tt::FuncOp kernel, llvm::ArrayRef<int64_t> counts);

/// The largest value, read as signed, that an integer argument of `kernel` has.
std::optional<int64_t> getMaxValue(tt::FuncOp kernel, unsigned argument);
void setMaxValue(tt::FuncOp kernel, unsigned argument, int64_t bound);

/// Makes `kernel` collect remarks.
void requestRemarks(tt::FuncOp kernel);
bool wantsRemarks(tt::FuncOp kernel);

/// Tells the user, if they asked, what became of `op`. The text starts with a
/// verb, and says what kept the op from being faster.
void addRemark(mlir::Operation *op, const llvm::Twine &text);

/// Removes the remarks from `kernel`. Each is a name for its op's location.
llvm::SmallVector<mlir::NameLoc> takeRemarks(tt::FuncOp kernel);

/// The layout in which tcgen05 takes a tile of block scales from shared memory.
Layout getTmemScaleLayout(llvm::ArrayRef<int64_t> shape);

/// The columns of tensor memory that a tile of `shape` takes, with elements of
/// so many `bits`, if its instruction has so many `rows`.
int64_t countTmemColumns(llvm::ArrayRef<int64_t> shape, unsigned bits,
                         unsigned rows);

/// The columns that the block scales of an MMA take: those of `runs` along k,
/// for an accumulator of `shape`.
int64_t countTmemScaleColumns(llvm::ArrayRef<int64_t> shape, int64_t runs);

/// The threads that run `kernel`. Reports an error if it has no chip, or no
/// warps in its plan.
mlir::FailureOr<Partition> getPartition(tt::FuncOp kernel);

/// The layout of a tile of `type`. Every thread has a copy of a scalar.
Layout getLayout(mlir::Type type, Partition partition);
mlir::RankedTensorType withLayout(mlir::Type tile, const Layout &layout);

/// The threads that run `kernel`, if all its tiles have layouts for them.
/// Reports an error if not.
mlir::FailureOr<Partition> requireLayouts(tt::FuncOp kernel);

} // namespace kiln::tile

#endif // KILN_DIALECT_TILE_IR_TILE_H
