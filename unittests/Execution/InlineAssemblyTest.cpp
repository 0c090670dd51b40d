//===- InlineAssemblyTest.cpp - The subset of PTX -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/InlineAssembly.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace kiln::exec;

/// The low 32 bits of `$0`, or nothing if `text` is refused.
static std::optional<uint32_t> execute(StringRef text, ArrayRef<Word> inputs) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});
  OwningOpRef<ModuleOp> op = ModuleOp::create(UnknownLoc::get(&context));
  std::string constraints = "=r";
  for (size_t i = 0; i < inputs.size(); ++i)
    constraints += ",r";
  auto assembly =
      InlineAssembly::parse(*op, text, constraints, 1, inputs.size());
  if (failed(assembly))
    return std::nullopt;
  Word output = 0;
  assembly->run(output, inputs);
  return output;
}

static Word bits(float value) { return std::bit_cast<uint32_t>(value); }

TEST(InlineAssembly, MovesBits) {
  EXPECT_EQ(execute("shf.l.wrap.b32 $0, $1, $1, 36;", 0x80000001), 0x18U);
  EXPECT_EQ(execute("prmt.b32 $0, $1, 0, 0x4091;", 0x8012), 0x12ff80U);
  EXPECT_EQ(execute("lop3.b32 $0, $1, 0xf, 0x60, 0xea;", 0xab), 0x6bU);
  EXPECT_EQ(execute("bfe.s32 $0, $1, 4, 4;", 0xe0), uint32_t(-2));
  EXPECT_EQ(execute("bfi.b32 $0, 1, $1, 4, 4;", 0xfff), 0xf1fU);
  EXPECT_EQ(execute("mad.lo.s32 $0, $1, -3, 1;", 5), uint32_t(-14));
}

TEST(InlineAssembly, HasScopesListsAndGuards) {
  EXPECT_EQ(execute(R"({ .reg .b8 t<4>; // bytes; lowest first
                     mov.b32 {t0, t1, t2, t3}, $1;
                     cvt.s32.s8 $0, t2; })",
                    0x00fe0000),
            uint32_t(-2));
  StringRef least = R"({ .reg .pred p; setp.ltu.f32 p, $1, $2;
                         @p mov.b32 $0, $1; @!p mov.b32 $0, $2; })";
  EXPECT_EQ(execute(least, {bits(1), bits(2)}), bits(1));
  EXPECT_EQ(execute(least, {bits(3), bits(2)}), bits(2));
}

TEST(InlineAssembly, ComputesWithFloats) {
  EXPECT_EQ(execute("ex2.approx.ftz.f32 $0, $1;", bits(-130)), 0U);
  EXPECT_EQ(execute("fma.rn.f32 $0, $1, 0f40000000, 0.5;", bits(3)), bits(6.5));
  EXPECT_EQ(execute("add.f16x2 $0, $1, $1;", 0x40003c00), 0x44004000U);
  EXPECT_EQ(execute("cvt.rmi.f32.f32 $0, $1;", bits(-1.5)), bits(-2));
  EXPECT_EQ(execute("cvt.rna.tf32.f32 $0, $1;", 0x3f801000), 0x3f802000U);
  EXPECT_EQ(
      execute("cvt.rn.satfinite.e4m3x2.f32 $0, $1, $2;", {bits(1e9), bits(1)}),
      0x7e38U);
}

TEST(InlineAssembly, RefusesTheRest) {
  for (StringRef text :
       {"ld.global.b32 $0, [$1];", "mov.u32 $0, %laneid;", "bra done;",
        "add.sat.s32 $0, $1, 1;", "add.s32 $0, $1;", "mov.b32 $0, $2;",
        "cvt.rs.f16.f32 $0, $1;", "v_mov_b32 $0, $1"})
    EXPECT_EQ(execute(text, 1), std::nullopt) << text.str();
}
