//===- Request.h - All that one compilation is asked for --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_COMPILER_REQUEST_H
#define KILN_COMPILER_REQUEST_H

#include "kiln/Compiler/Compiler.h"
#include "kiln/Import/Import.h"
#include "kiln/Kiln.h"

#include "llvm/ADT/SetVector.h"

namespace kiln {

/// A kind of output.
struct Format {
  /// What `--emit` takes.
  llvm::StringLiteral name;
  llvm::StringLiteral extension;
  /// Set for what a back end writes.
  std::optional<OutputKind> code = std::nullopt;

  bool holdsBundle() const { return name == "bundle" || name == "header"; }
};

/// The format of a file called `path`: a bundle, unless the extension says.
const Format &getFormatOfFile(llvm::StringRef path);

struct Request {
  /// As `Options::set`.
  llvm::Error set(llvm::StringRef name, llvm::StringRef value);

  llvm::SmallSetVector<const Chip *, 4> chips;
  const Format *format = &getFormatOfFile("");
  /// Unless empty, the new name of the only kernel.
  std::string name;
  /// What a header's identifiers start with.
  std::string prefix = "kernels";
  ImportOptions import;
  CompileOptions options;
};

/// Renames the kernel of `program` if that is asked for, and compiles it.
mlir::FailureOr<Output> produce(Program &program, const Request &request);

} // namespace kiln

#endif // KILN_COMPILER_REQUEST_H
