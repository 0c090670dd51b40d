//===- Elements.cpp - What ops do to single elements ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Elements.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace kiln;
using namespace kiln::exec;

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

/// A memref is one value, its address.
static Type getElement(Type type) {
  return isa<MemRefType>(type) ? type : getElementTypeOrSelf(type);
}

/// Indices and addresses fill a word.
static unsigned getElementWidth(Type type) {
  Type element = getElement(type);
  return element.isIntOrFloat() ? element.getIntOrFloatBitWidth() : 64;
}

ElementType::ElementType(Type type)
    : width(getElementWidth(type)), mask(llvm::maskTrailingOnes<Word>(width)) {
  if (auto floatType = dyn_cast<FloatType>(getElement(type)))
    format.emplace(floatType.getFloatSemantics());
}

bool ElementType::isSupported(Type type) {
  unsigned width = getElementWidth(type);
  return width >= 1 && width <= 64;
}

ElementSignature::ElementSignature(TypeRange operandTypes, Type resultType)
    : result(resultType) {
  for (Type type : operandTypes)
    operands.emplace_back(type);
}

ElementSignature::ElementSignature(OpResult result)
    : ElementSignature(result.getOwner()->getOperandTypes(), result.getType()) {
}

//===----------------------------------------------------------------------===//
// Scalar functions
//===----------------------------------------------------------------------===//

double exec::minimum(double a, double b) {
  return std::isnan(a) || a < b || (a == b && std::signbit(a)) ? a : b;
}

double exec::maximum(double a, double b) {
  return std::isnan(a) || a > b || (a == b && !std::signbit(a)) ? a : b;
}

double exec::minimumNumber(double a, double b) {
  return std::isnan(a) ? b : std::isnan(b) ? a : minimum(a, b);
}

double exec::maximumNumber(double a, double b) {
  return std::isnan(a) ? b : std::isnan(b) ? a : maximum(a, b);
}

/// Division by zero sets every bit, and the one overflow wraps.
static int64_t divideSigned(int64_t a, int64_t b) {
  if (b == -1)
    return static_cast<int64_t>(-static_cast<uint64_t>(a));
  return b ? a / b : -1;
}

static int64_t remainderSigned(int64_t a, int64_t b) {
  if (b == -1)
    return 0;
  return b ? a % b : a;
}

static int64_t divideFloor(int64_t a, int64_t b) {
  return divideSigned(a, b) - (remainderSigned(a, b) && (a < 0) != (b < 0));
}

static int64_t divideCeiling(int64_t a, int64_t b) {
  return divideSigned(a, b) + (remainderSigned(a, b) && (a < 0) == (b < 0));
}

static uint64_t integerPower(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1)
    return 0;
  uint64_t result = 1;
  for (uint64_t factor = base, rest = exponent; rest;
       rest /= 2, factor *= factor)
    if (rest % 2)
      result *= factor;
  return result;
}

double exec::roundToIntegral(double value, RoundingMode mode) {
  switch (mode) {
  case RoundingMode::TowardZero:
    return std::trunc(value);
  case RoundingMode::TowardPositive:
    return std::ceil(value);
  case RoundingMode::TowardNegative:
    return std::floor(value);
  case RoundingMode::NearestTiesToAway:
    return std::round(value);
  default:
    return std::nearbyint(value);
  }
}

//===----------------------------------------------------------------------===//
// Conversions and comparisons
//===----------------------------------------------------------------------===//

static ElementFunction getFloatToInteger(const ElementSignature &signature,
                                         bool isSigned, RoundingMode mode) {
  Word greatest = signature.result.getMask() >> isSigned;
  int width = static_cast<int>(signature.result.getWidth());
  double above = std::ldexp(1, width - isSigned);
  double least = isSigned ? -above : 0;
  return lift(signature, [=](double value) -> Word {
    if (std::isnan(value))
      return 0;
    value = std::max(roundToIntegral(value, mode), least);
    if (value >= above)
      return greatest;
    return value < 0 ? -static_cast<Word>(-value) : static_cast<Word>(value);
  });
}

ElementFunction exec::getConversion(const ElementSignature &signature,
                                    bool isSigned, RoundingMode mode) {
  if (signature.operands.size() != 1)
    return nullptr;
  bool isFromFloat = signature.operands.front().isFloat();
  if (!signature.result.isFloat()) {
    if (isFromFloat)
      return getFloatToInteger(signature, isSigned, mode);
    return isSigned ? lift(signature, [](int64_t a) { return a; })
                    : lift(signature, [](uint64_t a) { return a; });
  }

  FloatFormat format = signature.result.getFormat();
  if (isFromFloat && mode == RoundingMode::NearestTiesToEven)
    return lift(signature, [](double a) { return a; });
  if (isFromFloat)
    return lift(signature, [=](double a) { return format.encode(a, mode); });
  if (isSigned)
    return lift(signature, [=](int64_t a) {
      return format.encodeInteger(llvm::AbsoluteValue(a), a < 0, mode);
    });
  return lift(signature, [=](uint64_t a) {
    return format.encodeInteger(a, /*isNegative=*/false, mode);
  });
}

