//===- Inputs.cpp - From a request's inputs to its output -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/Editing.h"
#include "kiln/Bundle/Family.h"
#include "kiln/Bundle/Header.h"
#include "kiln/Bundle/Inspect.h"
#include "kiln/Compiler/Request.h"
#include "kiln/Target/Backend.h"

#include "llvm/ADT/StringExtras.h"

using namespace kiln;
using namespace mlir;

InFlightDiagnostic Inputs::emitError() const {
  return mlir::emitError(UnknownLoc::get(context));
}

std::vector<Kernel> &Inputs::getKernels(Input &input) {
  auto *program = std::get_if<Program>(&input);
  return program ? program->editKernels() : std::get<Bundle>(input).kernels;
}

LogicalResult Inputs::add(OwningOpRef<ModuleOp> module) {
  if (!module)
    return failure();
  // Bare code is one module. In a bundle, each input has binaries of its own,
  // so their names cannot clash.
  if (inputs.empty() || request.format->holdsBundle())
    inputs.emplace_back(Program(context));
  auto &program = std::get<Program>(inputs.back());
  if (failed(program.add(std::move(module))))
    return failure();
  if (request.format->holdsBundle())
    program.setOrigins();
  return success();
}

LogicalResult Inputs::addBundle(llvm::MemoryBufferRef file) {
  StringRef path = file.getBufferIdentifier();
  if (!request.format->holdsBundle())
    return emitError() << path << " is a bundle; for " << request.format->name
                       << ", give the IR that it was compiled from";
  llvm::Expected<Bundle> bundle = parseBundle(file.getBuffer());
  if (!bundle)
    return emitError() << path << ": " << llvm::toString(bundle.takeError());

  llvm::SetVector<StringRef> present;
  for (const Binary &binary : bundle->binaries)
    present.insert(binary.chip);
  for (const Chip *chip : request.chips)
    if (!present.contains(chip->name))
      return emitError() << path << " has no code for " << chip->name
                         << ", only for " << llvm::join(present, ", ");
  filterTargets(*bundle, [&](const Kernel &, const KernelTarget &target) {
    return request.chips.empty() ||
           std::ranges::count(request.chips, target.chip, &Chip::name);
  });
  inputs.emplace_back(std::move(*bundle));
  return success();
}

size_t Inputs::countKernelsToCompile() const {
  size_t count = 0;
  for (const Input &input : inputs)
    if (const auto *program = std::get_if<Program>(&input))
      count += program->getKernels().size();
  return count;
}

LogicalResult Inputs::checkRequest() const {
  const Format &format = *request.format;
  if (inputs.empty())
    return emitError() << "there is nothing to compile";
  if (request.chips.empty() && countKernelsToCompile() != 0)
    return emitError() << "there is no target to compile for; give --target";
  if (request.chips.size() > 1 && !format.holdsBundle())
    return emitError() << "only a bundle holds several targets; give one "
                          "--target for "
                       << format.name;
  if (!request.kernels.empty() && !format.holdsBundle())
    return emitError() << "--kernel chooses what a bundle or a header holds";
  if (request.options.tune && format.name != "bundle")
    return emitError() << "only a bundle holds the candidates of --tune";
  return success();
}

LogicalResult Inputs::select() {
  if (request.kernels.empty())
    return success();
  llvm::SetVector<StringRef> names;
  for (Input &input : inputs)
    for (const Kernel &kernel : getKernels(input))
      names.insert(kernel.name);
  for (StringRef name : request.kernels)
    if (!names.contains(name))
      return emitError() << "there is no kernel '" << name
                         << "'; the kernels are " << llvm::join(names, ", ");
  for (Input &input : inputs)
    std::erase_if(getKernels(input), [&](const Kernel &kernel) {
      return !llvm::is_contained(request.kernels, kernel.name);
    });
  std::erase_if(inputs, [](Input &input) { return getKernels(input).empty(); });
  return success();
}

LogicalResult Inputs::rename() {
  if (request.name.empty())
    return success();
  for (Input &input : inputs) {
    if (auto *program = std::get_if<Program>(&input)) {
      if (failed(program->rename(request.name)))
        return failure();
      continue;
    }
    if (size_t count = getFamilies(std::get<Bundle>(input)).size(); count > 1)
      return emitError() << "--name needs one kernel, but there are " << count;
    for (Kernel &kernel : getKernels(input))
      kernel.name = request.name;
  }
  return success();
}

