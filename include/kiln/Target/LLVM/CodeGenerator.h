//===- CodeGenerator.h - Drives LLVM for any GPU ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TARGET_LLVM_CODEGENERATOR_H
#define KILN_TARGET_LLVM_CODEGENERATOR_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/CodeGen.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <string>

namespace llvm {
class LLVMContext;
class Module;
class TargetMachine;
class raw_pwrite_stream;
namespace legacy {
class PassManager;
} // namespace legacy
} // namespace llvm

namespace mlir {
class Operation;
} // namespace mlir

namespace kiln {

/// Takes one module from the LLVM dialect to machine code. The steps are called
/// in the order in which they stand here.
class CodeGenerator {
public:
  /// The back end for `triple` must have been initialised.
  CodeGenerator(llvm::StringRef triple, llvm::StringRef processor,
                llvm::StringRef features,
                llvm::CodeGenOptLevel level = llvm::CodeGenOptLevel::Default);
  /// For a back end that is not LLVM's, and does not call generate().
  explicit CodeGenerator(llvm::StringRef dataLayout);
  ~CodeGenerator();
  CodeGenerator(const CodeGenerator &) = delete;
  CodeGenerator &operator=(const CodeGenerator &) = delete;

  llvm::Error translate(mlir::Operation *source);

  /// In place of translate(), takes a module that was made in getContext().
  void adopt(std::unique_ptr<llvm::Module> source);
  llvm::LLVMContext &getContext() { return *context; }

  /// For what the LLVM dialect cannot say.
  llvm::Module &getModule() { return *module; }

  /// Whether the module calls undefined functions that start with `prefix`.
  bool needsLibrary(llvm::StringRef prefix) const;

  /// Reads from a bitcode file only the functions that the module needs.
  llvm::Error linkLibrary(llvm::StringRef path);

  /// Links the library that `find` names, if the module needs one for `prefix`.
  /// That library must have all such functions.
  llvm::Error
  resolveCalls(llvm::StringRef prefix,
               llvm::function_ref<llvm::Expected<std::string>()> find);

  /// Inlines calls into the kernels, and optimises them. The vendor's passes,
  /// in the syntax of `opt`, run before and after that.
  llvm::Error optimize(llvm::StringRef firstPasses,
                       llvm::StringRef lastPasses = "");

  /// Like optimize(), but runs only `pipelines`, which do the inlining too.
  llvm::Error runPasses(llvm::ArrayRef<llvm::StringRef> pipelines);

  std::string printModule() const;
  llvm::Expected<std::string> generate(llvm::CodeGenFileType type);

protected:
  /// Runs the passes that `addPasses` adds, and gives what they write.
  llvm::Expected<std::string>
  runBackEnd(llvm::function_ref<llvm::Error(llvm::TargetMachine &,
                                            llvm::legacy::PassManager &,
                                            llvm::raw_pwrite_stream &)>
                 addPasses);

private:
  /// What LLVM has reported since the last call.
  llvm::Error takeErrors();

  std::string errors;
  std::string dataLayout;
  std::unique_ptr<llvm::TargetMachine> machine;
  std::unique_ptr<llvm::LLVMContext> context;
  std::unique_ptr<llvm::Module> module;
};

} // namespace kiln

#endif // KILN_TARGET_LLVM_CODEGENERATOR_H
