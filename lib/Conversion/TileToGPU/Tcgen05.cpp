//===- Tcgen05.cpp - The descriptors of tcgen05 ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tcgen05.h"

#include "llvm/ADT/StringSwitch.h"

using namespace kiln;
using namespace mlir;
using simt::MmaKind;

MmaKind tcgen05::getKind(const MatrixInstruction &instruction, bool isScaled) {
  if (instruction.aType == "i8")
    return isScaled ? MmaKind::MXF4 : MmaKind::I8;
  if (instruction.aType.starts_with("f8"))
    return isScaled ? MmaKind::MXF8F6F4 : MmaKind::F8F6F4;
  return instruction.aType == "tf32" ? MmaKind::TF32 : MmaKind::F16;
}

/// Each kind numbers its own types. Both signed bytes and e2m1 have 1.
static uint32_t encodeType(StringRef type) {
  return llvm::StringSwitch<uint32_t>(type)
      .Cases({"f16", "f8E4M3FN"}, 0)
      .Cases({"bf16", "f8E5M2", "i8"}, 1)
      .Case("tf32", 2);
}

uint32_t tcgen05::describeInstruction(const MatrixInstruction &instruction,
                                      InstructionOptions options) {
  enum Field : uint8_t {
    AccumulatorType = 4,
    BScaleByte = 4,
    AType = 7,
    BType = 10,
    TransposesA = 15,
    TransposesB = 16,
    EighthOfN = 17,
    HasE8M0Scales = 23,
    SixteenthOfM = 24,
    AScaleByte = 29
  };
  constexpr uint32_t f32 = 1, s32 = 2;
  uint32_t fields = encodeType(instruction.aType) << AType |
                    encodeType(instruction.bType) << BType |
                    uint32_t{options.transposesA} << TransposesA |
                    uint32_t{options.transposesB} << TransposesB |
                    instruction.n / 8 << EighthOfN |
                    instruction.m / 16 << SixteenthOfM;
  if (std::optional<unsigned> byte = options.scaleByte)
    return fields | 1U << HasE8M0Scales | *byte << AScaleByte |
           *byte << BScaleByte;
  return fields | (instruction.accumulatorType == "f32" ? f32 : s32)
                      << AccumulatorType;
}

/// For rows of `rowBytes`, which are swizzled if that is more than a chunk.
static uint64_t describeShared(uint64_t start, uint64_t leading,
                               unsigned rowBytes) {
  enum Field : uint8_t { Leading = 16, Stride = 32, Version = 46, Mode = 61 };
  constexpr uint64_t unit = 16;
  // 2, 4 and 6 stand for 128, 64 and 32 bytes.
  uint64_t mode =
      rowBytes > swizzleChunkBytes ? 2 * (8 - llvm::Log2_32(rowBytes)) : 0;
  return start / unit | leading / unit << Leading |
         swizzleRows * rowBytes / unit << Stride | uint64_t{1} << Version |
         mode << Mode;
}

uint64_t tcgen05::describeOperand(ArrayRef<int64_t> shape, Swizzle swizzle,
                                  unsigned rowBytes, uint32_t start) {
  // An instruction that stays within one panel ignores the leading offset.
  uint64_t panelBytes = shape[swizzle.outer] * swizzle.bytes;
  return describeShared(start, rowBytes > swizzle.bytes ? panelBytes : 0,
                        swizzle.bytes);
}

uint64_t tcgen05::describeScales(uint32_t start) {
  return describeShared(start, /*leading=*/0, swizzleChunkBytes);
}
