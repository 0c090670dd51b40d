//===- LaunchPlan.cpp - From a call to hardware launches ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/LaunchPlan.h"

#include "kiln/Bundle/DType.h"
#include "kiln/Bundle/Errors.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

using namespace kiln;
using namespace llvm;

static Error checkAddress(const Argument &argument,
                          const ArgumentValue &value) {
  if (uint64_t rest = value.bits % argument.divisibility)
    return makeError(
        "the kernel assumes an address aligned to {0} bytes (tt.divisibility), "
        "but this one is {1} past such an address",
        argument.divisibility, rest);
  if (argument.kind == Argument::Kind::Descriptor &&
      (value.shape.size() != argument.rank ||
       value.strides.size() != argument.rank))
    return makeError("the descriptor needs {0} sizes and strides",
                     argument.rank);
  if (!value.extent)
    return Error::success();

  if (argument.pointerRange &&
      *value.extent > static_cast<uint64_t>(maxIntN(argument.pointerRange)))
    return makeError("the kernel assumes a buffer of less than 2^{0} bytes "
                     "(tt.pointer_range), but this one has {1}",
                     argument.pointerRange - 1, *value.extent);
  if (argument.minElements == 0 || argument.dtype.empty())
    return Error::success();
  Expected<const DType &> dtype = lookupDType(argument.dtype);
  if (!dtype)
    return dtype.takeError();
  uint64_t count = *value.extent / dtype->getBytes();
  if (count < argument.minElements)
    return makeError("the kernel needs {0} elements, but the buffer has {1}",
                     argument.minElements, count);
  return Error::success();
}

static Error checkOptions(const Argument &argument, DescriptorOptions options) {
  if (!options.padsWithNaN && !options.roundsToTF32)
    return Error::success();
  const DType *dtype = nullptr;
  if (argument.kind == Argument::Kind::Descriptor) {
    // Lowered IR has no element types. Its parameters say what options it
    // takes.
    if (argument.dtype.empty())
      return Error::success();
    dtype = &cantFail(lookupDType(argument.dtype));
  }
  if (options.padsWithNaN && (!dtype || !dtype->isFloat()))
    return makeError(
        "only a descriptor of floats is padded with NaN, and this is {0}",
        argument.getTypeName());
  if (options.roundsToTF32 && (!dtype || dtype->name != "f32"))
    return makeError(
        "only a descriptor of f32 is rounded to tf32, and this is {0}",
        argument.getTypeName());
  return Error::success();
}

Error kiln::checkArgument(const Argument &argument,
                          const ArgumentValue &value) {
  if (Error error = checkOptions(argument, value.options))
    return error;
  if (argument.isAddress())
    return checkAddress(argument, value);
  if (argument.kind == Argument::Kind::Vector) {
    if (value.lanes.size() != argument.lanes)
      return makeError("the vector needs {0} values, not {1}", argument.lanes,
                       value.lanes.size());
    return Error::success();
  }
  if (argument.divisibility == 1)
    return Error::success();
  Expected<const DType &> dtype = lookupDType(argument.dtype);
  if (!dtype)
    return dtype.takeError();
  int64_t number = dtype->toInteger(value.bits);
  if (!dtype->isFloat() && AbsoluteValue(number) % argument.divisibility != 0)
    return makeError("the kernel assumes a multiple of {0} (tt.divisibility), "
                     "but the value is {1}",
                     argument.divisibility, number);
  return Error::success();
}

Error kiln::checkArguments(ArrayRef<Argument> arguments,
                           ArrayRef<ArgumentValue> values) {
  if (values.size() != arguments.size())
    return makeError("the kernel takes {0} arguments, not {1}",
                     arguments.size(), values.size());
  for (auto [index, argument, value] : enumerate(arguments, values))
    if (Error error = checkArgument(argument, value))
      return addPlace(describeArgument(argument, index), std::move(error));
  return Error::success();
}

