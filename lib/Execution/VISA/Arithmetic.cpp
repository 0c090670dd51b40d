//===- Arithmetic.cpp - Elementwise and matrix instructions ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Thread.h"

#include <cfenv>
#include <cmath>

using namespace llvm;
using namespace kiln::exec;
using namespace kiln::exec::visa;

// `%cr0` chooses how floats round.
#pragma STDC FENV_ACCESS ON

/// Integer instructions work on the numbers themselves, whatever their types.
using Integer = __int128;

static const FloatFormat &getFormat(DataType type) {
  static const FloatFormat bf(APFloat::BFloat()), hf(APFloat::IEEEhalf()),
      f(APFloat::IEEEsingle()), df(APFloat::IEEEdouble());
  if (type.bytes == 2)
    return type.kind == DataType::BFloat ? bf : hf;
  return type.bytes == 4 ? f : df;
}

static Integer toInteger(Word bits, const Operand &operand) {
  Integer value = bits;
  if (operand.type.kind == DataType::Signed)
    value = SignExtend64(bits, 8 * operand.type.bytes);
  if (operand.isInverted)
    return ~value;
  return (operand.isAbsolute && value < 0) != operand.isNegated ? -value
                                                                : value;
}

static Integer saturate(Integer value, DataType type) {
  unsigned bits = 8 * type.bytes;
  return type.kind == DataType::Signed
             ? std::clamp<Integer>(value, minIntN(bits), maxIntN(bits))
             : std::clamp<Integer>(value, 0, maxUIntN(bits));
}

template <typename T>
static bool holds(Relation relation, T a, T b) {
  std::array results = {a == b, a != b, a > b, a >= b, a < b, a <= b};
  return results[to_underlying(relation)];
}

/// Nothing if the opcode is not for integers.
static std::optional<Integer> computeInteger(const Statement &instruction,
                                             Integer a, Integer b, Integer c) {
  unsigned width = 8 * instruction.operands[1].type.bytes;
  bool isWide = width == 64 || instruction.operands[0].type.bytes == 8;
  auto count = static_cast<unsigned>(b) % (isWide ? 64 : 32);
  Word bits = static_cast<Word>(a) & maxUIntN(width);
  auto product = [&] {
    return static_cast<Integer>(static_cast<unsigned __int128>(a) * b);
  };
  auto rotate = [&](unsigned left) {
    return Integer(bits) << left % width |
           Integer(bits) >> (width - left % width);
  };
  switch (instruction.opcode) {
  case Opcode::Add:
  case Opcode::Addc:
  case Opcode::Add3:
    return a + b + c;
  case Opcode::Subb:
    return a - b;
  case Opcode::Mul:
  case Opcode::Mad:
  case Opcode::Madw:
    return product() + c;
  case Opcode::Mulh:
    return product() >> 32;
  case Opcode::Min:
    return std::min(a, b);
  case Opcode::Max:
    return std::max(a, b);
  case Opcode::Cmp:
    return -Integer(holds(instruction.relation, a, b));
  case Opcode::And:
    return a & b;
  case Opcode::Or:
    return a | b;
  case Opcode::Xor:
    return a ^ b;
  case Opcode::Not:
    return ~a;
  case Opcode::Bfn: {
    Integer result = 0;
    forEachChannel(instruction.number & 0xFF, [&](unsigned row) {
      result |= (row & 1 ? a : ~a) & (row & 2 ? b : ~b) & (row & 4 ? c : ~c);
    });
    return result;
  }
  case Opcode::Shl:
    return a << count;
  case Opcode::Shr:
    return (a < 0 ? bits : a) >> count;
  case Opcode::Asr:
    return a >> count;
  case Opcode::Rol:
    return rotate(count);
  case Opcode::Ror:
    return rotate(-count);
  case Opcode::Lzd:
    return std::countl_zero(static_cast<uint32_t>(bits));
  case Opcode::Fbl:
    return bits == 0 ? -1 : std::countr_zero(bits);
  case Opcode::Cbit:
    return std::popcount(bits);
  case Opcode::Bfrev:
    return reverseBits(static_cast<uint32_t>(bits));
  default:
    return std::nullopt;
  }
}

/// Nothing if the opcode is not for floats. Rounding the result once more, to
/// a narrower destination, does no harm.
static std::optional<double> computeFloat(const Statement &instruction,
                                          double a, double b, double c) {
  switch (instruction.opcode) {
  case Opcode::Add:
    return a + b;
  case Opcode::Mul:
    return a * b;
  case Opcode::Mad:
    if (instruction.operands[0].type.bytes == 4)
      return std::fma(float(a), float(b), float(c));
    return std::fma(a, b, c);
  case Opcode::Min:
    return std::fmin(a, b);
  case Opcode::Max:
    return std::fmax(a, b);
  case Opcode::Rndd:
    return std::floor(a);
  case Opcode::Rndu:
    return std::ceil(a);
  case Opcode::Rnde:
    return std::isinf(a) ? a : std::copysign(a - std::remainder(a, 1), a);
  case Opcode::Rndz:
    return std::trunc(a);
  case Opcode::Frc:
    return a - std::floor(a);
  case Opcode::Div:
    return a / b;
  case Opcode::Sqrt:
    return std::sqrt(a);
  case Opcode::Inv:
    return 1 / a;
  case Opcode::Rsqrt:
    return 1 / std::sqrt(a);
  case Opcode::Exp:
    return std::exp2(a);
  case Opcode::Log:
    return std::log2(a);
  case Opcode::Sin:
    return std::sin(a);
  case Opcode::Cos:
    return std::cos(a);
  default:
    return std::nullopt;
  }
}

