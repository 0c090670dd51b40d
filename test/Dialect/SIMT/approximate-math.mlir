// RUN: kiln-opt %s --simt-approximate-math | FileCheck %s

gpu.module @m attributes {simt.chip = "sm_90a"} {
  // CHECK-LABEL: @visible(
  // CHECK: simt.approximate exp2 %
  gpu.func @visible(%x: f32) -> f32 {
    %0 = math.exp %x : f32
    gpu.return %0 : f32
  }

  // CHECK-LABEL: @may_flush(
  // CHECK: simt.approximate exp2 ftz
  gpu.func @may_flush(%x: f32) -> f32 {
    %0 = math.exp %x fastmath<afn> : f32
    gpu.return %0 : f32
  }

  // The sum cannot tell a subnormal number from zero, and needs no test of its size.
  // CHECK-LABEL: @sigmoid(
  // CHECK: simt.approximate exp2 ftz
  // CHECK-NOT: arith.cmpf
  // CHECK: simt.approximate rcp ftz
  gpu.func @sigmoid(%x: f32) -> f32 {
    %one = arith.constant 1.0 : f32
    %0 = math.exp %x : f32
    %1 = arith.addf %0, %one : f32
    %2 = arith.divf %one, %1 : f32
    gpu.return %2 : f32
  }

  // CHECK-LABEL: @double(
  // CHECK: math.exp
  gpu.func @double(%x: f64) -> f64 {
    %0 = math.exp %x : f64
    gpu.return %0 : f64
  }
}
