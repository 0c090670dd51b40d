//===- Toolkit.h - Finds NVIDIA's tools -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_NVPTX_TOOLKIT_H
#define KILN_LIB_TARGET_NVPTX_TOOLKIT_H

#include "kiln/Target/Options.h"
#include "llvm/Support/Error.h"

namespace kiln::nvptx {

llvm::Expected<std::string> findPtxas(const TargetOptions &options);
llvm::Expected<std::string> findLibdevice(const TargetOptions &options);

} // namespace kiln::nvptx

#endif // KILN_LIB_TARGET_NVPTX_TOOLKIT_H
