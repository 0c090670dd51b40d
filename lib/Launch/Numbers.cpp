//===- Numbers.cpp - Numbers of a launch file -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Numbers.h"

#include "kiln/Bundle/Errors.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>

using namespace kiln;
using namespace llvm;

std::string kiln::quote(const json::Value &value) {
  constexpr size_t maxLength = 40;
  std::string text = formatv("{0}", value);
  return text.size() <= maxLength ? text : text.substr(0, maxLength) + "...";
}

static std::optional<int64_t> getExactInteger(const json::Value &value) {
  // A large number that was parsed as a double may have been rounded. Only its
  // printed form tells.
  std::optional<int64_t> integer = value.getAsInteger();
  if (integer && AbsoluteValue(*integer) >> 53 &&
      quote(value) != std::to_string(*integer))
    return std::nullopt;
  return integer;
}

static Expected<uint64_t> encodeInteger(const json::Value &value,
                                        const DType &dtype) {
  if (std::optional<bool> truth = value.getAsBoolean();
      truth && dtype.bits == 1)
    return *truth;
  // IR does not say whether an integer is signed, so either reading will do.
  int64_t lowest = dtype.isSigned() ? minIntN(dtype.bits) : 0;
  uint64_t highest = maxUIntN(dtype.bits);
  if (std::optional<uint64_t> natural = value.getAsUINT64();
      natural && *natural <= highest)
    return *natural;
  std::optional<int64_t> integer = getExactInteger(value);
  if (integer && *integer >= lowest &&
      (*integer < 0 || static_cast<uint64_t>(*integer) <= highest))
    return *integer & highest;
  return makeError("{0} cannot hold {1}; it takes integers from {2} to {3}",
                   dtype.name, quote(value), lowest, highest);
}

static Expected<uint64_t> encodeFloat(const json::Value &value,
                                      const DType &dtype) {
  std::optional<double> number = value.getAsNumber();
  if (number && !std::isfinite(*number))
    return makeError("{0} cannot hold a number this large", dtype.name);
  if (std::optional<StringRef> word = value.getAsString())
    number = StringSwitch<std::optional<double>>(*word)
                 .CasesLower({"inf", "+inf", "infinity"}, HUGE_VAL)
                 .CasesLower({"-inf", "-infinity"}, -HUGE_VAL)
                 .CaseLower("nan", std::nan(""))
                 .Default(std::nullopt);
  if (!number)
    return makeError(
        "{0} takes a number, \"inf\", \"-inf\" or \"nan\", not {1}", dtype.name,
        quote(value));

  APFloat result(*number);
  bool losesInfo = false;
  APFloat::opStatus status = result.convert(
      dtype.getSemantics(), RoundingMode::NearestTiesToEven, &losesInfo);
  if ((status & APFloat::opOverflow) || result.isNaN() != std::isnan(*number))
    return makeError(
        "{0} cannot hold {1}; its largest finite value is {2}", dtype.name,
        quote(value),
        quote(APFloat::getLargest(dtype.getSemantics()).convertToDouble()));
  return result.bitcastToAPInt().getZExtValue();
}

Expected<uint64_t> kiln::encodeNumber(const json::Value &value,
                                      const DType &dtype) {
  return dtype.isFloat() ? encodeFloat(value, dtype)
                         : encodeInteger(value, dtype);
}

Expected<int64_t> kiln::readInteger(const json::Value &value, StringRef key,
                                    int64_t lowest, int64_t highest) {
  std::optional<int64_t> integer = getExactInteger(value);
  if (integer && *integer >= lowest && *integer <= highest)
    return *integer;
  if (highest == INT64_MAX)
    return makeError("\"{0}\" takes integers from {1} up, not {2}", key, lowest,
                     quote(value));
  return makeError("\"{0}\" takes integers from {1} to {2}, not {3}", key,
                   lowest, highest, quote(value));
}

Expected<std::vector<int64_t>> kiln::readIntegers(const json::Value &value,
                                                  StringRef key, int64_t lowest,
                                                  int64_t highest) {
  const json::Array *array = value.getAsArray();
  if (!array)
    return makeError("\"{0}\" takes a list, not {1}", key, quote(value));
  std::vector<int64_t> integers;
  for (const json::Value &element : *array)
    if (Error error = readInteger(element, key, lowest, highest)
                          .moveInto(integers.emplace_back()))
      return error;
  return integers;
}

std::optional<Constant::Value> kiln::readConstant(const json::Value &value) {
  if (value.getAsNull())
    return Constant::Value();
  if (std::optional<bool> boolean = value.getAsBoolean())
    return *boolean;
  if (std::optional<int64_t> integer = value.getAsInteger())
    return *integer;
  if (std::optional<double> real = value.getAsNumber())
    return *real;
  if (std::optional<StringRef> text = value.getAsString())
    return Constant::parseValue(*text);
  return std::nullopt;
}
