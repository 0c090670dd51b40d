//===- BundleTest.cpp - Tests of bundles and their files ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/Bundle.h"

#include "../ErrorMatchers.h"
#include "kiln/Bundle/Inspect.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/xxhash.h"

using namespace kiln;
using llvm::StringRef;

static Bundle makeBundle() {
  Variant variant{
      .entry = "k_aligned",
      .guard = Expr::eq(Expr::arg(0) % 16, 0),
      .block = Dim3{256, 1, 1},
      .sharedBytes = 4096,
      .params = {Param::argument(0), Param::i64(Expr::stride(2, 1))},
      .cooperative = true};
  Kernel kernel{
      "k",
      {{.name = "x", .dtype = "f32", .divisibility = 16, .pointerRange = 32},
       {.name = "v",
        .kind = Argument::Kind::Vector,
        .dtype = "f16",
        .lanes = 2},
       {.name = "d",
        .kind = Argument::Kind::Descriptor,
        .dtype = "bf16",
        .rank = 2}},
      {{"sm_90a", {0, 1}, {variant, {.entry = "k"}}}}};
  return {{kernel},
          {{"sm_90a",
            BinaryKind::Cubin,
            std::string("\0\xff", 2),
            {{"k_aligned", 64, 8, 0}}},
           {"sm_90a", BinaryKind::PTX, "text"}}};
}

/// The file with `from` replaced by the equally long `to`, and a right
/// checksum.
static std::string edit(StringRef from, StringRef to) {
  std::string bytes = serializeBundle(makeBundle());
  bytes.replace(bytes.find(from), from.size(), to);
  llvm::support::endian::write64le(
      &bytes[bytes.size() - 8],
      llvm::xxh3_64bits(StringRef(bytes).drop_back(8)));
  return bytes;
}

TEST(BundleFile, RoundTrips) {
  std::string bytes = serializeBundle(makeBundle());
  Bundle bundle = valueOf(parseBundle(bytes));
  EXPECT_EQ(serializeBundle(bundle), bytes);
  EXPECT_EQ(bundle.binaries[0].bytes, std::string("\0\xff", 2));
  EXPECT_EQ(bundle.binaries[1].bytes, "text");
  EXPECT_EQ(bundle.kernels[0].targets[0].variants[0].block, (Dim3{256, 1, 1}));
  EXPECT_EQ(bundle.kernels[0].targets[0].variants[1].block, std::nullopt);
}

TEST(BundleFile, RefusesEveryTruncationAndEveryChangedByte) {
  std::string bytes = serializeBundle(makeBundle());
  for (size_t size = 8; size < bytes.size(); ++size)
    ASSERT_TRUE(failsWith(parseBundle(bytes.substr(0, size)), "truncated"));
  for (size_t i = 0; i < bytes.size(); ++i) {
    std::string changed = bytes;
    changed[i] ^= 1;
    ASSERT_TRUE(failsWith(parseBundle(changed), i < 24 ? "bundle" : "altered"))
        << i;
  }
  EXPECT_TRUE(failsWith(parseBundle(bytes + "x"), "altered"));
}

TEST(BundleFile, CompressesWhatNeedsTheSecondVersion) {
  Bundle bundle = makeBundle();
  bundle.binaries[1].bytes.resize(1 << 20);
  std::string plain = serializeBundle(bundle);
  std::string compressed = serializeBundle(bundle, /*compress=*/true);
  EXPECT_LT(compressed.size(), 2000U);
  EXPECT_EQ(serializeBundle(valueOf(parseBundle(compressed))), plain);

  // The first version's readers skip a constant, but would ignore a guard.
  Specialization &specialization = bundle.kernels[0].specialization;
  specialization.constants = {{"BLOCK", int64_t(64)}};
  EXPECT_EQ(serializeBundle(bundle)[8], 1);
  specialization.guard = Expr::arg(0) > 0;
  EXPECT_EQ(serializeBundle(bundle)[8], 2);
  EXPECT_TRUE(failsWith(parseBundle(edit("BNDL\1", "BNDL\2")), "not a zstd"));
}

TEST(BundleFile, RefusesANewerFormat) {
  EXPECT_TRUE(failsWith(parseBundle(edit("BNDL\1", "BNDL\3")),
                        "format version 3, which is newer"));
}

TEST(BundleFile, SkipsUnknownFields) {
  EXPECT_TRUE(succeeds(parseBundle(edit("\"pdl\"", "\"new\"")).takeError()));
}

TEST(BundleFile, RefusesAMalformedManifest) {
  EXPECT_TRUE(failsWith(parseBundle(edit("cubin", "cubit")),
                        "unknown kind at manifest.binaries[0].kind"));
  EXPECT_TRUE(
      failsWith(parseBundle(edit("\"size\":4", "\"size\":9")), "past the end"));
  EXPECT_TRUE(
      failsWith(parseBundle(edit("% 16", "% %6")), "expected an expression"));
  EXPECT_TRUE(
      failsWith(parseBundle(edit("[256,1,1]", "[256,111]")), "wrong length"));
  EXPECT_TRUE(
      failsWith(parseBundle(edit("[256,", "[-56,")), "expected a count"));
  EXPECT_TRUE(failsWith(parseBundle(edit("[0,1]", "[0,2]")), "no binary 2"));
}

