//===- Libdevice.cpp - The device math library, on the host ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The names are those of the libdevice User's Guide. A function's f32 and
// f64 forms share one entry, which computes in `double` or wider and takes its
// types from the op that calls it.
//
//===----------------------------------------------------------------------===//

#include "Elements.h"

#include "llvm/ADT/StringSwitch.h"

#include <cmath>
#include <limits>
#include <numbers>

using namespace kiln;
using namespace kiln::exec;
using llvm::APFloat;
using llvm::StringRef;
using llvm::StringSwitch;

using Wide = long double;
static constexpr Wide pi = std::numbers::pi_v<Wide>;
static constexpr Wide sqrt2 = std::numbers::sqrt2_v<Wide>;
static constexpr Wide invSqrtPi = std::numbers::inv_sqrtpi_v<Wide>;
static constexpr double infinity = std::numeric_limits<double>::infinity();
static constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

//===----------------------------------------------------------------------===//
// Functions that the C library lacks
//===----------------------------------------------------------------------===//

/// Newton's method, from a start where it is known to converge.
static Wide refine(Wide x, llvm::function_ref<Wide(Wide)> getCorrection) {
  for (int step = 0; step < 10; ++step)
    x -= getCorrection(x);
  return x;
}

static Wide erfSlope(Wide x) { return 2 * invSqrtPi * std::exp(-x * x); }

static Wide inverseErfNearZero(Wide y) {
  return refine(y, [&](Wide x) { return (std::erf(x) - y) / erfSlope(x); });
}

static Wide inverseErfc(Wide y) {
  if (!(y >= 0 && y <= 2))
    return notANumber;
  if (y > 1.5)
    return -inverseErfc(2 - y);
  if (y >= 0.5)
    return inverseErfNearZero(1 - y);
  if (y == 0)
    return infinity;
  // In the tail, the logarithm is close to a parabola.
  return refine(std::sqrt(-std::log(y)), [&](Wide x) {
    return std::log(y / std::erfc(x)) * std::erfc(x) / erfSlope(x);
  });
}

static double inverseErf(double y) {
  if (std::fabs(y) <= 0.5)
    return y == 0 ? y : static_cast<double>(inverseErfNearZero(y));
  return std::copysign(static_cast<double>(inverseErfc(1 - std::fabs(y))), y);
}

static double scaledErfc(double value) {
  Wide x = value;
  if (x < 25)
    return static_cast<double>(std::exp(x * x) * std::erfc(x));
  // The asymptotic series, where the two factors overflow and underflow.
  Wide sum = 1, term = 1;
  for (int k = 1; k < 10; ++k) {
    term *= -(2 * k - 1) / (2 * x * x);
    sum += term;
  }
  return static_cast<double>(sum * invSqrtPi / x);
}

/// The modified Bessel function of order zero or one, by its power series.
template <int Order>
static double besselI(double x) {
  Wide half = Wide(x) / 2;
  Wide term = Order ? half : 1, sum = term;
  for (int k = 1; std::fabs(term) > std::fabs(sum) * 0x1p-64; ++k) {
    term *= half * half / (Wide(k) * (k + Order));
    sum += term;
  }
  return static_cast<double>(sum);
}

static double sinPi(double x) {
  double turn = std::remainder(x, 2);
  if (turn == std::trunc(turn))
    return std::copysign(0.0, x);
  if (std::fabs(turn) > 0.5)
    turn = std::copysign(1.0, turn) - turn;
  return static_cast<double>(std::sin(pi * turn));
}

static double cosPi(double x) {
  return static_cast<double>(
      std::sin(pi * (Wide(0.5) - std::fabs(std::remainder(x, 2)))));
}

static int64_t getExponent(double x) {
  if (std::isinf(x))
    return std::numeric_limits<int32_t>::max();
  return x == 0 || std::isnan(x) ? std::numeric_limits<int32_t>::min()
                                 : std::ilogb(x);
}

static double norm3(double x, double y, double z) {
  return std::hypot(std::hypot(x, y), z);
}

static double norm4(double x, double y, double z, double w) {
  return std::hypot(norm3(x, y, z), w);
}

/// Each of the four low nibbles of `selector` picks a byte of `high:low`.
static Word permuteBytes(Word low, Word high, Word selector) {
  Word result = 0;
  for (unsigned i = 0; i < 4; ++i)
    result |= ((high << 32 | low) >> 8 * (selector >> 4 * i & 7) & 0xff)
              << 8 * i;
  return result;
}

//===----------------------------------------------------------------------===//
// Tables
//===----------------------------------------------------------------------===//

