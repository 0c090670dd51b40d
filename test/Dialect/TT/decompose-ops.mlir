// RUN: kiln-opt %s --tt-decompose-ops | FileCheck %s

// CHECK-LABEL: @cat
// CHECK-NEXT: tt.join %arg0, %arg1
// CHECK-NEXT: tt.trans {{.*}} -> tensor<2x4xf32>
// CHECK-NEXT: tt.reshape {{.*}} -> tensor<8xf32>
tt.func @cat(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<8xf32> {
  %0 = tt.cat %a, %b : tensor<4xf32> -> tensor<8xf32>
  tt.return %0 : tensor<8xf32>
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
