//===- LaunchPlans.h - What entry points say of their launch ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_COMPILER_LAUNCHPLANS_H
#define KILN_LIB_COMPILER_LAUNCHPLANS_H

#include "kiln/Bundle/Bundle.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace kiln {

/// What the caller of `entry` passes. Once it has been lowered, it also has
/// parameters that the launch plan fills in.
mlir::FailureOr<std::vector<Argument>>
getCallerArguments(mlir::FunctionOpInterface entry);

/// What the types of its memrefs demand of a call. `arguments` are those that
/// `getCallerArguments` gave for `entry`.
Expr getMemRefGuard(mlir::FunctionOpInterface entry,
                    llvm::ArrayRef<Argument> arguments);

} // namespace kiln

#endif // KILN_LIB_COMPILER_LAUNCHPLANS_H
