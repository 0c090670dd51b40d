//===- BufferTest.cpp - Tests of buffers and .npy files -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Launch/Buffer.h"

#include "../ErrorMatchers.h"
#include "kiln/Launch/Npy.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace kiln;
using llvm::StringRef;

static const DType &dtype(StringRef name) { return valueOf(lookupDType(name)); }

static Buffer makeBuffer(StringRef type, std::vector<uint64_t> elements) {
  Buffer buffer = valueOf(Buffer::allocate(dtype(type), elements.size()));
  for (auto [index, bits] : llvm::enumerate(elements))
    buffer.set(index, bits);
  return buffer;
}

static std::string summarize(const Buffer &buffer) {
  std::string text;
  llvm::raw_string_ostream os(text);
  printSummary(buffer, os);
  return text;
}

TEST(Buffer, IsAlignedAndLimited) {
  EXPECT_EQ(
      reinterpret_cast<uintptr_t>(makeBuffer("i8", {1}).getBytes().data()) %
          256,
      0U);
  EXPECT_TRUE(
      failsWith(Buffer::allocate(dtype("f32"), {1ULL << 32, 1ULL << 32}),
                "limit of 256 GiB"));
}

TEST(Buffer, NormalValuesHaveTheRightMoments) {
  for (const char *name : {"f64", "f32", "f16", "bf16", "f8E4M3FN"}) {
    Buffer buffer = valueOf(Buffer::allocate(dtype(name), 100000));
    buffer.fillNormal(1);
    auto moment = [&](int power) {
      double sum = 0;
      for (uint64_t i = 0; i < buffer.getCount(); ++i)
        sum += std::pow(dtype(name).toDouble(buffer.get(i)), power);
      return sum / 100000;
    };
    EXPECT_NEAR(moment(1), 0, 0.01) << name;
    EXPECT_NEAR(moment(2), 1, 0.02) << name;
    EXPECT_NEAR(moment(4), 3, 0.1) << name;
  }
}

TEST(Buffer, Summarizes) {
  EXPECT_EQ(summarize(makeBuffer("i8", {0xFF, 2})), "i8[2] -1 2");
  EXPECT_EQ(summarize(makeBuffer("f16", {0x7E00, 0x3E00, 0, 0, 0, 0, 0xFC00})),
            "f16[7] nan 1.5 0 0 0 0 ... (min -inf, max 1.5, 1 NaN)");
}

TEST(Buffer, ComparesFloatsWithinATolerance) {
  Buffer expected = makeBuffer("f16", {0x3C00, 0x7E00, 0x7C00, 0});
  auto compare = [&](std::vector<uint64_t> actual) {
    return compareBuffers(makeBuffer("f16", std::move(actual)), expected,
                          Tolerance::forValues(expected));
  };
  EXPECT_TRUE(succeeds(compare({0x3C01, 0xFE01, 0x7C00, 0x8000})));
  EXPECT_TRUE(
      failsWith(compare({0x3D00, 0x7E00, 0x7C00, 0}),
                "1 of 4 elements differ; element 0 is 1.25, expected 1"));
  EXPECT_TRUE(failsWith(compare({0x3C00, 0, 0x7BFF, 0x7E00}), "3 of 4"));
  EXPECT_TRUE(failsWith(compare({0}), "f16[1], expected f16[4]"));
}

TEST(Buffer, ComparesIntegersExactly) {
  EXPECT_TRUE(
      failsWith(compareBuffers(makeBuffer("i64", {1ULL << 60}),
                               makeBuffer("i64", {(1ULL << 60) + 1}), {1, 1}),
                "differ"));
}

static std::string makeNpy(StringRef descr, StringRef order, StringRef shape,
                           StringRef hex, char version = 1) {
  std::string header = ("{'descr': '" + descr + "', 'fortran_order': " + order +
                        ", 'shape': " + shape + ", }\n")
                           .str();
  return std::string("\x93NUMPY") + version + '\0' +
         static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + llvm::fromHex(hex);
}

static std::string readAs(StringRef type, const std::string &file) {
  llvm::Expected<Buffer> buffer = parseNpy(file, dtype(type));
  return buffer ? summarize(*buffer) : toString(buffer.takeError());
}

TEST(Npy, ReadsEveryVersionAndOrder) {
  EXPECT_EQ(readAs("i16", makeNpy("<i2", "False", "(2,)", "01000200", 2)),
            "i16[2] 1 2");
  EXPECT_EQ(readAs("f32", makeNpy(">f4", "False", "()", "3FC00000", 3)),
            "f32[1] 1.5");
  EXPECT_EQ(readAs("i8", makeNpy("|i1", "True", "(2, 3)", "010402050306")),
            "i8[6] 1 2 3 4 5 6");
  EXPECT_EQ(readAs("i8", makeNpy("|i1", "True", "(3, 0)", "")), "i8[0]");
}

TEST(Npy, TakesTheTypesThatStoreAType) {
  EXPECT_EQ(readAs("i1", makeNpy("|b1", "False", "(2,)", "0100")), "i1[2] 1 0");
  EXPECT_EQ(readAs("i8", makeNpy("|u1", "False", "(1,)", "FF")), "i8[1] -1");
  EXPECT_EQ(readAs("bf16", makeNpy("<V2", "False", "(1,)", "803F")),
            "bf16[1] 1");
  EXPECT_EQ(readAs("bf16", makeNpy("<f2", "False", "(1,)", "803F")),
            "the file holds float16, but bf16 is stored as uint16");
  EXPECT_EQ(readAs("f32", makeNpy("<i4", "False", "(0,)", "")),
            "the file holds int32, but f32 is stored as float32");
}

TEST(Npy, RefusesDamagedFiles) {
  std::string file = makeNpy("<i2", "False", "(2,)", "01000200");
  for (size_t size = 0; size < file.size(); ++size)
    EXPECT_TRUE(failsWith(parseNpy(file.substr(0, size), dtype("i16")),
                          size < 12 ? "not a .npy" : "truncated"));
  EXPECT_TRUE(failsWith(parseNpy(file + "x", dtype("i16")), "too long"));
  EXPECT_TRUE(
      failsWith(parseNpy(makeNpy("|i1", "False", "(0,)", "", 4), dtype("i8")),
                "format 4"));
  EXPECT_TRUE(
      failsWith(parseNpy(makeNpy("|i1", "False", "(-1,)", ""), dtype("i8")),
                "malformed"));
}

TEST(Npy, RoundTripsEveryType) {
  for (const DType &type : getDTypes()) {
    Buffer buffer = valueOf(Buffer::allocate(type, {2, 3}));
    buffer.set(4, 1);
    std::string header = getNpyHeader(buffer);
    EXPECT_EQ(header.size() % 64, 0U);
    Buffer copy = valueOf(
        parseNpy(header + llvm::toStringRef(buffer.getBytes()).str(), type));
    EXPECT_EQ(copy.getShape(), buffer.getShape());
    EXPECT_EQ(copy.getBytes(), buffer.getBytes());
  }
}