namespace {
/// Plans one call. It stays off the heap unless the kernel is unusually large.
class Planner {
public:
  Planner(ArrayRef<Argument> arguments, const LaunchRequest &request)
      : arguments(arguments), request(request) {}

  std::optional<int64_t> evaluate(const Expr &expr) const {
    return expr.evaluate([&](Expr::Input input) { return getInput(input); });
  }

  Error run(const Variant &variant,
            function_ref<Error(const HardwareLaunch &)> launch);

private:
  int64_t getInput(Expr::Input input) const;
  Error evaluateInto(int64_t &result, const Expr &expr, StringRef what,
                     int64_t lowest, int64_t highest) const;
  Error checkOptionsArePassed(const Variant &variant) const;
  Error evaluateGrid(const Variant &variant, Dim3 &grid) const;
  Error packParams(const Variant &variant);
  uint8_t *addSlot(uint32_t size);
  Error appendTensorMap(const TensorMap &map);
  void appendParam(ArrayRef<uint64_t> lanes, unsigned laneBytes);

  ArrayRef<Argument> arguments;
  const LaunchRequest &request;
  Dim3 origin = {};
  SmallVector<uint8_t, 4096> paramBytes;
  SmallVector<HardwareLaunch::Slot, 512> slots;
};
} // namespace

int64_t Planner::getInput(Expr::Input input) const {
  switch (input.op) {
  case Expr::Op::Grid:
    return request.grid[input.axis];
  case Expr::Op::Origin:
    return origin[input.axis];
  case Expr::Op::Units:
    return request.computeUnits;
  case Expr::Op::Shape:
    return request.values[input.argument].shape[input.axis];
  case Expr::Op::Stride:
    return request.values[input.argument].strides[input.axis];
  case Expr::Op::PadsWithNaN:
    return request.values[input.argument].options.padsWithNaN;
  case Expr::Op::RoundsToTF32:
    return request.values[input.argument].options.roundsToTF32;
  default:
    uint64_t bits = request.values[input.argument].bits;
    // The inputs of a grid follow the arguments, and have 64 bits.
    if (input.argument >= arguments.size() ||
        arguments[input.argument].isAddress())
      return static_cast<int64_t>(bits);
    return cantFail(lookupDType(arguments[input.argument].dtype))
        .toInteger(bits);
  }
}

std::optional<int64_t> kiln::evaluate(const Expr &expr,
                                      ArrayRef<Argument> arguments,
                                      const LaunchRequest &request) {
  return Planner(arguments, request).evaluate(expr);
}

Error kiln::checkGuard(const Kernel &kernel, const LaunchRequest &request) {
  const Expr &guard = kernel.specialization.guard;
  if (guard.getConstant() == 1)
    return Error::success();
  if (Error error = checkArguments(kernel.arguments, request.values))
    return error;
  auto holds = [&](const Expr &condition) {
    return evaluate(condition, kernel.arguments, request).value_or(0) != 0;
  };
  if (holds(guard))
    return Error::success();
  return makeError("the kernel needs {0}",
                   kernel.print(*find_if_not(guard.splitConjunction(), holds)));
}

Expected<Dim3> kiln::computeGrid(const Kernel &kernel,
                                 const LaunchRequest &request) {
  Dim3 grid;
  for (auto [expr, size] : zip_equal(*kernel.specialization.grid, grid)) {
    std::optional<int64_t> value = evaluate(expr, kernel.arguments, request);
    if (!value)
      return makeError("the grid size '{0}' overflows or divides by zero",
                       kernel.print(expr));
    if (*value < 0 || *value > maxGridSize)
      return makeError("the grid size '{0}' is {1}, outside 0 to {2}",
                       kernel.print(expr), *value, maxGridSize);
    size = *value;
  }
  return grid;
}

Error Planner::evaluateInto(int64_t &result, const Expr &expr, StringRef what,
                            int64_t lowest, int64_t highest) const {
  std::optional<int64_t> value = evaluate(expr);
  if (!value)
    return makeError("{0} '{1}' overflows or divides by zero", what,
                     expr.str());
  if (*value < lowest || *value > highest)
    return makeError("{0} '{1}' is {2}, outside {3} to {4}", what, expr.str(),
                     *value, lowest, highest);
  result = *value;
  return Error::success();
}

