// DEFINE: %{opt} = kiln-opt %s --tt-normalize --set-target=chip=sm_90a
// RUN: %{opt} --tile-specialize-descriptors --canonicalize | FileCheck %s --implicit-check-not=tt.func
// RUN: %{opt} --tile-specialize-descriptors=plain-abi \
// RUN:   | FileCheck %s --check-prefix=PLAIN --implicit-check-not=tt.func --implicit-check-not=pads_with_nan

// CHECK: tt.func @loads_guarded({{.*}}simt.guard = "!pads_with_nan(0) && !rounds_to_tf32(0) && stride(0, 0) == 1"
// CHECK-NOT: arith.select
// CHECK: tt.func @loads(
// CHECK: arith.select
// PLAIN: tt.func @loads(
tt.func @loads(%d: !tt.tensordesc<tensor<64xf32>>, %y: !tt.ptr<f32>, %at: i32) {
  %v = tt.descriptor_load %d[%at] : !tt.tensordesc<tensor<64xf32>> -> tensor<64xf32>
  %q = tt.splat %y : !tt.ptr<f32> -> tensor<64x!tt.ptr<f32>>
  tt.store %q, %v : tensor<64x!tt.ptr<f32>>
  tt.return
}

// The options mean nothing to a store.
// CHECK: tt.func @stores_guarded({{.*}}simt.guard = "stride(0, 0) == 1"
// CHECK: tt.func @stores(
// PLAIN: tt.func @stores(
tt.func @stores(%d: !tt.tensordesc<tensor<64xf32>>, %at: i32) {
  %ones = arith.constant dense<1.0> : tensor<64xf32>
  tt.descriptor_store %d[%at], %ones : !tt.tensordesc<tensor<64xf32>>, tensor<64xf32>
  tt.return
}
