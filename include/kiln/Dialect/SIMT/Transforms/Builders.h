//===- Builders.h - Small pieces of SIMT IR ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_SIMT_TRANSFORMS_BUILDERS_H
#define KILN_DIALECT_SIMT_TRANSFORMS_BUILDERS_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Builders.h"

namespace kiln::simt {

/// `value` as a constant of an integer type, or of a vector of integers.
mlir::Value createInt(mlir::ImplicitLocOpBuilder &b, mlir::Type type,
                      int64_t value);
mlir::Value createI32(mlir::ImplicitLocOpBuilder &b, int32_t value);
/// `value` as a constant of a float type, or of a vector of floats.
mlir::Value createFloat(mlir::ImplicitLocOpBuilder &b, mlir::Type type,
                        double value);

/// Sets or clears the `contract` flag of an op that has fast-math flags.
void setContract(mlir::Operation *op, bool isSet);

/// `type`, a scalar or a vector, with elements of type `element`.
mlir::Type withElementType(mlir::Type type, mlir::Type element);

/// The block size that the function around `op` declares; empty if none.
llvm::ArrayRef<int32_t> getKnownBlockSize(mlir::Operation *op);
std::optional<int64_t> getKnownThreadCount(mlir::Operation *op);

/// The number of threads in the block, as an i32 for use at `op`.
mlir::Value createThreadCount(mlir::ImplicitLocOpBuilder &b,
                              mlir::Operation *op);

/// The thread's number in its block, as an i32 for use at `op`. Subgroups are
/// consecutive runs of these numbers.
mlir::Value createThreadIndex(mlir::ImplicitLocOpBuilder &b,
                              mlir::Operation *op);

/// The thread's number in its subgroup, as an i32.
mlir::Value createLaneId(mlir::ImplicitLocOpBuilder &b);

/// On a `gpu.shuffle` that stays within aligned segments of so many lanes.
inline constexpr llvm::StringLiteral segmentName = "simt.segment";

/// Cuts a number or a vector into as few i32 words as hold it, and puts it
/// together again from what `move` makes of each.
mlir::Value mapWords(mlir::ImplicitLocOpBuilder &b, mlir::Value value,
                     llvm::function_ref<mlir::Value(mlir::Value)> move);

/// Shuffles a number or a vector by as few i32 shuffles as hold it.
mlir::Value createWordShuffles(mlir::ImplicitLocOpBuilder &b, mlir::Value value,
                               mlir::Value offset, mlir::Value width,
                               mlir::gpu::ShuffleMode mode);

/// The lane that `op` asks `lane` to read, which may lie beyond its width.
mlir::Value createSourceLane(mlir::ImplicitLocOpBuilder &b,
                             mlir::gpu::ShuffleOp op, mlir::Value lane);

/// Widens integers to 8, 16, 32 or 64 bits, as memory holds them.
mlir::Value widenToBytes(mlir::ImplicitLocOpBuilder &b, mlir::Value value);

/// Undoes widenToBytes() for a value that had `type`.
mlir::Value narrowTo(mlir::ImplicitLocOpBuilder &b, mlir::Value value,
                     mlir::Type type);

/// Whether `type` is a number that kernels can compute with.
bool isSupportedNumber(mlir::Type type);

} // namespace kiln::simt

#endif // KILN_DIALECT_SIMT_TRANSFORMS_BUILDERS_H
