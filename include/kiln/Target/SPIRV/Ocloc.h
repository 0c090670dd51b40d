//===- Ocloc.h - Intel's offline compiler -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TARGET_SPIRV_OCLOC_H
#define KILN_TARGET_SPIRV_OCLOC_H

#include "kiln/Chip/Chip.h"
#include "kiln/Target/Options.h"
#include "llvm/Support/Error.h"

namespace kiln::spirv {

/// The path of ocloc; empty if none was named and none is on the PATH.
llvm::Expected<std::string> findOcloc(const TargetOptions &options);

enum class Language : uint8_t { SPIRV, OpenCL };

/// The zebin's resources count all shared memory as static.
llvm::Expected<TargetOutput> compileToZebin(llvm::StringRef ocloc,
                                            llvm::StringRef source,
                                            const Chip &chip,
                                            Language language = Language::SPIRV,
                                            bool hasLargeRegisters = false);

} // namespace kiln::spirv

#endif // KILN_TARGET_SPIRV_OCLOC_H
