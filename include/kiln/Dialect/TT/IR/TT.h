//===- TT.h - The tt dialect ------------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TT_IR_TT_H
#define KILN_DIALECT_TT_IR_TT_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace kiln::tt {

inline constexpr unsigned kGlobalAddressSpace = 1;
inline constexpr unsigned kSharedAddressSpace = 3;
inline constexpr unsigned kClusterAddressSpace = 7;

/// On an argument: its value, or its address in bytes, is a multiple of this.
inline constexpr llvm::StringLiteral kDivisibilityAttrName = "tt.divisibility";
/// On a pointer argument: byte offsets from it fit in this many signed bits.
inline constexpr llvm::StringLiteral kPointerRangeAttrName = "tt.pointer_range";
/// On every argument of a kernel whose descriptors were expanded: the launch
/// plan's expression for it, such as "arg(2)" or "stride(2,0)".
inline constexpr llvm::StringLiteral kParamAttrName = "tt.param";

/// What prints and failed assertions write to.
struct ConsoleResource : mlir::SideEffects::Resource::Base<ConsoleResource> {
  llvm::StringRef getName() final { return "Console"; }
};

/// Whether `type` is a tensor of rank one or more whose dimensions are powers
/// of two, and whose elements an i32 can count.
bool isTile(mlir::Type type);
bool isScalarPointer(mlir::Type type);
bool isBlockPointer(mlir::Type type);

/// The dimensions of a tile; none for a scalar.
llvm::ArrayRef<int64_t> getShape(mlir::Type type);

/// A type with the shape and encoding of `type`, which may be a scalar.
mlir::Type withElementType(mlir::Type type, mlir::Type elementType);

/// The type that a load gives from a pointer, a tile of them, or a block
/// pointer. Any other type is returned as it is.
mlir::Type getPointeeType(mlir::Type type);

/// `type` with i1 elements.
mlir::Type getMaskType(mlir::Type type);

/// The pointer to one element of a block pointer or a descriptor.
mlir::Type getBasePointerType(mlir::Type type);

} // namespace kiln::tt

#include "kiln/Dialect/TT/IR/TTDialect.h.inc"
#include "kiln/Dialect/TT/IR/TTEnums.h.inc"

#include "kiln/Dialect/TT/IR/TTInterfaces.h.inc"

#define GET_TYPEDEF_CLASSES
#include "kiln/Dialect/TT/IR/TTTypes.h.inc"

#define GET_OP_CLASSES
#include "kiln/Dialect/TT/IR/TTOps.h.inc"

#endif // KILN_DIALECT_TT_IR_TT_H
