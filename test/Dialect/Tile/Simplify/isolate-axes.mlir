// RUN: kiln-opt %s --tile-isolate-axes | FileCheck %s --implicit-check-not=tt.make_range --implicit-check-not=tt.load

!ints = tensor<64xi32>
!ptrs = tensor<64x!tt.ptr<i32>>
!matrix = tensor<16x16xf32>

// Indices are copied, and what is loaded is not.
// CHECK-LABEL: @two_loops
// CHECK: %[[LOADED:.*]] = tt.load
// CHECK: %[[FIRST:.*]] = tt.make_range
// CHECK: scf.for
// CHECK-NEXT: tt.store %arg0, %[[FIRST]]
// CHECK: %[[SECOND:.*]] = tt.make_range
// CHECK: scf.for
// CHECK-NEXT: arith.addi %[[SECOND]], %[[LOADED]]
tt.func @two_loops(%p: !ptrs, %from: i32, %to: i32, %step: i32) {
  %range = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
  %v = tt.load %p : !ptrs
  scf.for %i = %from to %to step %step : i32 {
    tt.store %p, %range : !ptrs
  }
  scf.for %i = %from to %to step %step : i32 {
    %sum = arith.addi %range, %v : !ints
    tt.store %p, %sum : !ptrs
  }
  tt.return
}

// CHECK-LABEL: @loop_with_dot
// CHECK: tt.make_range
tt.func @loop_with_dot(%p: !ptrs, %a: !matrix, %from: i32, %to: i32, %step: i32) -> !matrix {
  %range = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
  tt.store %p, %range : !ptrs
  %d = scf.for %i = %from to %to step %step iter_args(%c = %a) -> !matrix : i32 {
    tt.store %p, %range : !ptrs
    %next = tt.dot %a, %a, %c : !matrix * !matrix -> !matrix
    scf.yield %next : !matrix
  }
  tt.return %d : !matrix
}