static auto lookupUnary(StringRef name) {
  using Function = double (*)(double);
  return StringSwitch<Function>(name)
      .Case("acos", std::acos)
      .Case("acosh", std::acosh)
      .Case("asin", std::asin)
      .Case("asinh", std::asinh)
      .Case("atan", std::atan)
      .Case("atanh", std::atanh)
      .Case("cbrt", std::cbrt)
      .Case("ceil", std::ceil)
      .Case("cos", std::cos)
      .Case("cosh", std::cosh)
      .Case("cospi", cosPi)
      .Case("cyl_bessel_i0", besselI<0>)
      .Case("cyl_bessel_i1", besselI<1>)
      .Case("erf", std::erf)
      .Case("erfc", std::erfc)
      .Case("erfcinv", [](double x) { return double(inverseErfc(x)); })
      .Case("erfcx", scaledErfc)
      .Case("erfinv", inverseErf)
      .Case("exp", std::exp)
      .Case("exp10", [](double x) { return std::pow(10.0, x); })
      .Case("exp2", std::exp2)
      .Case("expm1", std::expm1)
      .Case("fabs", std::fabs)
      .Case("floor", std::floor)
      .Case("j0", ::j0)
      .Case("j1", ::j1)
      .Case("lgamma", std::lgamma)
      .Case("log", std::log)
      .Case("log10", std::log10)
      .Case("log1p", std::log1p)
      .Case("log2", std::log2)
      .Case("logb", std::logb)
      .Cases({"nearbyint", "rint"}, std::nearbyint)
      .Case("normcdf",
            [](double x) { return double(std::erfc(-x / sqrt2) / 2); })
      .Case("normcdfinv",
            [](double x) { return double(0 - sqrt2 * inverseErfc(2 * x)); })
      .Case("rcbrt", [](double x) { return 1 / std::cbrt(x); })
      .Case("rcp64h", [](double x) { return 1 / x; })
      .Case("round", std::round)
      .Cases({"rsqrt", "frsqrt_rn"}, [](double x) { return 1 / std::sqrt(x); })
      .Case("saturate",
            [](double x) { return minimum(maximumNumber(x, 0), 1); })
      .Case("sin", std::sin)
      .Case("sinh", std::sinh)
      .Case("sinpi", sinPi)
      .Case("sqrt", std::sqrt)
      .Case("tan", std::tan)
      .Case("tanh", std::tanh)
      .Case("tgamma", std::tgamma)
      .Case("trunc", std::trunc)
      .Case("y0", ::y0)
      .Case("y1", ::y1)
      .Default(nullptr);
}

static auto lookupBinary(StringRef name) {
  using Function = double (*)(double, double);
  return StringSwitch<Function>(name)
      .Case("atan2", std::atan2)
      .Case("copysign", std::copysign)
      .Case("fdim", std::fdim)
      .Case("fdivide", [](double x, double y) { return x / y; })
      .Case("fmax", maximumNumber)
      .Case("fmin", minimumNumber)
      .Case("fmod", std::fmod)
      .Case("hypot", std::hypot)
      .Case("pow", std::pow)
      .Case("remainder", std::remainder)
      .Case("rhypot", [](double x, double y) { return 1 / std::hypot(x, y); })
      .Default(nullptr);
}

static auto lookupQuery(StringRef name) {
  using Function = int64_t (*)(double);
  return StringSwitch<Function>(name)
      .Cases({"finite", "isfinite", "isfinited"},
             [](double x) -> int64_t { return std::isfinite(x); })
      .Cases({"isinf", "isinfd"},
             [](double x) -> int64_t { return std::isinf(x); })
      .Cases({"isnan", "isnand"},
             [](double x) -> int64_t { return std::isnan(x); })
      .Cases({"signbit", "signbitd"},
             [](double x) -> int64_t { return std::signbit(x); })
      .Case("ilogb", getExponent)
      .Default(nullptr);
}

static auto lookupWithInteger(StringRef name) {
  using Function = double (*)(double, int64_t);
  return StringSwitch<Function>(name)
      .Cases({"ldexp", "scalbn"},
             [](double x, int64_t n) { return std::scalbln(x, n); })
      .Case("powi", [](double x, int64_t n) { return std::pow(x, n); })
      .Default(nullptr);
}

static auto lookupBesselOfOrder(StringRef name) {
  using Function = double (*)(int64_t, double);
  return StringSwitch<Function>(name)
      .Case("jn", [](int64_t n,
                     double x) { return n < 0 ? notANumber : ::jn(int(n), x); })
      .Case("yn", [](int64_t n,
                     double x) { return n < 0 ? notANumber : ::yn(int(n), x); })
      .Default(nullptr);
}

