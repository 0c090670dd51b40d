//===- Compiler.h - From a program to a bundle ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Errors go to the diagnostic handlers of the program's context.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_COMPILER_COMPILER_H
#define KILN_COMPILER_COMPILER_H

#include "kiln/Chip/Chip.h"
#include "kiln/Compiler/Program.h"
#include "kiln/Dialect/Tile/IR/Plan.h"
#include "kiln/Target/Backend.h"

namespace kiln {

struct CompileOptions {
  /// What the planner is to follow, such as a number of warps or of stages.
  tile::Plan request;
  /// Each kernel has one entry point, with exactly the IR's arguments, and runs
  /// on the caller's grid.
  bool plainABI = false;
  /// A multiplication and an addition may fuse, and round only once.
  bool allowFma = true;
  /// `exp2` and the roots may take subnormal numbers for zero.
  bool allowFtz = true;
  /// A launch may overlap the end of the one before it.
  bool pdl = false;
  /// All blocks of a launch are resident at once.
  bool cooperative = false;
  /// Remarks say what each access, dot and change of layout became, and why.
  bool remarks = false;
  /// A bundle also gets the candidates that might be faster than the default.
  bool tune = false;
  /// The IR is verified after each pass, and not only as SIMT IR.
  bool verifyEach = false;
  TargetOptions target;
};

/// A program as SIMT IR, for one chip.
class LoweredProgram {
public:
  /// Stops before reductions are expanded.
  static mlir::FailureOr<LoweredProgram> lower(const Program &program,
                                               const Chip &chip,
                                               const CompileOptions &options);

  /// Makes the module what a back end and the simulator take.
  mlir::LogicalResult finish();

  mlir::ModuleOp getRoot() const { return *root; }
  mlir::gpu::GPUModuleOp getModule() const;

  /// How to launch one of the program's kernels, once the module is finished.
  mlir::FailureOr<KernelTarget> getLaunchPlan(const Kernel &kernel) const;

private:
  LoweredProgram(mlir::OwningOpRef<mlir::ModuleOp> root, const Chip &chip,
                 CompileOptions options)
      : root(std::move(root)), chip(&chip), options(std::move(options)) {}

  mlir::OwningOpRef<mlir::ModuleOp> root;
  const Chip *chip;
  CompileOptions options;
};

/// Compiles every kernel of `programs` for each of `chips`, in parallel if
/// their context has threads. Each program gives a bundle, in which a kernel
/// that an earlier one has too gets no targets.
mlir::FailureOr<std::vector<Bundle>>
compile(llvm::ArrayRef<const Program *> programs,
        llvm::ArrayRef<const Chip *> chips, const CompileOptions &options);

} // namespace kiln

#endif // KILN_COMPILER_COMPILER_H
