//===- Signature.h - A kernel's arguments -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_SIGNATURE_H
#define KILN_ANALYSIS_SIGNATURE_H

#include "kiln/Bundle/Bundle.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace kiln {

/// Describes the arguments of a `tt.func` or a `gpu.func` as its caller sees
/// them, with their names and hints. Emits an error for one that no launch can
/// pass.
mlir::FailureOr<std::vector<Argument>>
getSignature(mlir::FunctionOpInterface kernel);

} // namespace kiln

#endif // KILN_ANALYSIS_SIGNATURE_H
