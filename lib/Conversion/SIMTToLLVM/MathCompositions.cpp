//===- MathCompositions.cpp - Math functions without a library ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Much of libdevice is a few instructions under a name. Other vendors'
// libraries leave such functions out.
//
//===----------------------------------------------------------------------===//

#include "kiln/Conversion/SIMTToLLVM/Builders.h"
#include "kiln/Conversion/SIMTToLLVM/MathFunctions.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace kiln;

namespace {
/// Composes one call. The table of functions has vouched for its types.
class Composer {
public:
  Composer(ImplicitLocOpBuilder &b, ValueRange args, Type type)
      : b(b), args(args), x(args.front()), type(type) {}

  /// One op or intrinsic on all the arguments.
  template <typename OpTy>
  Value apply() {
    return OpTy::create(b, type, args);
  }
  Value reinterpret() { return apply<LLVM::BitcastOp>(); }

  Value absolute() { return LLVM::AbsOp::create(b, type, x, false); }
  Value countOnes() { return narrow(LLVM::CtPopOp::create(b, x)); }
  Value countLeadingZeros() {
    return narrow(LLVM::CountLeadingZerosOp::create(b, x.getType(), x, false));
  }
  Value findFirstSet() {
    Value zeros = LLVM::CountTrailingZerosOp::create(b, x.getType(), x, false);
    Value isZero =
        LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::eq, x, like(x, 0));
    return narrow(
        LLVM::SelectOp::create(b, isZero, x, with<LLVM::AddOp>(zeros, 1)));
  }

  /// `ExtendOp` says whether these are signed.
  template <typename ExtendOp>
  Value multiplyHigh() {
    return narrow(with<LLVM::LShrOp>(combineWide<LLVM::MulOp, ExtendOp>(),
                                     type.getIntOrFloatBitWidth()));
  }
  template <typename ExtendOp, int Rounding>
  Value average() {
    Value sum = combineWide<LLVM::AddOp, ExtendOp>();
    return narrow(with<LLVM::LShrOp>(with<LLVM::AddOp>(sum, Rounding), 1));
  }
  template <typename ExtendOp>
  Value addDistance() {
    Value difference = combineWide<LLVM::SubOp, ExtendOp>();
    Value distance =
        LLVM::AbsOp::create(b, difference.getType(), difference, false);
    return LLVM::AddOp::create(b, narrow(distance), args[2]);
  }
  template <typename ShiftRightOp>
  Value multiply24() {
    Value lhs = with<ShiftRightOp>(with<LLVM::ShlOp>(x, 8), 8);
    Value rhs = with<ShiftRightOp>(with<LLVM::ShlOp>(args[1], 8), 8);
    return LLVM::MulOp::create(b, lhs, rhs);
  }

  /// Each of the selector's four low nibbles picks one of eight bytes.
  Value permuteBytes() {
    Value bytes = join(args[1], x);
    Value selector = castToBits(b, args[2], 64);
    Value result = like(bytes, 0);
    for (int64_t i = 0; i < 4; ++i) {
      Value index = with<LLVM::AndOp>(with<LLVM::LShrOp>(selector, 4 * i), 7);
      Value moved = LLVM::LShrOp::create(b, bytes, with<LLVM::MulOp>(index, 8));
      result = LLVM::OrOp::create(
          b, result, with<LLVM::ShlOp>(with<LLVM::AndOp>(moved, 0xFF), 8 * i));
    }
    return narrow(result);
  }
  Value joinWords() { return castFromBits(b, join(x, args[1]), type); }
  template <int FirstBit>
  Value getWord() {
    return narrow(with<LLVM::LShrOp>(castToBits(b, x, 64), FirstBit));
  }

