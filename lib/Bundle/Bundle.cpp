//===- Bundle.cpp - Naming and verifying a bundle's parts -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/Bundle.h"

#include "kiln/Bundle/DType.h"
#include "kiln/Bundle/Errors.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <charconv>

using namespace kiln;
using namespace llvm;

static constexpr unsigned maxVectorLanes = 4096;

std::string Argument::getTypeName() const {
  switch (kind) {
  case Kind::Pointer:
    return dtype.empty() ? "ptr" : "ptr<" + dtype + ">";
  case Kind::Scalar:
    return dtype;
  case Kind::Vector:
    return formatv("vector<{0}x{1}>", lanes, dtype);
  case Kind::Descriptor:
    return formatv("descriptor<{0}rank {1}>", dtype.empty() ? "" : dtype + ", ",
                   rank);
  }
  llvm_unreachable("unknown argument kind");
}

std::string kiln::describeArgument(const Argument &argument, size_t index) {
  if (argument.name.empty())
    return formatv("argument {0}", index);
  return formatv("argument {0} ('{1}')", index, argument.name);
}

Constant::Value Constant::parseValue(StringRef text) {
  int64_t integer = 0;
  double real = 0;
  if (text == "None")
    return {};
  if (text.equals_insensitive("true") || text.equals_insensitive("false"))
    return text.equals_insensitive("true");
  if (to_integer(text, integer, 10))
    return integer;
  auto [end, error] = std::from_chars(text.begin(), text.end(), real);
  if (end == text.end() && error == std::errc())
    return real;
  return text.str();
}

