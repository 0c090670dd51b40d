//===- LaunchFileTest.cpp - Tests of launch files -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "../ErrorMatchers.h"
#include "../TemporaryDirectory.h"
#include "kiln/Launch/Launch.h"

using namespace kiln;
using llvm::Expected, llvm::StringRef;
using Kind = Argument::Kind;

static Expected<LaunchFile> parse(StringRef text) {
  return LaunchFile::parse(text, "l.json");
}

static Expected<Launch> bindArgs(StringRef args,
                                 llvm::ArrayRef<Argument> arguments,
                                 StringRef path = "l.json") {
  return valueOf(LaunchFile::parse(
                     ("{\"grid\": [1], \"args\": [" + args + "]}").str(), path))
      .bind(arguments);
}

static Expected<uint64_t> encode(StringRef value, const char *dtype) {
  Expected<Launch> launch =
      bindArgs(value, Argument{.kind = Kind::Scalar, .dtype = dtype});
  if (!launch)
    return launch.takeError();
  return launch->arguments[0].bits;
}

static const Argument floats{.name = "x", .dtype = "f32"};

TEST(LaunchFile, ReadsFilesAsEditorsSaveThem) {
  LaunchFile file =
      valueOf(parse("\xEF\xBB\xBF{\"kernel\": \"é\",\r\n\"grid\": [0, "
                    "2147483647], \"block\": [96],\r\n\"args\": []}\r\n"));
  Launch launch = valueOf(file.bind(Kernel()));
  EXPECT_EQ(file.getKernelName(), "é");
  EXPECT_EQ(launch.grid, (Dim3{0, maxGridSize, 1}));
  EXPECT_EQ(launch.block, (Dim3{96, 1, 1}));
}

TEST(LaunchFile, RefusesABadOutline) {
  EXPECT_TRUE(failsWith(parse("{\n\"grid\" 1}"), "l.json: invalid JSON: [2:"));
  EXPECT_TRUE(failsWith(parse("\xFF\xFE{"), "UTF-16"));
  EXPECT_TRUE(failsWith(parse(std::string(100000, '[')), "limit of 64"));
  EXPECT_TRUE(failsWith(parse("[]"), "is an object"));
  EXPECT_TRUE(
      failsWith(parse(R"({"grid": [1], "arg": []})"), "unknown key \"arg\""));
  EXPECT_TRUE(failsWith(parse(R"({"grid": [2147483648], "args": []})"),
                        "from 0 to 2147483647"));
  EXPECT_TRUE(failsWith(parse(R"({"grid": [1, 1, 1, 1], "args": []})"),
                        "one to three"));
  EXPECT_TRUE(failsWith(parse(R"({"grid": [1], "block": [0], "args": []})"),
                        "\"block\" takes integers from 1"));
  EXPECT_TRUE(failsWith(bindArgs("1, 2", floats),
                        "takes 1 arguments, but \"args\" has 2"));
}

TEST(LaunchFile, EncodesIntegersOfEitherSignedness) {
  EXPECT_EQ(valueOf(encode("true", "i1")), 1U);
  EXPECT_EQ(valueOf(encode("-128", "i8")), 0x80U);
  EXPECT_EQ(valueOf(encode("4294967295", "i32")), 0xFFFFFFFFU);
  EXPECT_EQ(valueOf(encode("1e3", "u16")), 1000U);
  EXPECT_EQ(valueOf(encode("18446744073709551615", "i64")), UINT64_MAX);
  EXPECT_EQ(valueOf(encode("-9223372036854775808", "si64")), 1ULL << 63);
  for (auto [value, dtype] : {std::pair{"2", "i1"},
                              {"-1", "ui8"},
                              {"-129", "i8"},
                              {"4294967296", "i32"},
                              {"1.5", "i32"},
                              {"true", "i32"},
                              {"null", "i32"},
                              {"\"nan\"", "i32"},
                              {"1e19", "i64"},
                              {"-1e19", "i64"},
                              {"18446744073709551616", "i64"},
                              {"-9223372036854775809", "i64"}})
    EXPECT_TRUE(failsWith(encode(value, dtype), "cannot hold")) << value;
}

TEST(LaunchFile, RoundsFloatsAndRefusesOverflow) {
  EXPECT_EQ(valueOf(encode("0.1", "bf16")), 0x3DCDU);
  EXPECT_EQ(valueOf(encode("-0.0", "f32")), 0x80000000U);
  EXPECT_EQ(valueOf(encode("\"-inf\"", "f16")), 0xFC00U);
  EXPECT_EQ(valueOf(encode("\"nan\"", "f8E4M3FN")), 0x7FU);
  for (auto [value, dtype] : {std::pair{"1e5", "f16"},
                              {"1e39", "f32"},
                              {"1e999", "f64"},
                              {"500", "f8E4M3FN"},
                              {"\"inf\"", "f8E4M3FN"}})
    EXPECT_TRUE(failsWith(encode(value, dtype), "cannot hold")) << value;
  EXPECT_TRUE(failsWith(encode("\"one\"", "f32"), "takes a number"));
}

TEST(LaunchFile, ReadsVectors) {
  Argument vector{.kind = Kind::Vector, .dtype = "f16", .lanes = 2};
  EXPECT_EQ(valueOf(bindArgs("[1.5, \"inf\"]", vector)).arguments[0].lanes,
            (std::vector<uint64_t>{0x3E00, 0x7C00}));
  EXPECT_TRUE(
      failsWith(bindArgs("[1]", vector), "vector<2xf16> takes a list of 2"));
}

