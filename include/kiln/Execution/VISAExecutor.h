//===- VISAExecutor.h - Run vISA text on the host ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_EXECUTION_VISAEXECUTOR_H
#define KILN_EXECUTION_VISAEXECUTOR_H

#include "kiln/Launch/Launch.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace kiln {

/// Runs `kernel` by the plan of its only target, and changes the buffers of
/// `launch` in place. `assembly` holds the entry points, with the comments on
/// their inputs that docs/visa.md describes.
///
/// Fails with the line that leaves a variable, makes a misaligned or stray
/// access, deadlocks or fails an assertion.
llvm::Error executeVISA(llvm::MemoryBufferRef assembly, const Kernel &kernel,
                        Launch &launch);

} // namespace kiln

#endif // KILN_EXECUTION_VISAEXECUTOR_H
