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

/// Compiles what `add` makes of each of `given`.
template <typename Input, typename Add>
static FailureOr<Output> compileAll(ArrayRef<Input> given, MLIRContext *context,
                                    const Options &options, Add add) {
  DialectRegistry registry;
  registerDialects(registry);
  context->appendDialectRegistry(registry);

  Inputs inputs(context, options.getRequest());
  for (Input input : given)
    if (failed(add(inputs, input)))
      return failure();
  return inputs.produce();
}

FailureOr<Output> kiln::compile(ArrayRef<ModuleOp> modules,
                                const Options &options) {
  if (modules.empty())
    return failure();
  auto copy = [](Inputs &inputs, ModuleOp original) {
    OwningOpRef<ModuleOp> module = original.clone();
    return failure(failed(importModule(*module)) ||
                   failed(inputs.add(std::move(module))));
  };
  return compileAll(modules, modules.front()->getContext(), options, copy);
}

FailureOr<Output> kiln::compile(ArrayRef<llvm::MemoryBufferRef> sources,
                                MLIRContext *context, const Options &options) {
  auto parse = [&](Inputs &inputs, llvm::MemoryBufferRef source) {
    if (isBundle(source.getBuffer()))
      return inputs.addBundle(source);
    // The parser needs a zero after the text.
    llvm::SourceMgr file;
    file.AddNewSourceBuffer(
        llvm::MemoryBuffer::getMemBufferCopy(source.getBuffer(),
                                             source.getBufferIdentifier()),
        SMLoc());
    return inputs.add(importModule(file, context, options.getRequest().import));
  };
  return compileAll(sources, context, options, parse);
}
