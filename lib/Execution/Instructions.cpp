//===- Instructions.cpp - What PTX instructions compute -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The semantics are those of the PTX ISA's chapter "Instruction Set". An
// approximate instruction gives the exact result.
//
//===----------------------------------------------------------------------===//

#include "InlineAssembly.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>

using namespace mlir;
using namespace kiln::exec;

namespace {
/// A type such as `s32`, or `f16x2`, which packs two elements.
struct RegisterType {
  Type element;
  unsigned count = 1;
  bool isSigned = false;
};

/// The parts of a name such as `cvt.rn.f16.f32`.
struct Mnemonic {
  Mnemonic(MLIRContext *context, StringRef text);

  /// Removes `modifier`, if it is there. None may be left in the end.
  bool take(StringRef modifier) {
    const StringRef *found = llvm::find(modifiers, modifier);
    return found != modifiers.end() && modifiers.erase(found);
  }

  StringRef name;
  SmallVector<StringRef> modifiers;
  SmallVector<RegisterType, 2> types;
};
} // namespace

static RegisterType parseType(Builder b, StringRef text) {
  unsigned count = text.consume_back("x2") ? 2 : 1;
  if (Type type = StringSwitch<Type>(text)
                      .Case("pred", b.getI1Type())
                      .Case("f16", b.getF16Type())
                      .Case("bf16", b.getBF16Type())
                      .Case("f32", b.getF32Type())
                      .Case("tf32", b.getTF32Type())
                      .Case("f64", b.getF64Type())
                      .Case("e4m3", b.getType<Float8E4M3FNType>())
                      .Case("e5m2", b.getType<Float8E5M2Type>())
                      .Case("e2m1", b.getType<Float4E2M1FNType>())
                      .Default(nullptr))
    return {type, count};
  unsigned width = 0;
  if (text.empty() || !StringRef("bsu").contains(text[0]) ||
      text.drop_front().getAsInteger(10, width) ||
      !llvm::is_contained({8U, 16U, 32U, 64U}, width))
    return {};
  return {b.getIntegerType(width), count, text[0] == 's'};
}

Mnemonic::Mnemonic(MLIRContext *context, StringRef text)
    : name(text.split('.').first) {
  for (StringRef part : llvm::drop_begin(llvm::split(text, '.'))) {
    RegisterType type = parseType(Builder(context), part);
    if (type.element && type.count * ElementType(type.element).getWidth() <= 64)
      types.push_back(type);
    else
      modifiers.push_back(part);
  }
}

/// Takes the modifier that `suffix` follows, such as `rz` or `rzi`.
static std::optional<RoundingMode> takeRounding(Mnemonic &mnemonic,
                                                StringRef suffix = "") {
  using enum RoundingMode;
  for (auto [name, mode] : {std::pair("rn", NearestTiesToEven),
                            {"rna", NearestTiesToAway},
                            {"rz", TowardZero},
                            {"rp", TowardPositive},
                            {"rm", TowardNegative}})
    if (mnemonic.take((name + suffix).str()))
      return mode;
  return std::nullopt;
}

static Word flushSubnormal(const ElementType &type, Word word) {
  if (!type.isFloat())
    return word;
  double value = type.read<double>(word);
  int least = APFloat::semanticsMinExponent(type.getFormat().getSemantics());
  return std::fabs(value) < std::ldexp(1, least)
             ? type.write(std::copysign(0.0, value))
             : word;
}