static bool passes(const Variant &variant, Expr::Input input) {
  return any_of(variant.params,
                [&](const Param &param) { return param.value.reads(input); });
}

/// An entry point that is not told of an option would ignore it.
Error Planner::checkOptionsArePassed(const Variant &variant) const {
  for (unsigned index = 0; index < arguments.size(); ++index) {
    DescriptorOptions options = request.values[index].options;
    bool lacksPadding =
        options.padsWithNaN && !passes(variant, {Expr::Op::PadsWithNaN, index});
    if (lacksPadding || (options.roundsToTF32 &&
                         !passes(variant, {Expr::Op::RoundsToTF32, index})))
      return makeError(
          "{0}: this code cannot {1}; compile the kernel's Triton IR "
          "again, without --plain-abi",
          describeArgument(arguments[index], index),
          lacksPadding ? "pad with NaN" : "round to tf32");
  }
  return Error::success();
}

Error Planner::evaluateGrid(const Variant &variant, Dim3 &grid) const {
  for (unsigned axis = 0; axis < 3; ++axis) {
    int64_t blocks = 0;
    if (Error error = evaluateInto(blocks, variant.grid[axis], "the grid size",
                                   0, maxGridSize))
      return error;
    if (blocks > variant.maxGrid[axis] &&
        (variant.cooperative ||
         !passes(variant, {.op = Expr::Op::Origin, .axis = axis})))
      return makeError("the grid has {0} blocks along {1}, and this kernel can "
                       "run at most {2}",
                       blocks, "xyz"[axis], variant.maxGrid[axis]);
    if (variant.cluster && blocks % (*variant.cluster)[axis] != 0)
      return makeError(
          "the grid has {0} blocks along {1}, and this kernel runs "
          "in clusters of {2}",
          blocks, "xyz"[axis], (*variant.cluster)[axis]);
    grid[axis] = blocks;
  }
  return Error::success();
}

uint8_t *Planner::addSlot(uint32_t size) {
  auto offset = static_cast<uint32_t>(alignToPowerOf2(paramBytes.size(), size));
  slots.push_back({offset, size});
  paramBytes.resize(offset + size);
  return &paramBytes[offset];
}

void Planner::appendParam(ArrayRef<uint64_t> lanes, unsigned laneBytes) {
  uint8_t *bytes = addSlot(PowerOf2Ceil(lanes.size() * laneBytes));
  for (auto [lane, bits] : enumerate(lanes)) {
    support::ulittle64_t little(bits);
    std::memcpy(bytes + lane * laneBytes, &little, laneBytes);
  }
}

Error Planner::appendTensorMap(const TensorMap &map) {
  TensorMapValue value{};
  value.rank = map.sizes.size();
  value.elementBytes = map.elementBytes;
  value.swizzle = map.swizzle;
  copy(map.box, value.box.begin());
  auto evaluateAll = [&](uint64_t *results, ArrayRef<Expr> exprs,
                         StringRef what, int64_t lowest,
                         int64_t highest) -> Error {
    for (const Expr &expr : exprs) {
      int64_t result = 0;
      if (Error error = evaluateInto(result, expr, what, lowest, highest))
        return error;
      *results++ = result;
    }
    return Error::success();
  };
  if (Error error =
          evaluateAll(&value.address, map.address, "the address", 0, INT64_MAX))
    return error;
  if (Error error =
          evaluateAll(value.sizes.data(), map.sizes, "the size", 1, UINT32_MAX))
    return error;
  if (Error error = evaluateAll(value.strides.data(), map.strides, "the stride",
                                0, TensorMap::maxStride))
    return error;
  int64_t rounds = 0;
  if (Error error =
          evaluateInto(rounds, map.roundsToTF32, "the rounding", 0, 1))
    return error;
  value.roundsToTF32 = rounds;
  std::memcpy(addSlot(TensorMap::paramBytes), &value, sizeof(value));
  return Error::success();
}

