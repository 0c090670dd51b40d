//===- Program.h - The kernels to compile -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_COMPILER_PROGRAM_H
#define KILN_COMPILER_PROGRAM_H

#include "kiln/Bundle/Bundle.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace kiln {

/// The entry points of an imported module: its public `tt.func`s, and the
/// kernels of its `gpu.module`s.
llvm::SmallVector<mlir::FunctionOpInterface>
getEntryPoints(mlir::ModuleOp module);

/// The name by which callers know the kernel that `entry` belongs to.
llvm::StringRef getKernelName(mlir::FunctionOpInterface entry);

/// Moves to `kernel` what the `kiln.*` attributes of its entry point say.
mlir::LogicalResult takeSpecialization(mlir::FunctionOpInterface entry,
                                       Kernel &kernel);

/// The kernels of one or more inputs, in a form that depends on no chip.
class Program {
public:
  explicit Program(mlir::MLIRContext *context);

  /// Adds the kernels of an imported module. One that is here already is left
  /// out, and a different one of the same name is an error.
  mlir::LogicalResult add(mlir::OwningOpRef<mlir::ModuleOp> input);

  /// Renames the only kernel.
  mlir::LogicalResult rename(llvm::StringRef name);

  /// Copies that can be compiled apart: one of each tile kernel, and one of all
  /// the others, which may share functions and globals.
  std::vector<Program> split() const;

  /// Holds normalised `tt.func`s, and at most one `gpu.module`.
  mlir::ModuleOp getModule() const { return *module; }
  /// Their names and arguments.
  llvm::ArrayRef<Kernel> getKernels() const { return kernels; }
  /// A kernel that is erased from these is left out of `split`.
  std::vector<Kernel> &editKernels() { return kernels; }

  /// Gives each kernel that nobody has described a digest of its code, less its
  /// hints, as its origin.
  void setOrigins();

private:
  mlir::LogicalResult describe(mlir::FunctionOpInterface entry);
  mlir::LogicalResult adopt(mlir::Operation *symbol, mlir::Operation *parent);

  mlir::OwningOpRef<mlir::ModuleOp> module;
  std::vector<Kernel> kernels;
};

} // namespace kiln

#endif // KILN_COMPILER_PROGRAM_H