namespace {
/// Converts operands and results as `%cr0` says, while it lives.
class Modes {
public:
  Modes(Word control, bool saturates) : control(control), saturates(saturates) {
    static constexpr std::array host = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD,
                                        FE_TOWARDZERO};
    if (getRoundingField() != 0)
      std::fesetround(host[getRoundingField()]);
  }
  ~Modes() {
    if (getRoundingField() != 0)
      std::fesetround(FE_TONEAREST);
  }

  double toFloat(Word bits, const Operand &operand) const {
    double value = getFormat(operand.type).decode(flush(bits, operand.type));
    value = operand.isAbsolute ? std::fabs(value) : value;
    return operand.isNegated ? -value : value;
  }

  Word toBits(Integer value, DataType type) const {
    if (!type.isFloat())
      return static_cast<Word>(saturates ? saturate(value, type) : value);
    if (saturates)
      value = std::clamp<Integer>(value, 0, 1);
    return getFormat(type).encodeInteger(
        static_cast<Word>(value < 0 ? -value : value), value < 0,
        getRounding());
  }

  Word toBits(double value, DataType type) const {
    if (!type.isFloat())
      return std::isnan(value)
                 ? 0
                 : static_cast<Word>(saturate(
                       static_cast<Integer>(std::clamp(value, -0x1p65, 0x1p65)),
                       type));
    if (saturates)
      value = std::fmin(std::fmax(value, 0), 1);
    // The host rounds to its own formats as it has been told.
    const FloatFormat &format = getFormat(type);
    return flush(type.bytes == 4 ? format.encode(value)
                                 : format.encode(value, getRounding()),
                 type);
  }

private:
  unsigned getRoundingField() const { return control >> 4 & 3; }
  RoundingMode getRounding() const {
    using enum RoundingMode;
    return std::array{NearestTiesToEven, TowardPositive, TowardNegative,
                      TowardZero}[getRoundingField()];
  }

  /// Each size keeps its subnormal numbers only if its bit is set.
  Word flush(Word bits, DataType type) const {
    unsigned modeBit = type.bytes == 2 ? 10 : 8 - type.bytes / 4;
    if (control >> modeBit & 1)
      return bits;
    const fltSemantics &format = getFormat(type).getSemantics();
    Word sign = Word(1) << (8 * type.bytes - 1);
    return (bits & ~sign) >> (APFloat::semanticsPrecision(format) - 1) == 0
               ? bits & sign
               : bits;
  }

  Word control;
  bool saturates;
};
} // namespace

void Thread::compute(uint32_t channels) {
  Opcode opcode = current->opcode;
  const Operand &destination = current->operands[0];
  bool hasCarry = opcode == Opcode::Addc || opcode == Opcode::Subb;
  ArrayRef<Operand> sources =
      ArrayRef(current->operands).drop_front(1 + hasCarry);
  std::array<Lanes, 3> bits;
  for (auto [values, source] : zip(bits, sources))
    values = read(source, channels);
  uint32_t takesFirst = opcode == Opcode::Sel ? getPredicateChannels() : ~0U;
  Modes modes(loadWord(&variables[controlOffset], 4), current->saturates);

  auto move = [&](const Operand &source, Word value) {
    if (source.type == destination.type && !source.isNegated &&
        !source.isAbsolute && !current->saturates)
      return value;
    return source.type.isFloat()
               ? modes.toBits(modes.toFloat(value, source), destination.type)
               : modes.toBits(toInteger(value, source), destination.type);
  };
  Lanes results, high;
  forEachChannel(channels, [&](unsigned channel) {
    Word &result = results[channel];
    if (opcode == Opcode::Mov || opcode == Opcode::Sel) {
      unsigned side = ~takesFirst >> channel & 1;
      result = move(sources[side], bits[side][channel]);
      return;
    }
    if (opcode == Opcode::Setp) {
      bool isScalar =
          sources[0].kind == Operand::Immediate || sources[0].rowStride == 0;
      result = bits[0][channel] >> (isScalar ? channel : 0);
      return;
    }
    std::array<double, 3> floats = {};
    std::array<Integer, 3> integers = {};
    bool isFloat = sources[0].type.isFloat();
    for (auto [index, source] : enumerate(sources)) {
      if (source.type.isFloat() != isFloat)
        fail("the sources mix integers and floats");
      else if (isFloat)
        floats[index] = modes.toFloat(bits[index][channel], source);
      else
        integers[index] = toInteger(bits[index][channel], source);
    }
    if (isFloat && opcode == Opcode::Cmp) {
      result = -Word(holds(current->relation, floats[0], floats[1]));
    } else if (isFloat) {
      std::optional value =
          computeFloat(*current, floats[0], floats[1], floats[2]);
      if (!value)
        fail("this instruction takes no floats");
      result = modes.toBits(value.value_or(0), destination.type);
    } else {
      std::optional value =
          computeInteger(*current, integers[0], integers[1], integers[2]);
      if (!value)
        fail("this instruction takes no integers");
      result = opcode == Opcode::Cmp
                   ? static_cast<Word>(value.value_or(0))
                   : modes.toBits(value.value_or(0), destination.type);
      high[channel] =
          static_cast<Word>(value.value_or(0) >> 32) & (hasCarry ? 1 : ~0U);
    }
  });

  write(destination, results, channels);
  if (hasCarry)
    write(current->operands[1], high, channels);
  if (opcode == Opcode::Madw) {
    Operand upper = destination;
    upper.start += alignTo(current->size * upper.type.bytes, registerBytes);
    write(upper, high, channels);
  }
}