static RoundingMode getRoundingMode(arith::TruncFOp op) {
  switch (op.getRoundingmode().value_or(arith::RoundingMode::to_nearest_even)) {
  case arith::RoundingMode::to_nearest_even:
    return RoundingMode::NearestTiesToEven;
  case arith::RoundingMode::downward:
    return RoundingMode::TowardNegative;
  case arith::RoundingMode::upward:
    return RoundingMode::TowardPositive;
  case arith::RoundingMode::toward_zero:
    return RoundingMode::TowardZero;
  case arith::RoundingMode::to_nearest_away:
    return RoundingMode::NearestTiesToAway;
  }
  llvm_unreachable("unknown rounding mode");
}

/// Asks MLIR what `predicate` makes of each way that two values can relate,
/// given by `pairs`: less, equal, greater and, for floats, unordered.
template <typename T, typename Predicate, typename Sample>
static ElementFunction compare(Predicate predicate,
                               const ElementSignature &signature,
                               ArrayRef<std::pair<Sample, Sample>> pairs) {
  std::array<bool, 4> outcomes{};
  for (auto [outcome, pair] : llvm::zip(outcomes, pairs))
    outcome = arith::applyCmpPredicate(predicate, pair.first, pair.second);
  return lift(signature, [=](T a, T b) {
    return outcomes[3 - 3 * (a < b) - 2 * (a == b) - (a > b)];
  });
}

ElementFunction exec::getComparison(arith::CmpIPredicate predicate,
                                    const ElementSignature &signature) {
  APInt zero(8, 0), one(8, 1);
  const std::pair<APInt, APInt> pairs[] = {
      {zero, one}, {one, one}, {one, zero}};
  using enum arith::CmpIPredicate;
  if (llvm::is_contained({slt, sle, sgt, sge}, predicate))
    return compare<int64_t>(predicate, signature, ArrayRef(pairs));
  return compare<uint64_t>(predicate, signature, ArrayRef(pairs));
}

