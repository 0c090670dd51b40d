//===- Toolkit.h - Finds and runs NVIDIA's tools ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_NVPTX_TOOLKIT_H
#define KILN_LIB_TARGET_NVPTX_TOOLKIT_H

#include "kiln/Chip/Chip.h"
#include "kiln/Target/Options.h"
#include "llvm/Support/Error.h"

namespace kiln::nvptx {

llvm::Expected<std::string> findPtxas(const TargetOptions &options);
llvm::Expected<std::string> findLibdevice(const TargetOptions &options);

/// The cubin; nothing if the installed ptxas does not know the chip.
llvm::Expected<std::optional<TargetOutput>>
assemble(llvm::StringRef ptx, const Chip &chip, const TargetOptions &options);

} // namespace kiln::nvptx

#endif // KILN_LIB_TARGET_NVPTX_TOOLKIT_H
