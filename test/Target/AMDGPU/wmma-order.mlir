// A WMMA stays before the barrier, though only a later branch uses its result.
// RUN: kiln compile %s --target gfx1100 --num-warps 4 --emit amdgcn -o - | FileCheck %s

// CHECK: ds_load
// CHECK-NOT: s_cbranch
// CHECK: v_wmma
// CHECK: s_cbranch
// CHECK: v_wmma

!halves = tensor<32x32xf16>
!floats = tensor<32x32xf32>

tt.func public @late_use(%x: !tt.ptr<f16> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %stores: i1) {
  %range = tt.make_range {start = 0 : i32, end = 1024 : i32} : tensor<1024xi32>
  %at = tt.reshape %range : tensor<1024xi32> -> tensor<32x32xi32>
  %xs = tt.splat %x : !tt.ptr<f16> -> tensor<32x32x!tt.ptr<f16>>
  %p = tt.addptr %xs, %at : tensor<32x32x!tt.ptr<f16>>, tensor<32x32xi32>
  %a = tt.load %p : tensor<32x32x!tt.ptr<f16>>
  %zeros = arith.constant dense<0.0> : !floats
  %d = tt.dot %a, %a, %zeros : !halves * !halves -> !floats
  gpu.barrier
  scf.if %stores {
    %ys = tt.splat %y : !tt.ptr<f32> -> tensor<32x32x!tt.ptr<f32>>
    %q = tt.addptr %ys, %at : tensor<32x32x!tt.ptr<f32>>, tensor<32x32xi32>
    %e = tt.dot %a, %a, %d : !halves * !halves -> !floats
    tt.store %q, %e : tensor<32x32x!tt.ptr<f32>>
  }
  tt.return
}
