//===- SimulatorTest.cpp - SIMT IR before the compiler expands it ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `kiln run` expands reductions before it simulates them. These tests give the
// simulator the ops themselves.
//
//===----------------------------------------------------------------------===//

#include "kiln/Execution/Simulator.h"

#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace kiln;

/// Runs `body`, which makes the i32 `%result` from the thread's number `%n`, in
/// a block of `threads`. Returns each thread's result.
static std::string run(StringRef chip, uint32_t threads, StringRef body) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context
      .loadDialect<arith::ArithDialect, gpu::GPUDialect, memref::MemRefDialect,
                   simt::SIMTDialect, vector::VectorDialect>();
  std::string text = llvm::formatv(R"(
    gpu.module @kernels attributes {{simt.chip = "{0}"} {{
      gpu.func @test() kernel {{
        %thread = gpu.thread_id x
        %n = arith.index_cast %thread : index to i32
        {1}
        gpu.printf "%d ", %result : i32
        gpu.return
      }
    })",
                                   chip, body);
  auto module = parseSourceString(text, &context);
  Variant variant{.entry = "test", .block = Dim3{threads, 1, 1}};
  Kernel kernel{.targets = {{.chip = chip.str(), .variants = {variant}}}};
  Launch launch;
  std::string output;
  llvm::raw_string_ostream os(output);
  EXPECT_TRUE(module && succeeded(simulate(cast<gpu::GPUModuleOp>(*module),
                                           kernel, launch, os)));
  return output;
}

static std::string repeat(StringRef text, unsigned count) {
  std::string result;
  while (count--)
    result += text;
  return result;
}

TEST(Simulator, ReducesABlockOfAnySize) {
  for (StringRef chip : {"pvc", "sm_90a", "gfx942"})
    EXPECT_EQ(
        run(chip, 100, "%result = gpu.all_reduce add %n {} : (i32) -> i32"),
        repeat("4950 ", 100));
}

TEST(Simulator, ReducesWithARegion) {
  EXPECT_EQ(run("pvc", 37, R"(
    %result = gpu.all_reduce %n {
    ^bb0(%a: i32, %b: i32):
      %max = arith.maxui %a, %b : i32
      gpu.yield %max : i32
    } : (i32) -> i32)"),
            repeat("36 ", 37));
}

TEST(Simulator, ReducesStridedClusters) {
  EXPECT_EQ(run("pvc", 7, R"(
    %result = gpu.subgroup_reduce add %n cluster(size = 2, stride = 2)
        : (i32) -> i32)"),
            "2 4 2 4 10 5 10 ");
}

TEST(Simulator, RegroupsAndIndexesVectors) {
  EXPECT_EQ(run("pvc", 4, R"(
    %halves = arith.constant dense<[0x0201, 0x0403]> : vector<2xi16>
    %bytes = vector.bitcast %halves : vector<2xi16> to vector<4xi8>
    %turned = vector.shuffle %bytes, %bytes [3, 6, 1, 4]
        : vector<4xi8>, vector<4xi8>
    %byte = vector.extract %turned[%thread] : i8 from vector<4xi8>
    %result = arith.extui %byte : i8 to i32)"),
            "4 3 2 1 ");
}

TEST(Simulator, KeepsPrivateMemoryApart) {
  EXPECT_EQ(run("pvc", 3, R"(
    %last = arith.constant 3 : index
    %own = memref.alloca() : memref<4xi32>
    memref.store %n, %own[%last] : memref<4xi32>
    %result = memref.load %own[%last] : memref<4xi32>)"),
            "0 1 2 ");
}