std::string Constant::printValue(const Value &value) {
  if (const auto *boolean = std::get_if<bool>(&value))
    return *boolean ? "True" : "False";
  if (const auto *integer = std::get_if<int64_t>(&value))
    return itostr(*integer);
  if (const auto *text = std::get_if<std::string>(&value))
    return *text;
  if (!std::holds_alternative<double>(value))
    return "None";
  // The shortest digits that read back, and never those of an integer.
  char digits[32];
  std::string text(
      digits,
      std::to_chars(digits, std::end(digits), std::get<double>(value)).ptr);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::optional<int64_t> Constant::getInteger() const {
  if (const auto *boolean = std::get_if<bool>(&value))
    return *boolean;
  if (const auto *integer = std::get_if<int64_t>(&value))
    return *integer;
  return std::nullopt;
}

std::string Kernel::print(const Expr &expr) const {
  auto names = map_to_vector(arguments, std::mem_fn(&Argument::name));
  append_range(names, specialization.gridInputs);
  return expr.str(names);
}

Expected<size_t> kiln::selectKernel(ArrayRef<StringRef> names, StringRef name) {
  if (names.empty())
    return makeError("there are no kernels");
  if (name.empty() && names.size() == 1)
    return 0;
  if (name.empty())
    return makeError("there are several kernels; choose one of {0} with "
                     "\"kernel\" in the launch file",
                     join(names, ", "));
  const StringRef *found = find(names, name);
  if (found == names.end())
    return makeError("there is no kernel '{0}'; the kernels are {1}", name,
                     join(names, ", "));
  return found - names.begin();
}

Expected<const Kernel &> Bundle::lookupKernel(StringRef name) const {
  SetVector<StringRef> names;
  for (const Kernel &kernel : kernels)
    names.insert(kernel.name);
  Expected<size_t> index = selectKernel(names.getArrayRef(), name);
  if (!index)
    return index.takeError();
  name = names[*index];
  if (auto count = std::ranges::count(kernels, name, &Kernel::name); count > 1)
    return makeError("'{0}' is a family of {1} specializations", name, count);
  return *std::ranges::find(kernels, name, &Kernel::name);
}

/// Whether `arg` can read the argument, whose type is known to exist.
static bool isIntegral(const Argument &argument) {
  return argument.isAddress() ||
         (argument.kind == Argument::Kind::Scalar &&
          !cantFail(lookupDType(argument.dtype)).isFloat());
}

static Error verifyArgument(const Argument &argument) {
  if (!argument.isAddress() || !argument.dtype.empty())
    if (Error error = lookupDType(argument.dtype).takeError())
      return error;
  if (argument.kind == Argument::Kind::Vector &&
      (argument.lanes == 0 || argument.lanes > maxVectorLanes))
    return makeError("a vector must have 1 to {0} lanes", maxVectorLanes);
  if (argument.divisibility == 0)
    return makeError("the divisibility must be positive");
  if (argument.pointerRange > 64)
    return makeError("the pointer range must be at most 64 bits");
  return Error::success();
}

static bool exists(Expr::Input input, ArrayRef<Argument> arguments) {
  if (input.op == Expr::Op::Units)
    return true;
  if (input.op == Expr::Op::Grid || input.op == Expr::Op::Origin)
    return input.axis < 3;
  if (input.argument >= arguments.size())
    return false;
  const Argument &argument = arguments[input.argument];
  if (input.op == Expr::Op::Arg)
    return isIntegral(argument);
  return argument.kind == Argument::Kind::Descriptor &&
         input.axis < argument.rank;
}

static Error verifyExpr(const Expr &expr, ArrayRef<Argument> arguments,
                        bool isParam) {
  for (Expr::Input input : expr.getInputs()) {
    if (!exists(input, arguments))
      return makeError("'{0}' reads an integer that the kernel is not given",
                       expr.str());
    if (input.op == Expr::Op::Origin && !isParam)
      return makeError("'{0}' reads an origin, as only a parameter may",
                       expr.str());
  }
  return Error::success();
}

static Error verifyTensorMap(const TensorMap &map,
                             ArrayRef<Argument> arguments) {
  for (const Expr &expr :
       concat<const Expr>(ArrayRef(map.address), map.sizes, map.strides,
                          ArrayRef(map.roundsToTF32)))
    if (Error error = verifyExpr(expr, arguments, /*isParam=*/true))
      return error;
  return map.verify();
}

static Error verifyVariant(const Variant &variant,
                           ArrayRef<Argument> arguments) {
  if (is_contained(variant.maxGrid, 0U) ||
      (variant.block && is_contained(*variant.block, 0U)))
    return makeError("the block and the largest grid must not be empty");
  if (variant.cluster)
    for (auto [size, most] : zip_equal(*variant.cluster, variant.maxGrid))
      if (size == 0 || most % size != 0)
        return makeError("the largest grid must be made of whole clusters");
  for (const Expr *expr :
       {&variant.guard, &variant.sharedBytes, &variant.grid[0],
        &variant.grid[1], &variant.grid[2]})
    if (Error error = verifyExpr(*expr, arguments, /*isParam=*/false))
      return error;
  for (const Param &param : variant.params) {
    if (param.kind == Param::Kind::Argument && param.index >= arguments.size())
      return makeError("a parameter passes argument {0}, which does not exist",
                       param.index);
    if (param.kind == Param::Kind::TensorMap)
      if (Error error = verifyTensorMap(param.map, arguments))
        return error;
    if (Error error = verifyExpr(param.value, arguments, /*isParam=*/true))
      return error;
  }
  return Error::success();
}

static Error verifySpecialization(const Kernel &kernel) {
  const Specialization &specialization = kernel.specialization;
  std::vector<Argument> inputs = kernel.arguments;
  auto verify = [&](const Expr &expr) -> Error {
    auto isGrid = [](Expr::Input input) { return input.op == Expr::Op::Grid; };
    if (any_of(expr.getInputs(), isGrid))
      return makeError("'{0}' reads the grid, which is not yet known",
                       kernel.print(expr));
    return verifyExpr(expr, inputs, /*isParam=*/false);
  };
  if (specialization.guard.reads({Expr::Op::Units}))
    return makeError("only a grid may read units(), not a guard");
  if (Error error = verify(specialization.guard))
    return error;
  for (TuningKey key : specialization.tunedFor)
    if (Error error = verify(Expr::arg(key.argument)))
      return error;
  if (!specialization.grid)
    return Error::success();
  inputs.resize(inputs.size() + specialization.gridInputs.size(),
                {.kind = Argument::Kind::Scalar, .dtype = "i64"});
  for (const Expr &size : *specialization.grid)
    if (Error error = verify(size))
      return error;
  return Error::success();
}

Error kiln::verifyKernel(const Kernel &kernel) {
  for (auto [index, argument] : enumerate(kernel.arguments))
    if (Error error = verifyArgument(argument))
      return addPlace("kernel '" + kernel.name + "', " +
                          describeArgument(argument, index),
                      std::move(error));
  if (Error error = verifySpecialization(kernel))
    return addPlace("kernel '" + kernel.name + "'", std::move(error));
  for (const KernelTarget &target : kernel.targets)
    for (const Variant &variant : target.variants)
      if (Error error = verifyVariant(variant, kernel.arguments))
        return addPlace("kernel '" + kernel.name + "', entry '" +
                            variant.entry + "'",
                        std::move(error));
  return Error::success();
}

Error kiln::verifyBundle(const Bundle &bundle) {
  for (const Kernel &kernel : bundle.kernels) {
    if (Error error = verifyKernel(kernel))
      return error;
    for (const KernelTarget &target : kernel.targets)
      for (unsigned index : target.binaries)
        if (index >= bundle.binaries.size() ||
            bundle.binaries[index].chip != target.chip)
          return makeError("kernel '{0}': there is no binary {1} for {2}",
                           kernel.name, index, target.chip);
  }
  return Error::success();
}
