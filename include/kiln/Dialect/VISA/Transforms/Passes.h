//===- Passes.h - Passes on the visa dialect --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_VISA_TRANSFORMS_PASSES_H
#define KILN_DIALECT_VISA_TRANSFORMS_PASSES_H

#include "kiln/Dialect/VISA/IR/VISA.h"
#include "mlir/Pass/Pass.h"

namespace kiln::visa {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "kiln/Dialect/VISA/Transforms/Passes.h.inc"

} // namespace kiln::visa

#endif // KILN_DIALECT_VISA_TRANSFORMS_PASSES_H
