//===- Simulator.h - Runs threads' programs ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_EXECUTION_SIMULATOR_H
#define KILN_EXECUTION_SIMULATOR_H

#include "kiln/Launch/Launch.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace kiln {

/// Runs `kernel` on the host, thread by thread, and changes the buffers of
/// `launch` in place. `module` holds the SIMT IR of its entry points. The
/// module's `simt.chip` gives the subgroup width, and picks the target of
/// `kernel` whose launch plan is followed; binaries are not used. Blocks start
/// in order, and no more run at once than that chip holds.
///
/// Fails with a diagnostic at the op that races, reads unwritten shared memory,
/// diverges at a barrier or a shuffle, deadlocks, makes a misaligned or stray
/// access, or fails an assertion. Prints go to `prints`, and `onLaunch` hears
/// which variant the plan chose.
mlir::LogicalResult
simulate(mlir::gpu::GPUModuleOp module, const Kernel &kernel, Launch &launch,
         llvm::raw_ostream &prints,
         llvm::function_ref<void(const Variant &)> onLaunch = {});

} // namespace kiln

#endif // KILN_EXECUTION_SIMULATOR_H
