// RUN: kiln-opt %s --set-target=chip=sm_80 --tile-expand-through-shared | FileCheck %s

// A wild index stays inside the array.
// CHECK-LABEL: @gather
// CHECK: tile.shared_alloc 64 : !tt.ptr<f16, 3>
// CHECK: tt.store %{{.*}}, %arg0
// CHECK: arith.andi %arg1
// CHECK: %[[PICKED:.*]] = tt.load
// CHECK: tt.return %[[PICKED]]
tt.func @gather(%t: tensor<64xf16>, %i: tensor<8xi32>) -> tensor<8xf16> {
  %0 = tt.gather %t[%i] {axis = 0 : i32} : (tensor<64xf16>, tensor<8xi32>) -> tensor<8xf16>
  tt.return %0 : tensor<8xf16>
}

// CHECK-LABEL: @histogram
// CHECK: tile.shared_alloc 16 : !tt.ptr<i32, 3>
// CHECK: %[[IN_RANGE:.*]] = arith.cmpi ult
// CHECK: tt.atomic_rmw add, relaxed, cta, %{{.*}}, %{{.*}}, %[[IN_RANGE]]
tt.func @histogram(%t: tensor<64xi32>) -> tensor<16xi32> {
  %0 = tt.histogram %t : tensor<64xi32> -> tensor<16xi32>
  tt.return %0 : tensor<16xi32>
}

// CHECK-LABEL: @narrow_sums
// CHECK: math.fma {{.*}} : tensor<2x2xf32>
// CHECK: tt.fp_to_fp {{.*}} -> tensor<2x2xf8E4M3FN>
tt.func @narrow_sums(%a: tensor<2x2xf8E5M2>, %c: tensor<2x2xf8E4M3FN>) -> tensor<2x2xf8E4M3FN> {
  %0 = tt.dot %a, %a, %c : tensor<2x2xf8E5M2> * tensor<2x2xf8E5M2> -> tensor<2x2xf8E4M3FN>
  tt.return %0 : tensor<2x2xf8E4M3FN>
}
