//===- SpecialFunctions.cpp - Functions that OpenCL's library lacks -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// No formula branches, and none for f32 needs f64, which some chips lack.
//
//===----------------------------------------------------------------------===//

#include "Real.h"

#include "llvm/ADT/StringSwitch.h"

#include <numbers>

using namespace kiln::spirv;
using namespace std::numbers;

//===----------------------------------------------------------------------===//
// The error function's relatives
//===----------------------------------------------------------------------===//

/// Winitzki's estimate of erfinv(s), from l = log(1 - s^2), is
/// sqrt(sqrt(t^2 - l/a) - t) with t = 2/(pi a) + l/2.
static Real estimateInverseErf(Real logarithm) {
  constexpr double a = 0.147;
  Real t = logarithm.call("fma", 0.5, 2 * inv_pi / a);
  Real ratio = logarithm * (-1 / a);
  Real sum = t.call("fma", t, ratio).call("sqrt") + t.call("fabs");
  // The difference would cancel where t is positive.
  return sum.where(t.isBelow(0), ratio / sum).call("sqrt");
}

/// The y with erf(y) = `size` and erfc(y) = `rest`, by Halley's method. Only
/// the smaller of the two need be exact.
static Real solveErf(Real size, Real rest) {
  mlir::Value isSmall = size.isBelow(0.5);
  Real nearZero = (-size * size).call("log1p");
  Real nearOne = (rest * (size + 1)).call("log");
  Real y = estimateInverseErf(nearZero.where(isSmall, nearOne));
  for (int step = 0; step < (y.isF32() ? 3 : 4); ++step) {
    Real excess = y.call("erf") - size;
    excess = excess.where(isSmall, rest - y.call("erfc"));
    // exp(y^2) itself may overflow.
    Real half = (y * y * 0.5).call("exp");
    Real newton = excess * half * half * (0.5 / inv_sqrtpi);
    y = y - newton / y.call("fma", newton, 1);
  }
  return y.like(infinity).where(rest.equals(0), y);
}

static Real inverseErf(Real x) {
  Real size = x.call("fabs");
  return solveErf(size, -size + 1).call("copysign", x);
}

static Real inverseErfc(Real x) {
  Real erf = -x + 1;
  Real rest = x.where(x.isBelow(1), -x + 2);
  return solveErf(erf.call("fabs"), rest).call("copysign", erf);
}

/// erfc(t) / 2 for t = -x / sqrt(2). The tail magnifies an error e in t to a
/// relative one of -2 t e, which is taken out again.
static Real normalDistribution(Real x) {
  constexpr double factor = -sqrt2 / 2;
  double factorError =
      x.isF32() ? factor - static_cast<float>(factor) : 4.833646656726457e-17;
  Real tail = x.call("fmin", 0).call("fmax", -40);
  Real t = tail * factor;
  Real lostBits = tail.call("fma", factorError, tail.call("fma", factor, -t));
  Real correction = t.call("fma", -lostBits, 0.5);
  return (x * factor).call("erfc") * correction;
}

static Real inverseNormalDistribution(Real x) {
  return inverseErfc(x * 2).call("fma", -sqrt2, 0);
}

/// exp(x^2) erfc(x), or its asymptotic series where a factor would overflow.
static Real scaledErfc(Real x) {
  Real bounded = x.call("fmax", -30);
  Real square = bounded * bounded;
  Real lostBits = bounded.call("fma", bounded, -square);
  Real product = square.call("exp") * (lostBits + 1);
  product = product * x.call("erfc");

  Real inverse = x.inverse();
  Real ratio = inverse * inverse * -0.5;
  Real series = x.like(1);
  for (int k = 7; k > 0; --k)
    series = series.call("fma", ratio * (2 * k - 1), 1);
  return product.where(x.isBelow(x.isF32() ? 8 : 25),
                       series * inverse * inv_sqrtpi);
}

//===----------------------------------------------------------------------===//
// Bessel functions of order 0 and 1
//===----------------------------------------------------------------------===//

namespace {
/// Where an expansion about zero gives way to the asymptotic one, and the terms
/// that each needs there to reach the last place.
struct BesselLimits {
  double border;
  int asymptoticTerms;
  int powerTerms;
  int highestOrder;
};

/// J0 and J1, and the sums over higher orders in Neumann's series for Y0, Y1.
struct BesselSums {
  std::array<Real, 2> first;
  std::array<Real, 2> neumann;
};
} // namespace

static BesselLimits getLimits(Real x) {
  return x.isF32() ? BesselLimits{10, 12, 18, 26}
                   : BesselLimits{20, 28, 36, 54};
}

/// The sum of a(start + i * stride) z^i, where a(k) is the coefficient of x^-k
/// in Hankel's expansions.
static Real sumHankel(int order, Real z, int start, int stride) {
  llvm::SmallVector<double> coefficients;
  double a = 1;
  for (int k = 0; k < getLimits(z).asymptoticTerms; ++k) {
    if (k % stride == start)
      coefficients.push_back(a);
    a *= (4.0 * order * order - (2 * k + 1) * (2 * k + 1)) / (8 * (k + 1));
  }
  Real sum = z.like(coefficients.pop_back_val());
  for (double coefficient : llvm::reverse(coefficients))
    sum = sum.call("fma", z, coefficient);
  return sum;
}

