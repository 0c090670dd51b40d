//===- Driver.h - What the subcommands share --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TOOLS_KILN_DRIVER_H
#define KILN_TOOLS_KILN_DRIVER_H

#include "Command.h"
#include "kiln/Compiler/Request.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"

namespace kiln::driver {

llvm::cl::SubCommand &getCompileCommand();
llvm::cl::SubCommand &getRunCommand();
llvm::cl::SubCommand &getInspectCommand();
llvm::cl::OptionCategory &getCategory();

mlir::LogicalResult compileMain();
mlir::LogicalResult runMain();
mlir::LogicalResult inspectMain();

/// Prints an error that has no place in the IR. Succeeds if there is none.
mlir::LogicalResult report(llvm::Error error);
mlir::LogicalResult refuse(const llvm::Twine &message);

/// The flags of both `compile` and `run` that were given, in order.
std::vector<Setting> &getSettings();
/// What they ask for.
mlir::FailureOr<Request> readSharedFlags();

/// Whether `path` names LLVM IR, which Kiln takes to be GenX's.
bool isLLVMFile(llvm::StringRef path);

/// A context whose diagnostics quote the files that it has read.
class Reader {
public:
  Reader();

  mlir::OwningOpRef<mlir::ModuleOp> read(llvm::StringRef path,
                                         const ImportOptions &options);
  /// Takes a bundle too.
  mlir::LogicalResult read(llvm::StringRef path, const ImportOptions &options,
                           Inputs &inputs);
  /// Yields vISA kernels.
  mlir::OwningOpRef<mlir::ModuleOp> readGenX(llvm::StringRef path,
                                             const Chip &chip,
                                             const TargetOptions &options);
  mlir::MLIRContext *getContext() { return &context; }

private:
  mlir::OwningOpRef<mlir::ModuleOp>
  import(std::unique_ptr<llvm::MemoryBuffer> file,
         const ImportOptions &options);

  mlir::MLIRContext context;
  llvm::SourceMgr sources;
  mlir::SourceMgrDiagnosticHandler handler;
};

} // namespace kiln::driver

#endif // KILN_TOOLS_KILN_DRIVER_H
