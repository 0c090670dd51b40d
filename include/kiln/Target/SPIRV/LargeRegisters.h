//===- LargeRegisters.h - Intel's large register file -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TARGET_SPIRV_LARGEREGISTERS_H
#define KILN_TARGET_SPIRV_LARGEREGISTERS_H

#include "llvm/ADT/StringRef.h"

namespace kiln::spirv {

/// The attribute of a kernel whose blocks would still fit an Xe core if each
/// thread had the large register file.
inline constexpr llvm::StringLiteral largeRegistersName =
    "kiln-fits-large-registers";

} // namespace kiln::spirv

#endif // KILN_TARGET_SPIRV_LARGEREGISTERS_H
