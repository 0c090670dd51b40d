//===- Kiln.cpp - The compiler as a C++ library ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Kiln.h"
#include "kiln/Compiler/Request.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

using namespace kiln;
using namespace mlir;

Options::Options() : request(std::make_shared<Request>()) {}

llvm::Error Options::set(StringRef name, StringRef value) {
  auto changed = std::make_shared<Request>(*request);
  if (llvm::Error error = changed->set(name, value))
    return error;
  request = std::move(changed);
  return llvm::Error::success();
}

/// Compiles what `read` makes of each input, which is null after an error.
template <typename Input, typename Read>
static FailureOr<Output> compileAll(ArrayRef<Input> inputs,
                                    MLIRContext *context,
                                    const Options &options, Read read) {
  if (inputs.empty())
    return emitError(UnknownLoc::get(context), "there is nothing to compile");
  DialectRegistry registry;
  registerDialects(registry);
  context->appendDialectRegistry(registry);

  Program program(context);
  for (Input input : inputs) {
    OwningOpRef<ModuleOp> module = read(input);
    if (!module || failed(program.add(std::move(module))))
      return failure();
  }
  return produce(program, options.getRequest());
}

FailureOr<Output> kiln::compile(ArrayRef<ModuleOp> modules,
                                const Options &options) {
  if (modules.empty())
    return failure();
  auto copy = [](ModuleOp original) {
    OwningOpRef<ModuleOp> module = original.clone();
    return succeeded(importModule(*module)) ? std::move(module) : nullptr;
  };
  return compileAll(modules, modules.front()->getContext(), options, copy);
}

FailureOr<Output> kiln::compile(ArrayRef<llvm::MemoryBufferRef> sources,
                                MLIRContext *context, const Options &options) {
  auto parse = [&](llvm::MemoryBufferRef source) {
    // The parser needs a zero after the text.
    llvm::SourceMgr file;
    file.AddNewSourceBuffer(
        llvm::MemoryBuffer::getMemBufferCopy(source.getBuffer(),
                                             source.getBufferIdentifier()),
        SMLoc());
    return importModule(file, context, options.getRequest().import);
  };
  return compileAll(sources, context, options, parse);
}