/// J and Y of a large x, or NaN of a NaN.
static std::pair<Real, Real> expandHankel(int order, Real x) {
  Real inverse = x.inverse();
  Real z = -inverse * inverse;
  Real p = sumHankel(order, z, 0, 2);
  Real q = sumHankel(order, z, 1, 2) * inverse;
  // Subtracting the phase from a large x would round it away.
  Real finite = x.where(x.isBelow(infinity), 0);
  Real s = finite.call("sin");
  Real c = finite.call("cos");
  Real sum = s + c;
  Real difference = s - c;
  Real cosine = order == 0 ? sum : difference;
  Real sine = order == 0 ? difference : -sum;
  Real amplitude = x.call("rsqrt") * inv_sqrtpi;
  return {p.call("fma", cosine, -q * sine) * amplitude,
          p.call("fma", sine, q * cosine) * amplitude};
}

/// Miller's algorithm: recurs from a negligible order down, and normalises by
/// J0 + 2 J2 + 2 J4 + ... = 1. It tracks f(k) = J(k) k! / (x/2)^k, which cannot
/// overflow, and takes the sums by Horner's rule.
static BesselSums recurDownwards(Real x) {
  Real quarterSquare = x * x * 0.25;
  Real zero = x.like(0);
  Real f = x.like(1), above = zero, norm = zero;
  std::array neumann = {zero, zero};
  for (int k = getLimits(x).highestOrder;; --k) {
    Real weight = quarterSquare * (1.0 / ((k + 1) * (k + 2)));
    int m = k / 2;
    double factor = 0;
    if (m > 0)
      factor = (m % 2 ? -1.0 : 1.0) / m * (k % 2 ? k / (m + 1.0) : 1);
    neumann[k % 2] = neumann[k % 2].call("fma", weight, f * factor);
    if (k % 2 == 0)
      norm = norm.call("fma", weight, f * (k > 0 ? 2 : 1));
    if (k == 0)
      break;
    Real step = quarterSquare * (-1.0 / (k * (k + 1)));
    above = std::exchange(f, above.call("fma", step, f));
  }
  Real evenScale = norm.inverse();
  Real oddScale = evenScale * 0.5 * x;
  return {{f * evenScale, above * oddScale},
          {neumann[0] * evenScale, neumann[1] * oddScale}};
}

/// Extends a function of |x| that is even for order 0, and odd for order 1.
static Real applyParity(int order, Real result, Real x) {
  return order == 0 ? result : result * x.like(1).call("copysign", x);
}

template <int Order>
static Real besselJ(Real x) {
  Real size = x.call("fabs");
  Real near = recurDownwards(size).first[Order];
  Real far = expandHankel(Order, size).first;
  return applyParity(Order, near.where(size.isBelow(getLimits(x).border), far),
                     x);
}

template <int Order>
static Real besselY(Real x) {
  auto [first, neumann] = recurDownwards(x);
  Real logarithm = x.call("log") + (egamma - ln2 - Order);
  Real rest = Order == 0 ? neumann[0] * 2 : first[0] / x + neumann[1];
  Real near = logarithm.call("fma", first[Order], -rest) * (2 * inv_pi);
  near = x.like(-infinity).where(x.equals(0), near);
  Real far = expandHankel(Order, x).second;
  return near.where(x.isBelow(getLimits(x).border), far);
}

template <int Order>
static Real besselI(Real x) {
  Real size = x.call("fabs");
  Real quarterSquare = x * x * 0.25;
  Real near = x.like(1);
  for (int k = getLimits(x).powerTerms; k > 0; --k)
    near = near.call("fma", quarterSquare * (1.0 / (k * (k + Order))), 1);
  if (Order == 1)
    near = near * 0.5 * size;

  // exp(x) overflows before the result does.
  Real half = (size * 0.5).call("exp");
  Real far = sumHankel(Order, -size.inverse(), 0, 1) * (inv_sqrtpi / sqrt2);
  far = far * size.call("rsqrt") * half * half;
  far = size.where(size.equals(infinity), far);
  return applyParity(Order, near.where(size.isBelow(getLimits(x).border), far),
                     x);
}

SpecialFunction kiln::spirv::findSpecialFunction(llvm::StringRef name) {
  return llvm::StringSwitch<SpecialFunction>(name)
      .Case("cyl_bessel_i0", besselI<0>)
      .Case("cyl_bessel_i1", besselI<1>)
      .Case("erfcinv", inverseErfc)
      .Case("erfcx", scaledErfc)
      .Case("erfinv", inverseErf)
      .Case("j0", besselJ<0>)
      .Case("j1", besselJ<1>)
      .Case("normcdf", normalDistribution)
      .Case("normcdfinv", inverseNormalDistribution)
      .Case("y0", besselY<0>)
      .Case("y1", besselY<1>)
      .Default(nullptr);
}
