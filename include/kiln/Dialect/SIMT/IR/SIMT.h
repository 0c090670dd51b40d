//===- SIMT.h - The simt dialect --------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_SIMT_IR_SIMT_H
#define KILN_DIALECT_SIMT_IR_SIMT_H

#include "kiln/Bundle/TensorMap.h"
#include "kiln/Chip/MatrixInstruction.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace kiln::simt {

/// The address spaces of the `!llvm.ptr` types in SIMT IR.
inline constexpr unsigned genericSpace = 0;
inline constexpr unsigned globalSpace = 1;
inline constexpr unsigned sharedSpace = 3;
/// The shared memory of all blocks of a cluster.
inline constexpr unsigned clusterSpace = 7;

/// The alignment of a block's dynamic shared memory.
inline constexpr unsigned sharedBaseAlignment = 128;

/// In bytes.
inline constexpr unsigned smallestAsyncCopy = 4;

/// The attributes from which the launch plan is made.
inline constexpr llvm::StringLiteral kernelName = "simt.kernel";
inline constexpr llvm::StringLiteral guardName = "simt.guard";
inline constexpr llvm::StringLiteral paramName = "simt.param";
inline constexpr llvm::StringLiteral neededBytesName = "simt.needed_bytes";
inline constexpr llvm::StringLiteral blocksName = "simt.blocks";
inline constexpr llvm::StringLiteral tilesName = "simt.tiles";
inline constexpr llvm::StringLiteral tensorMapName = "simt.tensor_map";

/// The threads that meet at a `gpu.barrier`, if they are not the whole block.
inline constexpr llvm::StringLiteral consumerThreadsName = "simt.workers";

bool isPointerTo(mlir::Type type, unsigned addressSpace);
/// Whether `type` is a pointer into shared memory, or a memref there.
bool isShared(mlir::Type type);

/// The size of a number, or of a vector of numbers.
unsigned getBitWidth(mlir::Type type);

/// The chip named by `simt.chip` on `op` or on the nearest op around it that
/// has one; null if none has.
const Chip *getChip(mlir::Operation *op);
void setChip(mlir::Operation *module, const Chip &chip);

/// Like getChip, but reports a missing chip as an error at `op`.
const Chip *requireChip(mlir::Operation *op);

/// Whether `chip` has instructions that convert the 8-bit floats of `type`.
bool convertsFloat8(const Chip &chip, mlir::Type type);

/// Whether `instruction` takes operands of these element types.
bool takesOperands(const MatrixInstruction &instruction, mlir::Type a,
                   mlir::Type b);
/// Whether it also takes an accumulator of the type `element`.
bool takesAccumulator(const MatrixInstruction &instruction, mlir::Type element);

/// The matrix instruction of `op`'s chip that has this shape and these element
/// types. Reports an error at `op` if there is none.
const MatrixInstruction *requireMatrixInstruction(mlir::Operation *op,
                                                  llvm::ArrayRef<int32_t> shape,
                                                  mlir::Type a, mlir::Type b,
                                                  mlir::Type accumulator);

/// A function's `simt.shared_bytes`; zero if it has none.
uint64_t getSharedBytes(mlir::Operation *function);
void setSharedBytes(mlir::Operation *function, uint64_t bytes);

/// A function's `simt.min_blocks`.
std::optional<unsigned> getMinBlocks(mlir::Operation *function);
void setMinBlocks(mlir::Operation *function, unsigned blocks);

/// A function's `simt.occupancy`, which it has if its blocks wait for each
/// other.
std::optional<unsigned> getOccupancy(mlir::Operation *function);
void setOccupancy(mlir::Operation *function, unsigned blocks);

} // namespace kiln::simt

#include "kiln/Dialect/SIMT/IR/SIMTDialect.h.inc"
#include "kiln/Dialect/SIMT/IR/SIMTEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "kiln/Dialect/SIMT/IR/SIMTAttrs.h.inc"

#define GET_OP_CLASSES
#include "kiln/Dialect/SIMT/IR/SIMTOps.h.inc"

namespace kiln::simt {
/// The `simt.tensor_map` of `map`, if that is a function's argument with one.
TensorMapAttr getTensorMap(mlir::Value map);
/// Checks that `op` names one element of such an argument's array.
mlir::LogicalResult verifyCoordinates(mlir::Operation *op, mlir::Value map,
                                      mlir::ValueRange coordinates);
} // namespace kiln::simt

#endif // KILN_DIALECT_SIMT_IR_SIMT_H
