//===- DescriptorContract.h - What descriptors promise ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// In Triton, a descriptor's last stride is one, and its base and other strides
// are multiples of 16 bytes. A launch of Kiln may pass other strides, so the
// contract is a guard wherever a launch can check it.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_TT_TRANSFORMS_DESCRIPTORCONTRACT_H
#define KILN_DIALECT_TT_TRANSFORMS_DESCRIPTORCONTRACT_H

#include "kiln/Bundle/Expr.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"

namespace kiln::tt {

/// In bytes.
inline constexpr unsigned kDescriptorAlignment = 16;

/// Makes a normalised kernel take it that its descriptor arguments keep the
/// contract. Returns the condition for that.
Expr assumeDescriptorContract(FuncOp kernel);

} // namespace kiln::tt

#endif // KILN_DIALECT_TT_TRANSFORMS_DESCRIPTORCONTRACT_H
