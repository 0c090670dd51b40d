//===- Choice.cpp - Chooses the specialization for a call -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/Errors.h"
#include "kiln/Bundle/Family.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <cmath>

using namespace kiln;
using namespace llvm;
using Kind = CallValue::Kind;
using Member = Family::Member;
using Parameter = Family::Parameter;

CallValue CallValue::get(const Constant::Value &constant) {
  if (const auto *text = std::get_if<std::string>(&constant))
    return {.kind = Kind::Text, .text = *text};
  if (const auto *real = std::get_if<double>(&constant))
    return {.kind = Kind::Float, .real = *real};
  if (std::optional<int64_t> integer = Constant{.value = constant}.getInteger())
    return {.kind = Kind::Integer, .data = {static_cast<uint64_t>(*integer)}};
  return {.kind = Kind::None};
}

static bool isNone(const CallValue &value) {
  return value.kind == Kind::None ||
         (value.kind == Kind::Pointer && value.data.bits == 0);
}

static bool equals(const CallValue &value, const Constant::Value &constant) {
  if (value.kind == Kind::Text &&
      !std::holds_alternative<std::string>(constant))
    return Constant::parseValue(value.text) == constant;
  if (const auto *integer = std::get_if<int64_t>(&constant))
    return value.kind == Kind::Integer &&
           static_cast<int64_t>(value.data.bits) == *integer;
  if (const auto *boolean = std::get_if<bool>(&constant))
    return value.kind == Kind::Integer && value.data.bits == *boolean;
  if (const auto *real = std::get_if<double>(&constant))
    return value.kind == Kind::Float &&
           bit_cast<uint64_t>(value.real) == bit_cast<uint64_t>(*real);
  if (const auto *text = std::get_if<std::string>(&constant))
    return value.kind == Kind::Text && value.text == *text;
  return isNone(value);
}

static std::string describe(const CallValue &value) {
  std::string dtype = value.dtype ? value.dtype->name.str() : "";
  switch (value.kind) {
  case Kind::Omitted:
    return "not given";
  case Kind::None:
    return "None";
  case Kind::Integer:
    return itostr(static_cast<int64_t>(value.data.bits));
  case Kind::Float:
    return Constant::printValue(value.real);
  case Kind::Text:
    return value.text.str();
  case Kind::Pointer:
    return isNone(value) ? "null" : Argument{.dtype = dtype}.getTypeName();
  case Kind::Vector:
    return formatv("vector<{0}x{1}>", value.data.lanes.size(), dtype);
  case Kind::Descriptor:
    return Argument{.kind = Argument::Kind::Descriptor,
                    .dtype = dtype,
                    .rank = static_cast<unsigned>(value.data.shape.size())}
        .getTypeName();
  }
  llvm_unreachable("unknown kind of value");
}

/// A type that only stands for another serves if no member has that very type.
static bool fitsElements(const DType *given, const DType *wanted,
                         const Parameter &parameter) {
  if (given == wanted || !wanted)
    return true;
  if (!given)
    return all_of(parameter.arguments, [&](const Argument *argument) {
      return argument->dtype == parameter.arguments.front()->dtype;
    });
  // Only a description that knows the sign names an unsigned type.
  return given->standsFor(*wanted) && !wanted->name.starts_with("u") &&
         none_of(parameter.arguments, [&](const Argument *argument) {
           return argument->dtype == given->name;
         });
}

static uint64_t encodeFloat(double number, const DType &dtype) {
  if (dtype.bits == 32)
    return bit_cast<uint32_t>(static_cast<float>(number));
  APFloat result(number);
  bool losesInfo = false;
  result.convert(dtype.getSemantics(), APFloat::rmNearestTiesToEven,
                 &losesInfo);
  return result.bitcastToAPInt().getZExtValue();
}

static bool takesIntegers(const Parameter &parameter) {
  return any_of(parameter.arguments, [](const Argument *argument) {
    return argument->kind == Argument::Kind::Scalar &&
           !cantFail(lookupDType(argument->dtype)).isFloat();
  });
}