/// The functions that come in a signed form and, after a `u`, an unsigned one.
template <typename T>
static ElementFunction getIntegerFunction(StringRef name,
                                          const ElementSignature &signature) {
  using Function = T (*)(T, T);
  if (Function function =
          StringSwitch<Function>(name)
              .Cases({"min", "llmin"}, [](T a, T b) { return std::min(a, b); })
              .Cases({"max", "llmax"}, [](T a, T b) { return std::max(a, b); })
              .Case("mulhi", [](T a, T b) { return multiplyHigh(a, b, 32); })
              .Case("mul64hi", [](T a, T b) { return multiplyHigh(a, b, 64); })
              .Case("mul24",
                    [](T a, T b) { return (a << 40 >> 40) * (b << 40 >> 40); })
              .Case("hadd", [](T a, T b) { return (a & b) + ((a ^ b) >> 1); })
              .Case("rhadd", [](T a, T b) { return (a | b) - ((a ^ b) >> 1); })
              .Default(nullptr))
    return lift(signature, function);
  if (name == "sad")
    return lift(signature, [](T a, T b, Word sum) {
      return sum + Word(std::max(a, b)) - Word(std::min(a, b));
    });
  return nullptr;
}

static ElementFunction getBitFunction(StringRef name,
                                      const ElementSignature &signature) {
  unsigned unusedBits = 64 - signature.operands.front().getWidth();
  name.consume_back("ll");
  if (name == "abs" || name == "llabs")
    return lift(signature, [](int64_t a) { return llvm::AbsoluteValue(a); });
  if (name == "brev")
    return lift(signature,
                [=](Word a) { return llvm::reverseBits(a) >> unusedBits; });
  if (name == "clz")
    return lift(signature,
                [=](Word a) { return std::countl_zero(a) - unusedBits; });
  if (name == "ffs")
    return lift(signature,
                [](Word a) { return a ? std::countr_zero(a) + 1 : 0; });
  if (name == "popc")
    return lift(signature, [](Word a) { return std::popcount(a); });
  if (name == "byte_perm")
    return lift(signature, permuteBytes);
  if (name == "hiloint2double")
    return lift(signature,
                [](Word high, Word low) { return high << 32 | low; });
  if (name == "double2hiint")
    return lift(signature, [](Word a) { return a >> 32; });
  if (llvm::is_contained<StringRef>(
          {"double2loint", "double_as_longlong", "longlong_as_double",
           "float_as_int", "float_as_uint", "int_as_float", "uint_as_float"},
          name))
    return lift(signature, [](Word a) { return a; });
  return nullptr;
}

//===----------------------------------------------------------------------===//
// Functions with a rounding mode
//===----------------------------------------------------------------------===//

static APFloat toAPFloat(const ElementType &type, Word bits) {
  return {type.getFormat().getSemantics(), llvm::APInt(type.getWidth(), bits)};
}

static Word toWord(const APFloat &value) {
  return value.bitcastToAPInt().getZExtValue();
}

static Word squareRoot(const FloatFormat &format, double x, RoundingMode mode) {
  Word nearest = format.encode(std::sqrt(x));
  if (mode == RoundingMode::NearestTiesToEven || !(x > 0) || std::isinf(x))
    return nearest;
  // Scaled, so that the excess of the root's square cannot underflow.
  int scale = -std::ilogb(x) / 2;
  double root = std::ldexp(format.decode(nearest), scale);
  double excess = std::fma(root, root, -std::ldexp(x, 2 * scale));
  return mode == RoundingMode::TowardPositive ? nearest + (excess < 0)
                                              : nearest - (excess > 0);
}

static ElementFunction getFusedMultiplyAdd(const ElementSignature &signature,
                                           RoundingMode mode) {
  const ElementType &type = signature.result;
  bool isNative =
      mode == RoundingMode::NearestTiesToEven && type.getWidth() >= 32;
  if (isNative && type.getWidth() == 32)
    return lift(signature, [](float a, float b, float c) -> double {
      return std::fma(a, b, c);
    });
  if (isNative)
    return lift(signature,
                [](double a, double b, double c) { return std::fma(a, b, c); });
  return lift(signature, [=](Word a, Word b, Word c) {
    APFloat result = toAPFloat(type, a);
    result.fusedMultiplyAdd(toAPFloat(type, b), toAPFloat(type, c), mode);
    return toWord(result);
  });
}

static bool hasOneFloatType(const ElementSignature &signature) {
  return signature.result.isFloat() &&
         llvm::all_of(signature.operands, [&](const ElementType &type) {
           return type.isFloat() &&
                  type.getWidth() == signature.result.getWidth();
         });
}

