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

  bool holdsBundle() const { return !code && name != "gpu"; }
  /// Whether it links with a header of declarations.
  bool isLinked() const { return name == "c" || name == "object"; }
};

/// The format of a file called `path`: a bundle, unless the extension says.
const Format &getFormatOfFile(llvm::StringRef path);

struct Request {
  /// As `Options::set`.
  llvm::Error set(llvm::StringRef name, llvm::StringRef value);

  llvm::SmallSetVector<const Chip *, 4> chips;
  const Format *format = &getFormatOfFile("");
  /// Unless empty, the names of the kernels to keep.
  std::vector<std::string> kernels;
  /// Unless empty, the new name of each input's only kernel or family.
  std::string name;
  /// The flag and the text of each `Description`.
  std::vector<std::pair<std::string, std::string>> descriptions;
  bool compress = false;
  /// What a header's identifiers start with.
  std::string prefix = "kernels";
  ImportOptions import;
  CompileOptions options;
};

/// The inputs of a request: IR to compile, and bundles to take code from.
/// Errors go to the context's diagnostic handlers.
class Inputs {
public:
  Inputs(mlir::MLIRContext *context, const Request &request)
      : context(context), request(request) {}

  /// Takes an imported module, or null after an error.
  mlir::LogicalResult add(mlir::OwningOpRef<mlir::ModuleOp> module);
  mlir::LogicalResult addBundle(llvm::MemoryBufferRef file);

  size_t countKernelsToCompile() const;
  mlir::FailureOr<Output> produce();

private:
  mlir::InFlightDiagnostic emitError() const;
  mlir::LogicalResult checkRequest() const;
  mlir::LogicalResult select();
  mlir::LogicalResult rename();
  mlir::LogicalResult describe();
  mlir::FailureOr<Bundle> link();

  using Input = std::variant<Program, Bundle>;
  static std::vector<Kernel> &getKernels(Input &input);

  mlir::MLIRContext *context;
  const Request &request;
  std::vector<Input> inputs;
};

} // namespace kiln

#endif // KILN_COMPILER_REQUEST_H
