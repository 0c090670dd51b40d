//===- Import.h - Reads kernels from a file ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_IMPORT_IMPORT_H
#define KILN_IMPORT_IMPORT_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <memory>
#include <optional>

namespace llvm {
class MemoryBuffer;
class MemoryBufferRef;
class SourceMgr;
} // namespace llvm

namespace kiln {

/// The 8-bit float formats with four exponent bits.
enum class E4M3Format { FN, FNUZ };

struct ImportOptions {
  /// What `f8E4M3FNUZ` means (`--e4m3`). Up to Triton 3.1 it is also the
  /// spelling of NVIDIA's `f8E4M3FN`, so a file that may be that old and uses
  /// it is refused unless this is set.
  std::optional<E4M3Format> e4m3;
};

/// Reads the main file of `sourceMgr`: Triton IR of any release, gpu-dialect
/// kernels, or Kiln's own text or bytecode. The result is verified, and holds
/// no old spelling. On failure it is null, and `context` has had an error.
///
/// An op's location is its line and column in the file. If the file gives it a
/// `loc(...)`, the two are fused, with the place in the file first.
mlir::OwningOpRef<mlir::ModuleOp>
importModule(llvm::SourceMgr &sourceMgr, mlir::MLIRContext *context,
             const ImportOptions &options = {});

/// Checks and upgrades, in place, a module that was built in memory.
mlir::LogicalResult importModule(mlir::ModuleOp module);

/// The UTF-8 of a file in UTF-16, which Windows shells write; null for any
/// other.
std::unique_ptr<llvm::MemoryBuffer>
convertFromUTF16(llvm::MemoryBufferRef file);

/// The next step of `importModule`, for tools that parse by themselves: the
/// main file with every old spelling replaced and every line in its place, or
/// null after an error. The result may refer to `sourceMgr`'s memory.
std::unique_ptr<llvm::MemoryBuffer>
upgradeSource(llvm::SourceMgr &sourceMgr, mlir::MLIRContext *context,
              const ImportOptions &options = {});

} // namespace kiln

#endif // KILN_IMPORT_IMPORT_H