TEST(LaunchFile, AliasesShareABuffer) {
  Launch launch = valueOf(bindArgs(
      R"(null, {"dtype": "f32", "count": 8, "fill": 1}, {"same_as": 1, "offset": 3},
                                      {"same_as": 2, "offset": 5})",
      {floats, floats, floats, floats}));
  ASSERT_EQ(launch.buffers.size(), 1U);
  EXPECT_EQ(launch.getOwner(0), 1U);
  EXPECT_EQ(launch.buffers[0].get(7), 0x3F800000U);
  std::vector<std::pair<uint64_t, std::optional<uint64_t>>> ranges;
  for (const ArgumentValue &value : launch.getValues(256))
    ranges.emplace_back(value.bits, value.extent);
  EXPECT_EQ(ranges, (decltype(ranges){{0, 0}, {256, 32}, {268, 20}, {288, 0}}));
}

TEST(LaunchFile, NormalValuesDependOnlyOnTheArgument) {
  StringRef args =
      R"({"dtype": "f32", "count": 8, "fill": "normal"}, {"dtype": "f32", "count": 8, "fill": "normal"})";
  Launch first = valueOf(bindArgs(args, {floats, floats}));
  Launch second = valueOf(bindArgs(args, {floats, floats}));
  EXPECT_EQ(first.buffers[1].getBytes(), second.buffers[1].getBytes());
  EXPECT_NE(first.buffers[0].getBytes(), first.buffers[1].getBytes());
}

TEST(LaunchFile, RefusesBadBuffers) {
  Argument aligned = floats;
  aligned.divisibility = 16;
  auto bindSecond = [&](StringRef entry) {
    return bindArgs((R"({"dtype": "i8", "count": 8}, )" + entry).str(),
                    {Argument{}, aligned});
  };
  EXPECT_TRUE(failsWith(bindSecond("3"),
                        "l.json: argument 1 ('x'): the kernel takes "
                        "ptr<f32>, which needs a buffer"));
  EXPECT_TRUE(failsWith(bindSecond(R"({"dtype": "i32", "count": 1})"),
                        "the buffer holds i32"));
  EXPECT_TRUE(failsWith(bindSecond(R"({"dtype": "float", "count": 1})"),
                        "unknown type 'float'"));
  EXPECT_TRUE(
      failsWith(bindSecond(R"({"dtype": "f32"})"), "needs a \"dtype\", and"));
  EXPECT_TRUE(failsWith(bindSecond(R"({"dtype": "f32", "count": -1})"),
                        "\"count\" takes"));
  EXPECT_TRUE(
      failsWith(bindSecond(R"({"dtype": "f32", "count": 1, "shape": [1]})"),
                "unknown key \"shape\""));
  EXPECT_TRUE(
      failsWith(bindSecond(R"({"dtype": "i8", "count": 1, "fill": "normal"})"),
                "is for floats"));
  EXPECT_TRUE(failsWith(bindSecond(R"({"dtype": "f32", "file": "absent.npy"})"),
                        "cannot read 'absent.npy'"));
  EXPECT_TRUE(
      failsWith(bindSecond(R"({"same_as": 1})"), "an earlier argument"));
  EXPECT_TRUE(
      failsWith(bindSecond(R"({"same_as": 0, "offset": 9})"), "from 0 to 8"));
  EXPECT_TRUE(failsWith(bindSecond(R"({"same_as": 0, "offset": 1})"),
                        "not aligned for f32"));
  EXPECT_TRUE(failsWith(bindSecond(R"({"same_as": 0, "offset": 4})"),
                        "l.json: argument 1 ('x'): the kernel assumes"));
}

TEST(LaunchFile, ADescriptorStaysInsideItsBuffer) {
  auto bindView = [](StringRef view) {
    return bindArgs(
        (R"({"dtype": "f16", "count": 21)" + view + "}").str(),
        Argument{.kind = Kind::Descriptor, .dtype = "f16", .rank = 2});
  };
  Launch launch = valueOf(bindView(R"(, "shape": [3, 5], "strides": [8, 1])"));
  EXPECT_EQ(launch.arguments[0].shape, (std::vector<int64_t>{3, 5}));
  EXPECT_EQ(launch.arguments[0].strides, (std::vector<int64_t>{8, 1}));
  EXPECT_TRUE(failsWith(bindView(R"(, "shape": [3, 6], "strides": [8, 1])"),
                        "reaches element 21 of a buffer of 21"));
  EXPECT_TRUE(
      failsWith(bindView(R"(, "shape": [3], "strides": [1])"), "2 values"));
  EXPECT_TRUE(failsWith(bindView(""), "needs \"shape\""));
}

TEST(LaunchFile, ReadsBackWhatALaunchWrote) {
  TemporaryDirectory directory;
  Launch launch = valueOf(
      bindArgs(R"(null, {"dtype": "f32", "count": 3, "fill": "normal"})",
               {floats, floats}));
  ASSERT_TRUE(succeeds(launch.writeBuffers(directory / "new/é")));
  Launch next = valueOf(bindArgs(R"({"dtype": "f32", "file": "é/arg1.npy"})",
                                 floats, directory / "new/l.json"));
  EXPECT_EQ(next.buffers[0].getBytes(), launch.buffers[0].getBytes());
}