static bool convertScalar(const CallValue &value, const DType &dtype,
                          const Parameter &parameter, uint64_t &bits) {
  auto integer = static_cast<int64_t>(value.data.bits);
  if (!dtype.isFloat()) {
    bits &= maxUIntN(dtype.bits);
    return value.kind == Kind::Integer && dtype.toInteger(bits) == integer;
  }
  bool isFloat = value.kind == Kind::Float;
  bits =
      encodeFloat(isFloat ? value.real : static_cast<double>(integer), dtype);
  return isFloat || (value.kind == Kind::Integer && !takesIntegers(parameter));
}

/// Fails if `value` does not have the argument's type.
static bool convert(const CallValue &value, const Argument &argument,
                    const DType *dtype, const Parameter &parameter,
                    ArgumentValue &result) {
  result = value.data;
  switch (argument.kind) {
  case Argument::Kind::Scalar:
    return convertScalar(value, *dtype, parameter, result.bits);
  case Argument::Kind::Pointer:
    if (isNone(value))
      return !is_contained(parameter.values, Constant::Value());
    return value.kind == Kind::Pointer &&
           fitsElements(value.dtype, dtype, parameter);
  case Argument::Kind::Vector:
    return value.kind == Kind::Vector &&
           value.data.lanes.size() == argument.lanes &&
           fitsElements(value.dtype, dtype, parameter);
  case Argument::Kind::Descriptor:
    return value.kind == Kind::Descriptor &&
           value.data.shape.size() == argument.rank &&
           fitsElements(value.dtype, dtype, parameter);
  }
  llvm_unreachable("unknown kind of argument");
}

static bool isMultiple(const CallValue &value, uint64_t factor) {
  if (factor == 1 || value.kind == Kind::Float)
    return true;
  uint64_t bits = value.data.bits;
  if (value.kind == Kind::Integer)
    bits = AbsoluteValue(static_cast<int64_t>(bits));
  return bits % factor == 0;
}

namespace {
/// Compares one call with one member.
struct Trial {
  /// Sets `values`, or with `why` says there what does not fit.
  bool run(SmallVectorImpl<ArgumentValue> &values, std::string *why) const;
  /// Among members that take the call, the least is the best.
  std::tuple<bool, int, double> rank(ArrayRef<ArgumentValue> values) const;

  ArrayRef<Parameter> parameters;
  const Member &member;
  ArrayRef<CallValue> call;
};
} // namespace

bool Trial::run(SmallVectorImpl<ArgumentValue> &values,
                std::string *why) const {
  const Kernel &kernel = *member.kernel;
  auto refuse = [&](auto explain) {
    if (why)
      *why = explain();
    return false;
  };
  auto refuseValue = [&](unsigned place, auto getNeeded) {
    return refuse([&]() -> std::string {
      StringRef name = parameters[place].name;
      return formatv("{0} is {1}, not {2}",
                     name.empty() ? "argument " + utostr(place) : name.str(),
                     describe(call[place]), getNeeded());
    });
  };
  if (call.size() != parameters.size())
    return refuse([&]() -> std::string {
      return formatv("it takes {0} arguments", kernel.arguments.size());
    });
  for (const Member::Folded &folded : member.folded)
    if (const CallValue &value = call[folded.parameter];
        value.kind != Kind::Omitted && !equals(value, folded.value))
      return refuseValue(folded.parameter,
                         [&] { return Constant::printValue(folded.value); });

  values.resize(member.sources.size());
  for (auto [position, source, value] : enumerate(member.sources, values)) {
    const CallValue &given = call[source.parameter];
    if (position >= kernel.arguments.size()) {
      value = given.data;
      if (given.kind != Kind::Integer)
        return refuseValue(source.parameter, [] { return "an integer"; });
      continue;
    }
    const Argument &argument = kernel.arguments[position];
    if (!convert(given, argument, source.dtype, parameters[source.parameter],
                 value))
      return refuseValue(source.parameter,
                         [&] { return argument.getTypeName(); });
    // Calls often differ in this, so it is told without making an error.
    if (!isMultiple(given, argument.divisibility))
      return refuseValue(source.parameter, [&] {
        return (argument.isAddress() ? "aligned to " : "a multiple of ") +
               utostr(argument.divisibility);
      });
    if (value.extent && (argument.pointerRange || argument.minElements))
      if (Error error = checkArgument(argument, value)) {
        std::string message = toString(
            addPlace(describeArgument(argument, position), std::move(error)));
        return refuse([&] { return message; });
      }
  }
  const Expr &guard = kernel.specialization.guard;
  LaunchRequest request{.values = values};
  if (evaluate(guard, kernel.arguments, request).value_or(0) == 0)
    return refuse([&] { return "it needs " + kernel.print(guard); });
  return true;
}