ElementFunction exec::getComparison(arith::CmpFPredicate predicate,
                                    const ElementSignature &signature) {
  APFloat zero(0.0), one(1.0), nan = APFloat::getNaN(one.getSemantics());
  const std::pair<APFloat, APFloat> pairs[] = {
      {zero, one}, {one, one}, {one, zero}, {nan, nan}};
  return compare<double>(predicate, signature, ArrayRef(pairs));
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

/// Floats pass through `double`, which has enough bits that rounding the four
/// basic operations twice is the same as rounding them once.
ElementFunction exec::getArithmetic(StringRef name,
                                    const ElementSignature &signature) {
  using S = int64_t;
  using U = uint64_t;
#define KILN_BINARY(NAME, TYPE, RESULT)                                        \
  if (name == (NAME))                                                          \
    return lift(signature, [](TYPE a, TYPE b) -> TYPE { return RESULT; });
  KILN_BINARY("addi", U, a + b)
  KILN_BINARY("subi", U, a - b)
  KILN_BINARY("muli", U, (a * b))
  KILN_BINARY("divsi", S, divideSigned(a, b))
  KILN_BINARY("divui", U, b ? a / b : ~U(0))
  KILN_BINARY("remsi", S, remainderSigned(a, b))
  KILN_BINARY("remui", U, b ? a % b : a)
  KILN_BINARY("floordivsi", S, divideFloor(a, b))
  KILN_BINARY("ceildivsi", S, divideCeiling(a, b))
  KILN_BINARY("ceildivui", U, b ? a / b + (a % b != 0) : ~U(0))
  KILN_BINARY("andi", U, (a & b))
  KILN_BINARY("ori", U, a | b)
  KILN_BINARY("xori", U, a ^ b)
  KILN_BINARY("shli", U, b < 64 ? a << b : 0)
  KILN_BINARY("shrui", U, b < 64 ? a >> b : 0)
  KILN_BINARY("shrsi", S, a >> std::min<U>(b, 63))
  KILN_BINARY("minsi", S, std::min(a, b))
  KILN_BINARY("maxsi", S, std::max(a, b))
  KILN_BINARY("minui", U, std::min(a, b))
  KILN_BINARY("maxui", U, std::max(a, b))
  KILN_BINARY("addf", double, a + b)
  KILN_BINARY("subf", double, a - b)
  KILN_BINARY("mulf", double, (a * b))
  KILN_BINARY("divf", double, a / b)
  KILN_BINARY("remf", double, std::fmod(a, b))
  KILN_BINARY("minimumf", double, minimum(a, b))
  KILN_BINARY("maximumf", double, maximum(a, b))
  KILN_BINARY("minnumf", double, minimumNumber(a, b))
  KILN_BINARY("maxnumf", double, maximumNumber(a, b))
#undef KILN_BINARY
  if (name == "negf")
    return lift(signature, [](double a) { return -a; });
  if (name == "select")
    return lift(signature, [](Word c, Word a, Word b) { return c ? a : b; });
  return nullptr;
}

ElementFunction exec::getCombiner(StringRef kind, Type type) {
  ElementSignature signature({type, type}, type);
  if (kind == "exch" || kind == "assign")
    return lift(signature, [](Word, Word b) { return b; });
  bool isFloat = signature.result.isFloat();
  return getArithmetic(
      llvm::StringSwitch<StringRef>(kind)
          .Cases({"add", "fadd"}, isFloat ? "addf" : "addi")
          .Case("mul", isFloat ? "mulf" : "muli")
          .Cases({"min", "mins"}, isFloat ? "minnumf" : "minsi")
          .Cases({"max", "maxs"}, isFloat ? "maxnumf" : "maxsi")
          .Cases({"umin", "minu"}, "minui")
          .Cases({"umax", "maxu"}, "maxui")
          .Case("and", "andi")
          .Case("or", "ori")
          .Case("xor", "xori")
          .Default(kind),
      signature);
}

static ElementFunction getArithFunction(OpResult result) {
  Operation *op = result.getOwner();
  ElementSignature signature(result);
  unsigned width = signature.operands.front().getWidth();
  Word mask = signature.operands.front().getMask();
  bool isFirst = result.getResultNumber() == 0;
  auto convert = [&](bool isSigned,
                     RoundingMode mode = RoundingMode::NearestTiesToEven) {
    return getConversion(signature, isSigned, mode);
  };
  auto multiplyExtended = [&]<typename T>(T) {
    return isFirst ? getArithmetic("muli", signature)
                   : lift(signature,
                          [=](T a, T b) { return multiplyHigh(a, b, width); });
  };

  using namespace arith;
  return TypeSwitch<Operation *, ElementFunction>(op)
      .Case<CmpIOp, CmpFOp>(
          [&](auto op) { return getComparison(op.getPredicate(), signature); })
      .Case<ExtSIOp, IndexCastOp, SIToFPOp, ExtFOp>(
          [&](Operation *) { return convert(true); })
      .Case<ExtUIOp, IndexCastUIOp, TruncIOp, UIToFPOp>(
          [&](Operation *) { return convert(false); })
      .Case<FPToSIOp, FPToUIOp>([&](Operation *op) {
        return convert(isa<FPToSIOp>(op), llvm::RoundingMode::TowardZero);
      })
      .Case([&](TruncFOp op) { return convert(true, getRoundingMode(op)); })
      .Case([&](MulSIExtendedOp) { return multiplyExtended(int64_t()); })
      .Case([&](MulUIExtendedOp) { return multiplyExtended(uint64_t()); })
      .Case([&](AddUIExtendedOp) {
        return isFirst ? getArithmetic("addi", signature)
                       : lift(signature,
                              [=](Word a, Word b) { return a > mask - b; });
      })
      .Default([&](Operation *) {
        return getArithmetic(op->getName().stripDialect(), signature);
      });
}

static ElementFunction getMathFunction(OpResult result) {
  ElementSignature signature(result);
  const ElementType &type = signature.operands.front();
  StringRef name = result.getOwner()->getName().stripDialect();
  if (name == "ipowi")
    return lift(signature, integerPower);
  if (name == "cttz")
    return lift(signature,
                [=](Word a) { return std::countr_zero(a | ~type.getMask()); });
  if (name == "clampf")
    return lift(signature, [](double a, double low, double high) {
      return maximum(minimum(a, high), low);
    });
  if (name == "isnormal") {
    double least = std::ldexp(
        1, APFloat::semanticsMinExponent(type.getFormat().getSemantics()));
    return lift(signature, [=](double a) {
      return std::isfinite(a) && std::fabs(a) >= least;
    });
  }
  return getLibdeviceFunction(
      llvm::StringSwitch<StringRef>(name)
          .Case("absf", "fabs")
          .Case("absi", "abs")
          .Case("ctlz", "clz")
          .Case("ctpop", "popc")
          .Case("fpowi", "powi")
          .Case("roundeven", "rint")
          .Case("sincos", result.getResultNumber() ? "cos" : "sin")
          .Default(name),
      signature);
}

ElementFunction exec::getElementFunction(OpResult result) {
  Operation *op = result.getOwner();
  if (op->getNumOperands() == 0)
    return nullptr;
  if (isa_and_present<arith::ArithDialect>(op->getDialect()))
    return getArithFunction(result);
  if (isa_and_present<math::MathDialect>(op->getDialect()))
    return getMathFunction(result);
  return nullptr;
}
