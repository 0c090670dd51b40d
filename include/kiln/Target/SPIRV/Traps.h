//===- Traps.h - Traps for chips that have none -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TARGET_SPIRV_TRAPS_H
#define KILN_TARGET_SPIRV_TRAPS_H

#include "kiln/Target/LLVM/CodeGenerator.h"

namespace kiln::spirv {

/// Replaces the traps in a module that `convert-simt-to-spirv` has made. A
/// thread that traps sets the word that its kernel's last parameter points to,
/// and makes no further access. Threads that would wait for it stop too.
llvm::Error lowerTraps(CodeGenerator &generator);

} // namespace kiln::spirv

#endif // KILN_TARGET_SPIRV_TRAPS_H