std::tuple<bool, int, double>
Trial::rank(ArrayRef<ArgumentValue> values) const {
  const Kernel &kernel = *member.kernel;
  bool isUnchecked = any_of(zip(kernel.arguments, values), [](auto pair) {
    return std::get<0>(pair).pointerRange && !std::get<1>(pair).extent;
  });
  // An autotuner's choice suits sizes within some factor of its own.
  double distance = 0;
  for (TuningKey key : kernel.specialization.tunedFor) {
    auto scale = [](int64_t size) { return std::log1p(std::abs(1.0 * size)); };
    int64_t size = *evaluate(Expr::arg(key.argument), kernel.arguments,
                             {.values = values});
    distance += std::abs(scale(size) - scale(key.value));
  }
  return {isUnchecked, -static_cast<int>(member.numAssumptions), distance};
}

/// Such as " (x: ptr<f16>, HEAD=64)", with what the members differ in.
static std::string describe(const Family &family, const Member &member) {
  SmallVector<std::string> facts;
  ArrayRef<Parameter> parameters = family.getParameters();
  for (auto [argument, source] : zip(member.kernel->arguments, member.sources))
    if (any_of(parameters[source.parameter].arguments,
               [&](const Argument *other) {
                 return other->dtype != argument.dtype;
               }))
      facts.push_back((argument.name.empty() ? "" : argument.name + ": ") +
                      argument.getTypeName());
  for (const auto &[place, value] : member.folded)
    if (parameters[place].values.size() + parameters[place].arguments.size() >
        1)
      facts.push_back(parameters[place].name.str() + "=" +
                      Constant::printValue(value));
  return facts.empty() ? "" : " (" + join(facts, ", ") + ")";
}

/// A constant of `a` that `call` leaves open, and that `b` does not share.
static const Member::Folded *findDoubt(const Member &a, const Member &b,
                                       ArrayRef<CallValue> call) {
  for (const Member::Folded &folded : a.folded) {
    auto differs = [&](const Member::Folded &other) {
      return other.parameter == folded.parameter &&
             !equals(CallValue::get(other.value), folded.value);
    };
    if (call[folded.parameter].kind == Kind::Omitted &&
        (any_of(b.folded, differs) ||
         std::ranges::count(b.sources, folded.parameter,
                            &Member::Source::parameter)))
      return &folded;
  }
  return nullptr;
}

/// Says why each member does not take the call, but gives no line twice.
static Error refuse(const Family &family, ArrayRef<const Member *> candidates,
                    Family::Call call) {
  constexpr size_t maxLines = 32;
  StringSet<> lines;
  std::string list, why;
  SmallVector<ArgumentValue> values;
  for (const Member *member : candidates) {
    Trial{family.getParameters(), *member, call(*member)}.run(values, &why);
    std::string line = describe(family, *member) + ": " + why;
    if (lines.insert(line).second && lines.size() <= maxLines)
      list += "\n  #" + utostr(member - family.getMembers().data()) + line;
  }
  if (lines.size() > maxLines)
    list += formatv("\n  and {0} more, which 'kiln inspect' lists",
                    lines.size() - maxLines);
  return makeError("no specialization takes these arguments:{0}", list);
}

Error Family::choose(ArrayRef<const Member *> candidates, Call call,
                     Choice &choice) const {
  choice.member = nullptr;
  std::tuple<bool, int, double> best;
  decltype(choice.values) values;
  for (const Member *member : candidates) {
    Trial trial{parameters, *member, call(*member)};
    if (!trial.run(values, /*why=*/nullptr))
      continue;
    if (const Member::Folded *doubt =
            choice.member ? findDoubt(*member, *choice.member, trial.call)
                          : nullptr) {
      const Parameter &parameter = parameters[doubt->parameter];
      return makeError(
          "several specializations take these arguments; give the constant "
          "'{0}', which is one of {1}",
          parameter.name,
          join(map_range(parameter.values, Constant::printValue), ", "));
    }
    if (auto rank = trial.rank(values); !choice.member || rank < best) {
      best = rank;
      choice.member = member;
      choice.values = values;
    }
  }
  return choice.member ? Error::success() : refuse(*this, candidates, call);
}