Error Planner::packParams(const Variant &variant) {
  paramBytes.clear();
  slots.clear();
  for (const Param &param : variant.params) {
    if (param.kind == Param::Kind::Argument) {
      const Argument &argument = arguments[param.index];
      const ArgumentValue &value = request.values[param.index];
      appendParam(argument.kind == Argument::Kind::Vector
                      ? value.lanes
                      : ArrayRef(value.bits),
                  argument.isAddress()
                      ? sizeof(uint64_t)
                      : cantFail(lookupDType(argument.dtype)).getBytes());
      continue;
    }
    if (param.kind == Param::Kind::TensorMap) {
      if (Error error = appendTensorMap(param.map))
        return error;
      continue;
    }
    bool isWide = param.kind == Param::Kind::I64;
    int64_t value = 0;
    if (Error error = evaluateInto(value, param.value, "the parameter",
                                   isWide ? INT64_MIN : INT32_MIN,
                                   isWide ? INT64_MAX : UINT32_MAX))
      return error;
    appendParam(static_cast<uint64_t>(value), isWide ? 8 : 4);
  }
  return Error::success();
}

static Expected<Dim3> chooseBlock(std::optional<Dim3> compiled,
                                  std::optional<Dim3> requested) {
  if (compiled && requested && compiled != requested)
    return makeError(
        "\"block\" is [{0}], but the kernel was compiled for [{1}]",
        iterator_range(*requested), iterator_range(*compiled));
  if (compiled)
    return *compiled;
  if (!requested || is_contained(*requested, 0U))
    return makeError("the kernel has no fixed block size, so the launch must "
                     "give \"block\"");
  return *requested;
}

Error Planner::run(const Variant &variant,
                   function_ref<Error(const HardwareLaunch &)> launch) {
  if (Error error = checkOptionsArePassed(variant))
    return error;
  Expected<Dim3> block = chooseBlock(variant.block, request.block);
  if (!block)
    return block.takeError();
  int64_t sharedBytes = 0;
  if (Error error = evaluateInto(sharedBytes, variant.sharedBytes,
                                 "the shared memory size", 0, INT32_MAX))
    return error;
  Dim3 total;
  if (Error error = evaluateGrid(variant, total))
    return error;
  if (is_contained(total, 0U))
    return Error::success();

  // Counts through the origins, x fastest.
  Dim3 grid;
  for (unsigned carry = 0; carry < 3;) {
    for (unsigned axis = 0; axis < 3; ++axis)
      grid[axis] = std::min(total[axis] - origin[axis], variant.maxGrid[axis]);
    if (Error error = packParams(variant))
      return error;
    if (Error error =
            launch({&variant, grid, *block, static_cast<uint32_t>(sharedBytes),
                    paramBytes, slots}))
      return error;
    for (carry = 0; carry < 3; ++carry) {
      origin[carry] += grid[carry];
      if (origin[carry] < total[carry])
        break;
      origin[carry] = 0;
    }
  }
  return Error::success();
}

Error kiln::planLaunch(ArrayRef<Argument> arguments, ArrayRef<Variant> variants,
                       const LaunchRequest &request,
                       function_ref<Error(const HardwareLaunch &)> launch) {
  if (Error error = checkArguments(arguments, request.values))
    return error;
  if (*max_element(request.grid) > maxGridSize)
    return makeError("the grid [{0}] passes the limit of {1} along an axis",
                     iterator_range(request.grid), maxGridSize);
  if (is_contained(request.grid, 0U))
    return Error::success();

  Planner planner(arguments, request);
  for (const Variant &variant : variants)
    if (planner.evaluate(variant.guard).value_or(0) != 0)
      return planner.run(variant, launch);
  return makeError("no variant of the kernel takes these arguments; 'kiln "
                   "inspect' shows their guards");
}
