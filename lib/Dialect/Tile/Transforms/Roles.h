//===- Roles.h - Blocks whose threads have different jobs -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_DIALECT_TILE_TRANSFORMS_ROLES_H
#define KILN_LIB_DIALECT_TILE_TRANSFORMS_ROLES_H

#include "kiln/Dialect/Tile/IR/Tile.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln::tile {

/// Adds a parameter with one attribute to the end of a kernel's.
mlir::Value addParameter(tt::FuncOp kernel, mlir::Type type,
                         llvm::StringRef name, mlir::Attribute value);

/// Moves the body of `kernel` into a loop over programs, which it returns. The
/// grid must have fewer than 2^31 in all.
mlir::scf::ForOp loopOverPrograms(tt::FuncOp kernel);

/// Makes the launch plan start as many blocks as `perUnit` on each compute unit
/// allows.
void setResidentBlocks(tt::FuncOp kernel, unsigned perUnit);

/// Leaves `programs` to the workers, and gives the leader a copy with only the
/// pushes and the scalars that they need. Returns the branch on the role. Fails
/// if they need more. The caller orders the loads among those scalars.
mlir::FailureOr<mlir::scf::IfOp> separateRoles(mlir::scf::ForOp programs);

} // namespace kiln::tile

#endif // KILN_LIB_DIALECT_TILE_TRANSFORMS_ROLES_H