LogicalResult Inputs::describe() {
  SmallVector<Kernel *> kernels;
  for (Input &input : inputs)
    llvm::append_range(kernels, llvm::make_pointer_range(getKernels(input)));
  for (const Description &description : getDescriptions()) {
    for (const auto &[flag, given] : request.descriptions) {
      if (flag != description.flag)
        continue;
      // A kernel's name may come first. It and a value may hold colons too.
      StringRef text = given;
      size_t colon = text.split('=').first.rfind(':');
      bool isNamed = colon != StringRef::npos;
      StringRef name = text.take_front(colon).trim();
      if (isNamed && !std::ranges::count(kernels, name, &Kernel::name))
        return emitError() << "--" << flag << " '" << text
                           << "': there is no kernel '" << name << "'";
      for (Kernel *kernel : kernels) {
        if (isNamed && kernel->name != name)
          continue;
        if (llvm::Error error = description.apply(
                *kernel, isNamed ? text.drop_front(colon + 1) : text))
          return emitError()
                 << "--" << flag << " '" << text << "', for '" << kernel->name
                 << "': " << llvm::toString(std::move(error));
      }
    }
  }
  return success();
}

FailureOr<Bundle> Inputs::link() {
  SmallVector<const Program *> programs;
  for (const Input &input : inputs)
    if (const auto *program = std::get_if<Program>(&input))
      programs.push_back(program);
  FailureOr<std::vector<Bundle>> compiled =
      compile(programs, request.chips.getArrayRef(), request.options);
  if (failed(compiled))
    return failure();
  std::vector<Bundle> bundles;
  auto next = compiled->begin();
  for (Input &input : inputs)
    bundles.push_back(std::move(std::holds_alternative<Program>(input)
                                    ? *next++
                                    : std::get<Bundle>(input)));
  Bundle bundle = mergeBundles(std::move(bundles));
  for (const Family &family : getFamilies(bundle))
    if (family.isNumbered())
      emitWarning(UnknownLoc::get(context))
          << "different kernels called '" << family.getName()
          << "' take the same arguments, so a launch must give the number '"
          << family.getParameters().back().name
          << "'; --constant, --choice, --guard or --name tells them apart";
  return bundle;
}

static std::string printPlan(const Bundle &bundle) {
  std::string text;
  llvm::raw_string_ostream os(text);
  printBundle(bundle, InspectFormat::JSON, os);
  return text;
}

/// Compiles to a form that holds one chip's code, and no plan.
static FailureOr<Output> produceCode(const Program &program,
                                     const Request &request) {
  std::optional<OutputKind> kind = request.format->code;
  CompileOptions options = request.options;
  options.target.viaVISA |= kind == OutputKind::VISA;
  FailureOr<LoweredProgram> lowered =
      LoweredProgram::lower(program, *request.chips.front(), options);
  if (failed(lowered))
    return failure();
  FailureOr<std::string> bytes = std::string();
  if (!kind) {
    llvm::raw_string_ostream os(*bytes);
    lowered->getRoot().print(os);
  }
  if (failed(lowered->finish()))
    return failure();
  if (kind)
    bytes = emit(lowered->getModule(), *kind, request.options.target);
  if (failed(bytes))
    return failure();

  Bundle plans{.kernels = program.getKernels()};
  for (Kernel &kernel : plans.kernels) {
    FailureOr<KernelTarget> target = lowered->getLaunchPlan(kernel);
    if (failed(target))
      return failure();
    kernel.targets.push_back(std::move(*target));
  }
  return Output{std::move(*bytes), printPlan(plans)};
}

static llvm::Expected<Output> write(Bundle bundle, const Request &request) {
  StringRef format = request.format->name;
  std::string plan = printPlan(bundle);
  if (format == "bundle")
    return Output{serializeBundle(bundle, request.compress), std::move(plan)};
  Embedding embedding(std::move(bundle), request.prefix);
  if (!request.format->isLinked())
    return Output{format == "header" ? embedding.getHeader()
                                     : embedding.getDeclarations(),
                  std::move(plan)};
  llvm::Expected<std::string> bytes =
      format == "c" ? embedding.getSource() : embedding.getObject();
  if (!bytes)
    return bytes.takeError();
  return Output{std::move(*bytes), std::move(plan),
                embedding.getDeclarations()};
}

FailureOr<Output> Inputs::produce() {
  if (failed(checkRequest()) || failed(select()) || failed(rename()) ||
      failed(describe()))
    return failure();
  if (!request.format->holdsBundle())
    return produceCode(std::get<Program>(inputs.front()), request);
  FailureOr<Bundle> bundle = link();
  if (failed(bundle))
    return failure();
  llvm::Expected<Output> output = write(std::move(*bundle), request);
  if (!output)
    return emitError() << llvm::toString(output.takeError());
  return std::move(*output);
}
