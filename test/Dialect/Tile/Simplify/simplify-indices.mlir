// RUN: kiln-opt %s --tile-simplify-indices | FileCheck %s

!ints = tensor<64xi32>
!longs = tensor<64xi64>
!ptrs = tensor<64x!tt.ptr<f32>>

// CHECK-LABEL: @offsets
// CHECK: %[[ROW:.*]] = tt.addptr %arg0, %arg1
// CHECK: %[[ROWS:.*]] = tt.splat %[[ROW]]
// CHECK: tt.addptr %[[ROWS]], %arg2
tt.func @offsets(%x: !tt.ptr<f32>, %start: i64, %i: !longs) -> !ptrs {
  %xs = tt.splat %x : !tt.ptr<f32> -> !ptrs
  %starts = tt.splat %start : i64 -> !longs
  %offsets = arith.addi %starts, %i : !longs
  %p = tt.addptr %xs, %offsets : !ptrs, !longs
  tt.return %p : !ptrs
}

// A narrow sum may wrap around.
// CHECK-LABEL: @narrow_offsets
// CHECK-NOT: tt.addptr %arg0
tt.func @narrow_offsets(%x: !tt.ptr<f32>, %start: i32, %i: !ints) -> !ptrs {
  %xs = tt.splat %x : !tt.ptr<f32> -> !ptrs
  %starts = tt.splat %start : i32 -> !ints
  %offsets = arith.addi %starts, %i : !ints
  %p = tt.addptr %xs, %offsets : !ptrs, !ints
  tt.return %p : !ptrs
}

// CHECK-LABEL: @equality
// CHECK-DAG: arith.cmpi eq, {{.*}} : i64
// CHECK-DAG: arith.cmpi eq, {{.*}} : tensor<64xi32>
tt.func @equality(%label: i64, %i: !ints) -> tensor<64xi1> {
  %labels = tt.splat %label : i64 -> !longs
  %wide = arith.extsi %i : !ints to !longs
  %same = arith.cmpi eq, %wide, %labels : !longs
  tt.return %same : tensor<64xi1>
}

// CHECK-LABEL: @inequality
// CHECK-DAG: arith.cmpi ne, {{.*}} : i64
// CHECK-DAG: arith.cmpi ne, {{.*}} : tensor<64xi32>
// CHECK: arith.ori
tt.func @inequality(%label: i64, %i: !ints) -> tensor<64xi1> {
  %labels = tt.splat %label : i64 -> !longs
  %wide = arith.extsi %i : !ints to !longs
  %other = arith.cmpi ne, %wide, %labels : !longs
  tt.return %other : tensor<64xi1>
}

// CHECK-LABEL: @mask_to_floats
// CHECK: arith.select %arg0
tt.func @mask_to_floats(%mask: tensor<64xi1>) -> tensor<64xf32> {
  %v = arith.uitofp %mask : tensor<64xi1> to tensor<64xf32>
  tt.return %v : tensor<64xf32>
}