  Value packHalf() {
    return castToBits(b, LLVM::FPTruncOp::create(b, b.getF16Type(), x), 16);
  }
  Value unpackHalf() {
    return LLVM::FPExtOp::create(b, type, castFromBits(b, x, b.getF16Type()));
  }
  /// Saturates, and turns NaN into zero.
  template <typename RoundOp, bool IsSigned>
  Value roundToInteger() {
    Value whole = RoundOp::create(b, x);
    return callIntrinsic(b, IsSigned ? "fptosi.sat" : "fptoui.sat", type,
                         whole);
  }

  /// Zero and NaN give the least integer, and an infinity the greatest.
  Value getExponent() {
    Type parts =
        LLVM::LLVMStructType::getLiteral(b.getContext(), {x.getType(), type});
    Value split = callIntrinsic(b, "frexp", parts, x);
    Value result =
        with<LLVM::SubOp>(LLVM::ExtractValueOp::create(b, split, 1), 1);
    auto replaceIf = [&](llvm::FPClassTest classes, int64_t number) {
      Value matches = LLVM::IsFPClass::create(b, b.getI1Type(), x, classes);
      result = LLVM::SelectOp::create(b, matches, like(result, number), result);
    };
    replaceIf(llvm::fcZero | llvm::fcNan, INT32_MIN);
    replaceIf(llvm::fcInf, INT32_MAX);
    return result;
  }

  Value saturate() {
    Value positive = LLVM::MaxNumOp::create(b, x, like(x, 0));
    return LLVM::MinNumOp::create(b, positive, like(x, 1));
  }
  Value reciprocal() { return invert(x); }
  /// Two roundings in f64 are far below the last place of an f32.
  Value reciprocalRoot() {
    Value wide = LLVM::FPExtOp::create(b, b.getF64Type(), x);
    return LLVM::FPTruncOp::create(b, type,
                                   invert(LLVM::SqrtOp::create(b, wide)));
  }

private:
  /// `number` in the type of `model`.
  Value like(Value model, int64_t number) {
    Type type = model.getType();
    if (type.isInteger())
      return createLLVMInt(b, type.getIntOrFloatBitWidth(), number);
    return LLVM::ConstantOp::create(
        b, type, b.getFloatAttr(type, static_cast<double>(number)));
  }
  template <typename OpTy>
  Value with(Value lhs, int64_t rhs) {
    return OpTy::create(b, lhs, like(lhs, rhs));
  }
  Value invert(Value value) {
    return LLVM::FDivOp::create(b, like(value, 1), value);
  }
  Value narrow(Value bits) { return castFromBits(b, bits, type); }
  Value join(Value high, Value low) {
    Value shifted = with<LLVM::ShlOp>(castToBits(b, high, 64), 32);
    return LLVM::OrOp::create(b, shifted, castToBits(b, low, 64));
  }
  /// Applies `OpTy` to the first two arguments at twice their width.
  template <typename OpTy, typename ExtendOp>
  Value combineWide() {
    Type wide = b.getIntegerType(2 * type.getIntOrFloatBitWidth());
    Value lhs = ExtendOp::create(b, wide, x);
    return OpTy::create(b, lhs, ExtendOp::create(b, wide, args[1]));
  }

  ImplicitLocOpBuilder &b;
  ValueRange args;
  Value x;
  Type type;
};

using Recipe = Value (Composer::*)();
} // namespace

template <bool IsSigned>
static Recipe findRounding(StringRef mode) {
  return llvm::StringSwitch<Recipe>(mode)
      .Case("rn", &Composer::roundToInteger<LLVM::RoundEvenOp, IsSigned>)
      .Case("rz", &Composer::roundToInteger<LLVM::FTruncOp, IsSigned>)
      .Case("rd", &Composer::roundToInteger<LLVM::FFloorOp, IsSigned>)
      .Case("ru", &Composer::roundToInteger<LLVM::FCeilOp, IsSigned>)
      .Default(nullptr);
}

