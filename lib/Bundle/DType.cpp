//===- DType.cpp - Element types on the host ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/DType.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MathExtras.h"

using namespace kiln;
using namespace llvm;

static constexpr DType dtypes[] = {
    {"i32", 32, "i4"},
    {"i64", 64, "i8"},
    {"i16", 16, "i2"},
    {"i8", 8, "i1"},
    {"i1", 1, "u1"},
    {"f32", 32, "f4", APFloat::IEEEsingle},
    {"f64", 64, "f8", APFloat::IEEEdouble},
    {"f16", 16, "f2", APFloat::IEEEhalf},
    {"bf16", 16, "u2", APFloat::BFloat},
    {"f8E4M3FN", 8, "u1", APFloat::Float8E4M3FN},
    {"f8E5M2", 8, "u1", APFloat::Float8E5M2},
    {"f8E4M3FNUZ", 8, "u1", APFloat::Float8E4M3FNUZ},
    {"f8E5M2FNUZ", 8, "u1", APFloat::Float8E5M2FNUZ},
    {"f8E4M3B11FNUZ", 8, "u1", APFloat::Float8E4M3B11FNUZ},
    {"ui32", 32, "u4"},
    {"ui64", 64, "u8"},
    {"ui16", 16, "u2"},
    {"ui8", 8, "u1"},
};

bool DType::standsFor(const DType &wanted) const {
  int numFloats = isFloat() + wanted.isFloat();
  return this == &wanted || (getBytes() == wanted.getBytes() &&
                             numFloats <= (getBytes() == 1 ? 1 : 0));
}

int64_t DType::toInteger(uint64_t value) const {
  return isSigned() ? SignExtend64(value, bits) : static_cast<int64_t>(value);
}

double DType::toDouble(uint64_t value) const {
  if (!isFloat())
    return isSigned() ? static_cast<double>(toInteger(value))
                      : static_cast<double>(value);
  if (bits == 64)
    return bit_cast<double>(value);
  if (bits == 32)
    return bit_cast<float>(static_cast<uint32_t>(value));
  return APFloat(getSemantics(), APInt(bits, value)).convertToDouble();
}

ArrayRef<DType> kiln::getDTypes() { return dtypes; }

Expected<const DType &> kiln::lookupDType(StringRef name) {
  StringRef spelling = StringSwitch<StringRef>(name)
                           .Case("index", "i64")
                           .Case("u8", "ui8")
                           .Case("u16", "ui16")
                           .Case("u32", "ui32")
                           .Case("u64", "ui64")
                           .Default(name.drop_front(name.starts_with("si")));
  for (const DType &dtype : dtypes)
    if (dtype.name == spelling)
      return dtype;
  auto names = map_range(dtypes, [](const DType &d) { return d.name; });
  return createStringError("unknown type '" + name + "'; the types are " +
                           join(names, ", "));
}
