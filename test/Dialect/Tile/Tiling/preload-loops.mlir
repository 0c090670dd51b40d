// RUN: kiln-opt %s --set-target="chip=sm_80 num-warps=1" --tile-preload-loops | FileCheck %s --implicit-check-not=op_plan

// Whole groups read their copy, and the iterations that are left read global memory.
// CHECK-LABEL: @any_length(
// CHECK: tile.shared_alloc
// CHECK: scf.for
// CHECK:   tile.copy_async {{.*}}tensor<16x
// CHECK:   tile.wait_copies
// CHECK:   scf.for
// CHECK:     tt.load {{.*}} : !tt.ptr<f32, 3>
// CHECK: scf.for
// CHECK:   tt.load {{.*}} : !tt.ptr<f32>
tt.func @any_length(%x: !tt.ptr<f32>, %first: i32, %end: i32, %start: f32) -> f32 {
  %c1 = arith.constant 1 : i32
  %0 = scf.for %i = %first to %end step %c1 iter_args(%state = %start) -> f32 : i32 {
    %p = tt.addptr %x, %i : !tt.ptr<f32>, i32
    %gate = tt.load %p : !tt.ptr<f32>
    %next = arith.mulf %state, %gate : f32
    scf.yield %next : f32
  } {tile.plan = #tile.op_plan<preload = 16>}
  tt.return %0 : f32
}

// CHECK-LABEL: @short(
// CHECK: tile.copy_async {{.*}} if %
// CHECK: tile.wait_copies
// CHECK: scf.for
// CHECK:   tt.load {{.*}} : !tt.ptr<f32, 3>
// CHECK-NOT: scf.for
tt.func @short(%x: !tt.ptr<f32>, %length: i32, %start: f32) -> f32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c12 = arith.constant 12 : i32
  %end = arith.minsi %length, %c12 : i32
  %0 = scf.for %i = %c0 to %end step %c1 iter_args(%state = %start) -> f32 : i32 {
    %p = tt.addptr %x, %i : !tt.ptr<f32>, i32
    %gate = tt.load %p : !tt.ptr<f32>
    %next = arith.mulf %state, %gate : f32
    scf.yield %next : f32
  } {tile.plan = #tile.op_plan<preload = 16>}
  tt.return %0 : f32
}