static Recipe findRecipe(StringRef name) {
  using namespace LLVM;
  using C = Composer;
  auto [stem, mode] = name.rsplit('_');
  StringRef destination = stem.split('2').second;
  if (destination == "int" || destination == "ll")
    return findRounding<true>(mode);
  if (destination == "uint" || destination == "ull")
    return findRounding<false>(mode);

  return llvm::StringSwitch<Recipe>(name)
      .Cases({"abs", "llabs"}, &C::absolute)
      .Cases({"brev", "brevll"}, &C::apply<BitReverseOp>)
      .Cases({"clz", "clzll"}, &C::countLeadingZeros)
      .Cases({"ffs", "ffsll"}, &C::findFirstSet)
      .Cases({"popc", "popcll"}, &C::countOnes)
      .Cases({"max", "llmax"}, &C::apply<SMaxOp>)
      .Cases({"min", "llmin"}, &C::apply<SMinOp>)
      .Cases({"umax", "ullmax"}, &C::apply<UMaxOp>)
      .Cases({"umin", "ullmin"}, &C::apply<UMinOp>)
      .Cases({"mulhi", "mul64hi"}, &C::multiplyHigh<SExtOp>)
      .Cases({"umulhi", "umul64hi"}, &C::multiplyHigh<ZExtOp>)
      .Case("mul24", &C::multiply24<AShrOp>)
      .Case("umul24", &C::multiply24<LShrOp>)
      .Case("hadd", &C::average<SExtOp, 0>)
      .Case("uhadd", &C::average<ZExtOp, 0>)
      .Case("rhadd", &C::average<SExtOp, 1>)
      .Case("urhadd", &C::average<ZExtOp, 1>)
      .Case("sad", &C::addDistance<SExtOp>)
      .Case("usad", &C::addDistance<ZExtOp>)
      .Case("byte_perm", &C::permuteBytes)

      .Cases({"float_as_int", "float_as_uint", "int_as_float", "uint_as_float",
              "double_as_longlong", "longlong_as_double"},
             &C::reinterpret)
      .Case("hiloint2double", &C::joinWords)
      .Case("double2hiint", &C::getWord<32>)
      .Case("double2loint", &C::getWord<0>)
      .Case("float2half_rn", &C::packHalf)
      .Case("half2float", &C::unpackHalf)
      .Case("double2float_rn", &C::apply<FPTruncOp>)
      .Cases({"int2float_rn", "int2double_rn", "ll2float_rn", "ll2double_rn"},
             &C::apply<SIToFPOp>)
      .Cases(
          {"uint2float_rn", "uint2double_rn", "ull2float_rn", "ull2double_rn"},
          &C::apply<UIToFPOp>)
      .Cases({"llrint", "llrintf"}, &C::roundToInteger<RoundEvenOp, true>)
      .Cases({"llround", "llroundf"}, &C::roundToInteger<RoundOp, true>)

      .Cases({"ilogb", "ilogbf"}, &C::getExponent)
      .Case("saturatef", &C::saturate)
      .Cases({"fadd_rn", "dadd_rn"}, &C::apply<FAddOp>)
      .Cases({"fsub_rn", "dsub_rn"}, &C::apply<FSubOp>)
      .Cases({"fmul_rn", "dmul_rn"}, &C::apply<FMulOp>)
      .Cases({"fdiv_rn", "ddiv_rn", "fast_fdividef"}, &C::apply<FDivOp>)
      .Cases({"frcp_rn", "drcp_rn", "rcp64h"}, &C::reciprocal)
      .Cases({"fsqrt_rn", "dsqrt_rn"}, &C::apply<SqrtOp>)
      .Case("frsqrt_rn", &C::reciprocalRoot)
      .Cases({"fma_rn", "fmaf_rn", "fmaf_ieee_rn"}, &C::apply<FMAOp>)
      .Default(nullptr);
}

bool kiln::canComposeMathFunction(StringRef name) {
  return findRecipe(name) != nullptr;
}

Value kiln::composeMathFunction(ImplicitLocOpBuilder &b, StringRef name,
                                ValueRange args, Type type) {
  return std::invoke(findRecipe(name), Composer(b, args, type));
}
