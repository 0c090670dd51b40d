//===- Reader.cpp - Reads the inputs of a command -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Driver.h"
#include "kiln/Bundle/Files.h"
#include "kiln/Compiler/Registration.h"
#include "kiln/Target/VISA/VISA.h"

#include "llvm/Support/WithColor.h"

using namespace kiln;
using namespace kiln::driver;
using namespace mlir;

/// Prints what is about the command, where MLIR would write "<unknown>:0".
static LogicalResult printWithoutPlace(Diagnostic &diagnostic) {
  bool isError = diagnostic.getSeverity() == DiagnosticSeverity::Error;
  if (!isa<UnknownLoc>(diagnostic.getLocation()) ||
      !diagnostic.getNotes().empty() ||
      (!isError && diagnostic.getSeverity() != DiagnosticSeverity::Warning))
    return failure();
  (isError ? llvm::WithColor::error(llvm::errs(), "kiln")
           : llvm::WithColor::warning(llvm::errs(), "kiln"))
      << diagnostic << "\n";
  return success();
}

Reader::Reader()
    : context(MLIRContext::Threading::DISABLED), handler(sources, &context) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler(printWithoutPlace);
}

OwningOpRef<ModuleOp> Reader::read(StringRef path,
                                   const ImportOptions &options) {
  auto file = readFile(path);
  if (failed(report(file.takeError())))
    return nullptr;
  if (isBundle((*file)->getBuffer())) {
    (void)refuse(path + " is a bundle, which kiln-launch runs; give the IR "
                        "that it was compiled from");
    return nullptr;
  }
  return import(std::move(*file), options);
}

LogicalResult Reader::read(StringRef path, const ImportOptions &options,
                           Inputs &inputs) {
  auto file = readFile(path);
  if (failed(report(file.takeError())))
    return failure();
  return isBundle((*file)->getBuffer())
             ? inputs.addBundle(**file)
             : inputs.add(import(std::move(*file), options));
}

OwningOpRef<ModuleOp> Reader::import(std::unique_ptr<llvm::MemoryBuffer> file,
                                     const ImportOptions &options) {
  llvm::SourceMgr input;
  input.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(*file, false), {});
  sources.AddNewSourceBuffer(std::move(file), {});
  return importModule(input, &context, options);
}

bool driver::isLLVMFile(StringRef path) {
  return path.ends_with_insensitive(".ll") || path.ends_with_insensitive(".bc");
}

OwningOpRef<ModuleOp> Reader::readGenX(StringRef path, const Chip &chip,
                                       const TargetOptions &options) {
  auto file = readFile(path);
  if (failed(report(file.takeError())))
    return nullptr;
  llvm::MemoryBufferRef text = **file;
  sources.AddNewSourceBuffer(std::move(*file), {});
  return visa::selectGenXKernels(text, chip, options, &context);
}