//===----------------------------------------------------------------------===//
// DPAS
//===----------------------------------------------------------------------===//

static unsigned getBits(Precision precision) {
  static constexpr std::array bits = {2, 2, 4, 4, 8, 8, 16, 16, 32, 8, 8, 4};
  return bits[to_underlying(precision)];
}

/// Element `index` of a dword. A double holds every sum of integers exactly.
static double decode(Precision precision, Word dword, unsigned index) {
  static const FloatFormat formats[] = {FloatFormat(APFloat::BFloat()),
                                        FloatFormat(APFloat::IEEEhalf()),
                                        FloatFormat(APFloat::IEEEsingle()),
                                        FloatFormat(APFloat::Float8E5M2()),
                                        FloatFormat(APFloat::Float8E4M3FN()),
                                        FloatFormat(APFloat::Float4E2M1FN())};
  unsigned bits = getBits(precision);
  Word element = dword >> index * bits & maxUIntN(bits);
  if (precision < Precision::BF)
    return to_underlying(precision) % 2 ? double(SignExtend64(element, bits))
                                        : double(element);
  if (precision == Precision::TF32)
    element &= ~maxUIntN(13);
  return formats[to_underlying(precision) - to_underlying(Precision::BF)]
      .decode(element);
}

void Thread::multiplyMatrices() {
  constexpr unsigned columns = 16, depth = 8, blockLength = 32, maxLength = 64;
  auto [precisionB, precisionA, rows] = current->dpas;
  if (current->size != columns)
    return fail("a dpas has 16 channels");
  ArrayRef<Operand> operands = current->operands;
  auto load = [&](unsigned operand, unsigned index, unsigned bytes) {
    return loadWord(locate(operands[operand].start + index * bytes, bytes,
                           operands[operand].variable),
                    bytes);
  };
  // Scales are E8M0. Those of a second block start half a register on.
  auto getScale = [&](unsigned operand, unsigned index, unsigned k) {
    if (operands[operand].kind == Operand::Null)
      return 1.0;
    Word code = load(operand, k / blockLength * (registerBytes / 2) + index, 1);
    return code == 0xFF ? NAN : std::ldexp(1.0, static_cast<int>(code) - 127);
  };

  unsigned perB = 32 / getBits(precisionB), perA = 32 / getBits(precisionA);
  unsigned length = depth * std::min({perB, perA, 8U});
  std::array<std::array<double, columns>, maxLength> b;
  for (unsigned k : seq(length))
    for (unsigned n : seq(columns))
      b[k][n] =
          getScale(4, n, k) *
          decode(precisionB, load(2, k / perB * columns + n, 4), k % perB);

  std::array<std::array<double, columns>, 8> accumulator = {};
  for (unsigned m : seq(rows)) {
    for (unsigned n : seq(operands[1].kind == Operand::Null ? 0 : columns)) {
      DataType type = operands[1].type;
      Word bits = load(1, m * columns + n, type.bytes);
      accumulator[m][n] = type.isFloat() ? getFormat(type).decode(bits)
                                         : double(toInteger(bits, operands[1]));
    }
    for (unsigned k : seq(length)) {
      unsigned index = m * length + k;
      double a = getScale(5, m, k) *
                 decode(precisionA, load(3, index / perA, 4), index % perA);
      for (unsigned n : seq(columns))
        accumulator[m][n] += a * b[k][n];
    }
  }

  DataType type = operands[0].type;
  if (type.isFloat() != (precisionB >= Precision::BF))
    return fail("the destination does not suit the precisions");
  for (unsigned index : seq(rows * columns)) {
    double sum = accumulator[index / columns][index % columns];
    Word bits = type.isFloat() ? getFormat(type).encode(sum)
                               : static_cast<Word>(std::llrint(sum));
    std::memcpy(locate(operands[0].start + index * type.bytes, type.bytes,
                       operands[0].variable),
                &bits, type.bytes);
  }
}