TEST(Bundle, VerifiesEachRule) {
  auto verify = [](auto change) {
    Bundle bundle = makeBundle();
    change(bundle.kernels[0].arguments,
           bundle.kernels[0].targets[0].variants[0]);
    return verifyBundle(bundle);
  };
  EXPECT_TRUE(failsWith(verify([](auto &a, auto &) { a[0].dtype = "f33"; }),
                        "argument 0 ('x'): unknown type"));
  EXPECT_TRUE(failsWith(verify([](auto &a, auto &) { a[0].divisibility = 0; }),
                        "must be positive"));
  EXPECT_TRUE(failsWith(verify([](auto &a, auto &) { a[0].pointerRange = 65; }),
                        "at most 64"));
  EXPECT_TRUE(
      failsWith(verify([](auto &a, auto &) { a[1].lanes = 0; }), "lanes"));
  EXPECT_TRUE(failsWith(verify([](auto &, auto &v) { v.maxGrid[1] = 0; }),
                        "must not be empty"));
  EXPECT_TRUE(failsWith(verify([](auto &, auto &v) { v.params[0].index = 3; }),
                        "does not exist"));
  EXPECT_TRUE(
      failsWith(verify([](auto &, auto &v) { v.guard = Expr::origin(0); }),
                "only a parameter"));
  for (const Expr &input : {Expr::arg(1), Expr::arg(3), Expr::grid(3),
                            Expr::shape(0, 0), Expr::shape(2, 2)})
    EXPECT_TRUE(failsWith(verify([&](auto &, auto &v) { v.guard = input; }),
                          "is not given"));
}

TEST(Bundle, SelectsAKernel) {
  EXPECT_EQ(valueOf(selectKernel({"a"}, "")), 0U);
  EXPECT_EQ(valueOf(selectKernel({"a", "b"}, "b")), 1U);
  EXPECT_TRUE(failsWith(selectKernel({"a", "b"}, ""), "choose one of a, b"));
  EXPECT_TRUE(failsWith(selectKernel({"a"}, "c"), "no kernel 'c'"));
}

TEST(Inspect, FindsWhatLimitsOccupancy) {
  const Chip &chip = valueOf(lookupChip("sm_90a"));
  auto estimate = [&](unsigned threads, unsigned registers, unsigned shared) {
    Occupancy occupancy = estimateOccupancy(chip, threads, registers, shared);
    return std::tuple(occupancy.blocksPerCU, occupancy.percent,
                      occupancy.limitedBy.str());
  };
  EXPECT_EQ(estimate(100, 16, 0), std::tuple(16, 100, "threads"));
  EXPECT_EQ(estimate(32, 16, 0), std::tuple(32, 50, "blocks"));
  EXPECT_EQ(estimate(256, 128, 0), std::tuple(2, 25, "registers"));
  EXPECT_EQ(estimate(1024, 32, 200000), std::tuple(1, 50, "shared memory"));
  // Half of an SM's shared memory is too much for two blocks.
  EXPECT_EQ(std::get<0>(estimate(128, 32, 113 * 1024)), 2U);
  EXPECT_EQ(std::get<0>(estimate(128, 32, 113 * 1024 + 1)), 1U);
}

static std::string inspect(InspectFormat format) {
  std::string text;
  llvm::raw_string_ostream os(text);
  printBundle(makeBundle(), format, os);
  return text;
}

TEST(Inspect, PrintsATable) {
  std::string text = inspect(InspectFormat::Table);
  for (StringRef line :
       {"    0  x  ptr<f32>                  multiple of 16, under 2^31 "
        "bytes\n",
        "  target sm_90a: cubin of 2 bytes, ptx of 4 bytes\n",
        "      guard           arg(0) % 16 == 0\n",
        "      parameters      arg(0), i64 stride(2, 1)\n",
        "      occupancy       50% (4 blocks per compute unit, limited by "
        "registers)\n",
        "      block           given at launch\n"})
    EXPECT_TRUE(StringRef(text).contains(line)) << line.str() << text;
}

TEST(Inspect, PrintsJSON) {
  llvm::json::Value json =
      valueOf(llvm::json::parse(inspect(InspectFormat::JSON)));
  llvm::json::Object *object = json.getAsObject();
  for (StringRef key : {"kernels", "targets", "variants"})
    object = object->getArray(key)->front().getAsObject();
  EXPECT_EQ(object->getInteger("spill_bytes"), 8);
  EXPECT_EQ(object->getObject("occupancy")->getInteger("percent"), 50);
}
