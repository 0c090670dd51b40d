//===- Kiln.h - The compiler as a C++ library -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// This header is public; docs/embedding.md says what that promises. A host must
// use the MLIR that Kiln was built with. Any other uses kiln-c/Compiler.h.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_KILN_H
#define KILN_KILN_H

#include "kiln/Compiler/Registration.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <memory>
#include <string>

namespace kiln {

struct Request;

/// What to compile for, and how. Threads may share one that none changes.
class Options {
public:
  Options();

  /// Takes a flag of `kiln compile`, without its dashes, such as "target" with
  /// "sm_90a,gfx942". A switch takes "true", "false" or nothing. A later value
  /// replaces an earlier one, unless the flag may be repeated. A refused one
  /// changes nothing.
  llvm::Error set(llvm::StringRef name, llvm::StringRef value = "");

  /// For Kiln's own use, and not public.
  const Request &getRequest() const { return *request; }

private:
  std::shared_ptr<const Request> request;
};

struct Output {
  /// A bundle, or the form that "emit" names.
  std::string bytes;
  /// How to launch each kernel: JSON, as `kiln inspect --json` prints it.
  std::string plan;
  /// The header that goes with a "c" or an "object"; else empty.
  std::string declarations = {};
};

/// Compiles the kernels of `modules`, which share a context and stay as they
/// are. Errors and warnings go to that context's diagnostic handlers. Without a
/// module there is no context, and it fails silently.
mlir::FailureOr<Output> compile(llvm::ArrayRef<mlir::ModuleOp> modules,
                                const Options &options);

/// The same for files' contents, in any form that `kiln compile` reads but GenX
/// LLVM IR.
mlir::FailureOr<Output> compile(llvm::ArrayRef<llvm::MemoryBufferRef> sources,
                                mlir::MLIRContext *context,
                                const Options &options);

} // namespace kiln

#endif // KILN_KILN_H
