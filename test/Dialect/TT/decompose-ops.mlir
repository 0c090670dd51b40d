// RUN: kiln-opt %s --tt-decompose-ops | FileCheck %s

// CHECK-LABEL: @cat
// CHECK-NEXT: tt.join %arg0, %arg1
// CHECK-NEXT: tt.trans {{.*}} -> tensor<2x4xf32>
// CHECK-NEXT: tt.reshape {{.*}} -> tensor<8xf32>
tt.func @cat(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<8xf32> {
  %0 = tt.cat %a, %b : tensor<4xf32> -> tensor<8xf32>
  tt.return %0 : tensor<8xf32>
}

// CHECK-LABEL: @scaled
// CHECK: tt.dot {{.*}} : tensor<8x64xbf16> * tensor<64x8xbf16>
tt.func @scaled(%a: tensor<8x32xi8>, %s: tensor<8x2xi8>, %b: tensor<64x8xf8E5M2>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %0 = tt.dot_scaled %a scale %s, %b, %c lhs = e2m1 rhs = e5m2
      : tensor<8x32xi8>, tensor<8x2xi8> * tensor<64x8xf8E5M2> -> tensor<8x8xf32>
  tt.return %0 : tensor<8x8xf32>
}

// bf16 would round an f16 factor.
// CHECK-LABEL: @scaled_half
// CHECK: tt.dot {{.*}} : tensor<8x64xf32> * tensor<64x8xf32>
tt.func @scaled_half(%a: tensor<8x32xi8>, %b: tensor<64x8xf16>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %0 = tt.dot_scaled %a, %b, %c lhs = e2m1 rhs = fp16
      : tensor<8x32xi8> * tensor<64x8xf16> -> tensor<8x8xf32>
  tt.return %0 : tensor<8x8xf32>
}

// CHECK-LABEL: @atomic_accesses
// CHECK: tt.atomic_rmw or, acquire, sys, {{.*}} -> i32
// CHECK: tt.atomic_rmw exch, release, gpu, {{.*}} -> f32
tt.func @atomic_accesses(%p: !tt.ptr<f32>) {
  %0 = tt.atomic_load acquire, sys, %p : (!tt.ptr<f32>) -> f32
  tt.atomic_store release, gpu, %p, %0 : !tt.ptr<f32>
  tt.return
}

// CHECK-LABEL: @hints
// CHECK-NEXT: tt.elementwise_inline_asm "griddepcontrol.wait;
// CHECK-NEXT: tt.return
tt.func @hints(%c: i1) {
  llvm.intr.assume %c : i1
  tt.grid_dependency_wait
  tt.return
}
