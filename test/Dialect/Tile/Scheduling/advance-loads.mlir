// RUN: kiln-opt %s --tile-advance-loads --cse | FileCheck %s --implicit-check-not=op_plan --implicit-check-not=tile.prefetch

!ints = tensor<64xi32>
!ptrs = tensor<64x!tt.ptr<i32>>
#first = #tile.op_plan<first_wait>
#hoist = #tile.op_plan<hoist>
#prefetch = #tile.op_plan<prefetch>

// CHECK-LABEL: @hoisted
// CHECK: %[[AT:.*]] = tt.addptr %arg1
// CHECK-NEXT: tt.load %[[AT]]
// CHECK-NEXT: tt.store
tt.func @hoisted(%p: !ptrs, %q: !ptrs, %i: !ints) -> !ints {
  tt.store %p, %i {tile.plan = #first} : !ptrs
  %at = tt.addptr %q, %i : !ptrs, !ints
  %v = tt.load %at {tile.plan = #hoist} : !ptrs
  tt.return %v : !ints
}

// CHECK-LABEL: @loaded_address
// CHECK-NEXT: tt.store
tt.func @loaded_address(%p: !ptrs, %q: !ptrs, %i: !ints) -> (!ints, !ints) {
  tt.store %p, %i {tile.plan = #first} : !ptrs
  %j = tt.load %p : !ptrs
  %at = tt.addptr %q, %j : !ptrs, !ints
  %v = tt.load %at {tile.plan = #hoist} : !ptrs
  %w = tt.load %at {tile.plan = #prefetch} : !ptrs
  tt.return %v, %w : !ints, !ints
}

// CHECK-LABEL: @each_iteration
// CHECK: tile.prefetch %arg1 :
// CHECK: %[[SECOND:.*]] = tt.addptr %arg1, %arg2
// CHECK: tile.prefetch %[[SECOND]] :
// CHECK-NEXT: tt.store
tt.func @each_iteration(%p: !ptrs, %q: !ptrs, %i: !ints) {
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  %2 = arith.constant 2 : i32
  tt.store %p, %i {tile.plan = #first} : !ptrs
  scf.for %k = %0 to %2 step %1 iter_args(%at = %q) -> !ptrs : i32 {
    %v = tt.load %at {tile.plan = #prefetch} : !ptrs
    tt.store %p, %v : !ptrs
    %next = tt.addptr %at, %i : !ptrs, !ints
    scf.yield %next : !ptrs
  }
  tt.return
}

// CHECK-LABEL: @other_branch
// CHECK: %[[NOT:.*]] = arith.xori %arg3, %true
// CHECK: %[[MASK:.*]] = tt.splat %[[NOT]]
// CHECK: tile.prefetch %arg1 if %[[MASK]]
// CHECK-NEXT: tt.store
tt.func @other_branch(%p: !ptrs, %q: !ptrs, %i: !ints, %skips: i1) {
  tt.store %p, %i {tile.plan = #first} : !ptrs
  scf.if %skips {
  } else {
    %v = tt.load %q {tile.plan = #prefetch} : !ptrs
    tt.store %p, %v : !ptrs
  }
  tt.return
}
