//===- SPIRV.h - What a driver must know of Kiln's SPIR-V -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_BUNDLE_SPIRV_H
#define KILN_BUNDLE_SPIRV_H

#include "llvm/ADT/StringRef.h"

namespace kiln {

/// The build option without which f32 division and roots are approximate. Kiln
/// asks for approximations by name where they are allowed.
inline constexpr llvm::StringLiteral spirvRoundingOption =
    "-cl-fp32-correctly-rounded-divide-sqrt";

/// All the options for Intel's compiler, which may otherwise also address a
/// buffer by 32-bit offsets.
inline std::string getIntelBuildOptions() {
  return spirvRoundingOption.str() +
         " -ze-opt-greater-than-4GB-buffer-required";
}

} // namespace kiln

#endif // KILN_BUNDLE_SPIRV_H