/// `name` is what precedes `_rn`, `_rz`, `_ru` or `_rd`.
static ElementFunction getRoundedFunction(StringRef name,
                                          const ElementSignature &signature,
                                          RoundingMode mode) {
  if (name == "float2half") {
    FloatFormat half(APFloat::IEEEhalf());
    return lift(signature, [=](double x) { return half.encode(x, mode); });
  }
  auto [from, to] = name.split('2');
  auto isType = [](StringRef type) {
    return llvm::is_contained<StringRef>(
        {"float", "double", "int", "uint", "ll", "ull"}, type);
  };
  if (isType(from) && isType(to))
    return getConversion(signature, from[0] != 'u' && to[0] != 'u', mode);

  if (!hasOneFloatType(signature))
    return nullptr;
  const ElementType &type = signature.result;
  if (name == "fma" || name == "fmaf" || name == "fmaf_ieee")
    return getFusedMultiplyAdd(signature, mode);
  if (!name.consume_front("f") && !name.consume_front("d"))
    return nullptr;
  if (name == "sqrt")
    return lift(signature, [=](double x) {
      return squareRoot(type.getFormat(), x, mode);
    });

  using Method = APFloat::opStatus (APFloat::*)(const APFloat &, RoundingMode);
  Method method = StringSwitch<Method>(name)
                      .Case("add", &APFloat::add)
                      .Case("sub", &APFloat::subtract)
                      .Case("mul", &APFloat::multiply)
                      .Cases({"div", "rcp"}, &APFloat::divide)
                      .Default(nullptr);
  if (!method)
    return nullptr;
  auto compute = [=](Word a, Word b) {
    APFloat result = toAPFloat(type, a);
    (result.*method)(toAPFloat(type, b), mode);
    return toWord(result);
  };
  if (name == "rcp")
    return lift(signature, [=](Word a) { return compute(type.write(1.0), a); });
  return lift(signature, compute);
}

//===----------------------------------------------------------------------===//
// Lookup
//===----------------------------------------------------------------------===//

static Word nextAfter(const ElementType &type, Word from, Word to) {
  double x = type.read<double>(from), y = type.read<double>(to);
  if (std::isnan(x))
    return from;
  if (std::isnan(y) || x == y)
    return to;
  APFloat result = toAPFloat(type, from);
  result.next(/*nextDown=*/y < x);
  return toWord(result);
}

static ElementFunction getFloatFunction(StringRef name,
                                        const ElementSignature &signature) {
  if (auto *function = lookupUnary(name))
    return lift(signature, function);
  if (auto *function = lookupBinary(name))
    return lift(signature, function);
  if (auto *function = lookupQuery(name))
    return lift(signature, function);
  if (auto *function = lookupWithInteger(name))
    return lift(signature, function);
  if (auto *function = lookupBesselOfOrder(name))
    return lift(signature, function);
  if (name == "llrint" || name == "llround")
    return getConversion(signature, /*isSigned=*/true,
                         name == "llrint" ? RoundingMode::NearestTiesToEven
                                          : RoundingMode::NearestTiesToAway);
  if (name == "half2float") {
    FloatFormat half(APFloat::IEEEhalf());
    return lift(signature, [=](Word a) { return half.decode(a & 0xffff); });
  }
  if (name == "fma")
    return getRoundedFunction(name, signature, RoundingMode::NearestTiesToEven);
  if (name == "nextafter" && hasOneFloatType(signature))
    return lift(signature, [type = signature.result](Word from, Word to) {
      return nextAfter(type, from, to);
    });

  double power = name.consume_front("r") ? -1 : 1;
  if (name == "norm3d")
    return lift(signature, [=](double x, double y, double z) {
      return std::pow(norm3(x, y, z), power);
    });
  if (name == "norm4d")
    return lift(signature, [=](double x, double y, double z, double w) {
      return std::pow(norm4(x, y, z, w), power);
    });
  return nullptr;
}

ElementFunction exec::getLibdeviceFunction(StringRef name,
                                           const ElementSignature &signature) {
  if (signature.operands.empty())
    return nullptr;
  // The exact function is as good an approximation as any.
  name.consume_front("fast_");
  if (ElementFunction function = getFloatFunction(name, signature))
    return function;
  if (name.ends_with("f"))
    return getFloatFunction(name.drop_back(), signature);
  if (ElementFunction function = getBitFunction(name, signature))
    return function;

  auto [stem, suffix] = name.rsplit('_');
  if (auto mode = StringSwitch<std::optional<RoundingMode>>(suffix)
                      .Case("rn", RoundingMode::NearestTiesToEven)
                      .Case("rz", RoundingMode::TowardZero)
                      .Case("ru", RoundingMode::TowardPositive)
                      .Case("rd", RoundingMode::TowardNegative)
                      .Default(std::nullopt))
    return getRoundedFunction(stem, signature, *mode);
  return name.consume_front("u") ? getIntegerFunction<uint64_t>(name, signature)
                                 : getIntegerFunction<int64_t>(name, signature);
}