/// Applies `function` to each element that the registers pack, with the
/// modifiers that adjust floats before and after.
static InstructionFunction forEachElement(Mnemonic &mnemonic,
                                          const ElementSignature &signature,
                                          unsigned count,
                                          ElementFunction function) {
  if (!function)
    return nullptr;
  const ElementType &to = signature.result;
  bool flushes = mnemonic.take("ftz");
  bool saturates = to.isFloat() && mnemonic.take("sat");
  bool rectifies = to.isFloat() && mnemonic.take("relu");
  // A conversion flushes only its f32 side.
  auto flush = [=, isConversion = mnemonic.name ==
                                  "cvt"](const ElementType &type, Word word) {
    return flushes && (!isConversion || type.getWidth() == 32)
               ? flushSubnormal(type, word)
               : word;
  };
  return [=](ArrayRef<Word> sources) {
    Word packed = 0;
    for (unsigned part = 0; part < count; ++part) {
      std::array<Word, 4> words{};
      for (auto [word, source, type] :
           llvm::zip(words, sources, signature.operands))
        word = flush(type, source >> part * type.getWidth() & type.getMask());
      const Word *operands[] = {&words[0], &words[1], &words[2], &words[3]};
      Word result = 0;
      function(&result, operands, 1);
      if (saturates)
        result =
            to.write(minimum(maximumNumber(to.read<double>(result), 0), 1));
      if (rectifies)
        result = to.write(maximum(to.read<double>(result), 0));
      packed |= flush(to, result) << part * to.getWidth();
    }
    return packed;
  };
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

static ElementFunction getFloatFunction(Mnemonic &mnemonic,
                                        const ElementSignature &signature) {
  StringRef name = mnemonic.name;
  if (name == "min" || name == "max")
    return lift(signature,
                mnemonic.take("NaN")
                    ? (name == "min" ? minimum : maximum)
                    : (name == "min" ? minimumNumber : maximumNumber));
  if (name == "neg")
    return lift(signature, [](double a) { return -a; });
  if (name == "copysign")
    return lift(signature,
                [](double a, double b) { return std::copysign(b, a); });

  mnemonic.take("approx");
  mnemonic.take("full");
  std::string rounding = mnemonic.take("rz")   ? "_rz"
                         : mnemonic.take("rp") ? "_ru"
                         : mnemonic.take("rm") ? "_rd"
                                               : "_rn";
  mnemonic.take("rn");
  return getLibdeviceFunction(
      StringSwitch<std::string>(name)
          .Cases({"add", "sub", "mul", "div", "rcp", "sqrt"},
                 "f" + name.str() + rounding)
          .Cases({"fma", "mad"}, "fma" + rounding)
          .Cases({"rsqrt", "sin", "cos", "tanh"}, name.str())
          .Case("abs", "fabs")
          .Case("ex2", "exp2")
          .Case("lg2", "log2")
          .Default(""),
      signature);
}

/// A selector's highest bit asks for the byte's sign in all of its bits.
static Word permute(Word low, Word high, Word selectors) {
  Word result = 0;
  for (unsigned i = 0; i < 4; ++i, selectors >>= 4) {
    Word byte = (high << 32 | low) >> 8 * (selectors & 7) & 0xff;
    result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
  }
  return result;
}

static Word applyTruthTable(Word a, Word b, Word c, Word table) {
  Word result = 0;
  for (unsigned row = 0; row < 8; ++row)
    if (table >> row & 1)
      result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  return result;
}

/// The instructions on integers, read as `T`.
template <typename T>
static ElementFunction getIntegerFunction(Mnemonic &mnemonic,
                                          const ElementSignature &signature) {
  StringRef name = mnemonic.name;
  unsigned width = signature.operands.front().getWidth();
  if (name == "mul" || name == "mad") {
    bool isHigh = mnemonic.take("hi");
    if (!isHigh && !mnemonic.take("lo") && !mnemonic.take("wide"))
      return nullptr;
    auto multiply = [=](T a, T b) -> Word {
      return isHigh ? multiplyHigh(a, b, width) : Word(a) * Word(b);
    };
    if (name == "mul")
      return lift(signature, multiply);
    return lift(signature,
                [=](T a, T b, Word c) { return multiply(a, b) + c; });
  }
  if (name == "not")
    return lift(signature, [](Word a) { return ~a; });
  if (name == "neg")
    return lift(signature, [](Word a) { return -a; });
  if (name == "prmt")
    return lift(signature, permute);
  if (name == "lop3")
    return lift(signature, applyTruthTable);
  if (name == "shf") {
    bool isLeft = mnemonic.take("l"), wraps = mnemonic.take("wrap");
    if (isLeft == mnemonic.take("r") || wraps == mnemonic.take("clamp"))
      return nullptr;
    return lift(signature, [=](Word low, Word high, Word amount) {
      amount = wraps ? amount % 32 : std::min<Word>(amount, 32);
      return (high << 32 | low) >> (isLeft ? 32 - amount : amount);
    });
  }
  if (name == "bfe")
    return lift(signature, [](T a, Word first, Word length) -> T {
      first &= 0xff;
      length = std::min<Word>(length & 0xff, 64);
      if (length == 0 || (first > 63 && !std::is_signed_v<T>))
        return 0;
      Word field = a >> std::min<Word>(first, 63);
      return T(field << (64 - length)) >> (64 - length);
    });
  if (name == "bfi")
    return lift(signature, [](Word a, Word b, Word first, Word length) {
      first &= 0xff;
      Word mask =
          llvm::maskTrailingOnes<Word>(std::min<Word>(length & 0xff, 64));
      return first > 63 ? b : (b & ~(mask << first)) | (a & mask) << first;
    });
  if (llvm::is_contained<StringRef>({"abs", "brev", "clz", "popc"}, name))
    return getLibdeviceFunction(name, signature);

  return getArithmetic(
      StringSwitch<std::string>(name)
          .Cases({"add", "sub", "and", "or", "xor", "shl"}, name.str() + "i")
          .Cases({"div", "rem", "min", "max", "shr"},
                 name.str() + (std::is_signed_v<T> ? "si" : "ui"))
          .Default(""),
      signature);
}

template <typename T>
static ElementFunction getSetp(Mnemonic &mnemonic,
                               const ElementSignature &signature) {
  if (mnemonic.modifiers.empty())
    return nullptr;
  StringRef relation = mnemonic.modifiers.front();
  mnemonic.take(relation);
  enum : uint8_t { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };
  unsigned accepted = relation.consume_back("u") ? Unordered : 0;
  unsigned ordered = StringSwitch<unsigned>(relation)
                         .Case("eq", Equal)
                         .Case("ne", Less | Greater)
                         .Cases({"lt", "lo"}, Less)
                         .Cases({"le", "ls"}, Less | Equal)
                         .Cases({"gt", "hi"}, Greater)
                         .Cases({"ge", "hs"}, Greater | Equal)
                         .Case("num", Less | Equal | Greater)
                         .Case("nan", Unordered)
                         .Default(0);
  if (!ordered)
    return nullptr;
  return lift(signature, [accepted = accepted | ordered](T a, T b) {
    return (accepted & (a < b    ? Less
                        : a == b ? Equal
                        : a > b  ? Greater
                                 : Unordered)) != 0;
  });
}

static InstructionFunction getOfOneType(Mnemonic &mnemonic,
                                        size_t sourceCount) {
  auto [type, count, isSigned] = mnemonic.types.front();
  if (mnemonic.name == "mov" && sourceCount == 1)
    return [](ArrayRef<Word> sources) { return sources[0]; };
  if (mnemonic.name == "selp" && sourceCount == 3)
    return [](ArrayRef<Word> sources) { return sources[!(sources[2] & 1)]; };

  ElementSignature signature(SmallVector<Type>(sourceCount, type), type);
  bool isFloat = signature.result.isFloat();
  ElementFunction function;
  if (mnemonic.name == "setp") {
    if (count != 1)
      return nullptr;
    signature.result = ElementType(IntegerType::get(type.getContext(), 1));
    function = isFloat    ? getSetp<double>(mnemonic, signature)
               : isSigned ? getSetp<int64_t>(mnemonic, signature)
                          : getSetp<uint64_t>(mnemonic, signature);
  } else if (isFloat) {
    function = getFloatFunction(mnemonic, signature);
  } else {
    if (llvm::is_contained(mnemonic.modifiers, "wide")) {
      signature.result = ElementType(IntegerType::get(type.getContext(), 64));
      if (sourceCount == 3)
        signature.operands.back() = signature.result;
    }
    function = isSigned ? getIntegerFunction<int64_t>(mnemonic, signature)
                        : getIntegerFunction<uint64_t>(mnemonic, signature);
  }
  return forEachElement(mnemonic, signature, count, std::move(function));
}

//===----------------------------------------------------------------------===//
// Conversions
//===----------------------------------------------------------------------===//

static InstructionFunction getCvt(Mnemonic &mnemonic, size_t sourceCount) {
  RegisterType to = mnemonic.types[0], from = mnemonic.types[1];
  if (sourceCount * from.count != to.count)
    return nullptr;
  ElementSignature signature(from.element, to.element);
  const ElementType &source = signature.operands[0], &result = signature.result;
  // Narrow floats, and integers made from floats, always saturate.
  if (result.getWidth() <= 8)
    mnemonic.take("satfinite");
  if (source.isFloat() && !result.isFloat())
    mnemonic.take("sat");

  std::optional<RoundingMode> integral = takeRounding(mnemonic, "i");
  RoundingMode mode = integral.value_or(
      takeRounding(mnemonic).value_or(RoundingMode::NearestTiesToEven));
  ElementFunction function =
      integral && result.isFloat()
          ? lift(signature, [=](double a) { return roundToIntegral(a, mode); })
          : getConversion(signature,
                          source.isFloat() ? to.isSigned : from.isSigned, mode);
  InstructionFunction convert =
      forEachElement(mnemonic, signature, from.count, std::move(function));
  if (!convert)
    return nullptr;

  return [=](ArrayRef<Word> sources) -> Word {
    Word word = convert(sources.take_back());
    // Of two sources, the first gives the upper half.
    if (sources.size() == 2)
      return convert(sources.take_front()) << result.getWidth() | word;
    // A tf32 is held as the f32 of the same value.
    if (to.element.isTF32())
      return word << (32 - result.getWidth());
    // An integer fills a register that is wider than it is.
    return to.isSigned ? result.read<int64_t>(word) : word;
  };
}

InstructionFunction kiln::exec::getInstructionFunction(MLIRContext *context,
                                                       StringRef text,
                                                       size_t sourceCount) {
  Mnemonic mnemonic(context, text);
  bool isConversion = mnemonic.name == "cvt";
  if (sourceCount == 0 || mnemonic.types.size() != (isConversion ? 2 : 1))
    return nullptr;
  InstructionFunction function = isConversion
                                     ? getCvt(mnemonic, sourceCount)
                                     : getOfOneType(mnemonic, sourceCount);
  return mnemonic.modifiers.empty() ? function : nullptr;
}
