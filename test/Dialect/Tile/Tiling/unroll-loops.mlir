// RUN: kiln-opt %s --set-target=chip=sm_80 --tile-unroll-loops --canonicalize \
// RUN:   | FileCheck %s --implicit-check-not=scf.for --implicit-check-not=tt.load --implicit-check-not=tile.plan

// CHECK-LABEL: @reads
// CHECK: %[[MOST:.*]] = scf.for %[[I:.*]] = %c0_i32 to %[[END:.*]] step %c6_i32
// CHECK: tt.addptr %arg0, %[[I]]
// CHECK: tt.load
// CHECK: %[[NEXT:.*]] = arith.addi %[[I]], %c3_i32
// CHECK: tt.addptr %arg0, %[[NEXT]]
// CHECK: tt.load
// CHECK: scf.for %{{.*}} = %[[END]] to %arg1 step %c3_i32 iter_args(%{{.*}} = %[[MOST]])
// CHECK: tt.load
tt.func @reads(%x: !tt.ptr<i32>, %n: i32 {tile.max_value = 1000 : i32}) -> i32 {
  %0 = arith.constant 0 : i32
  %3 = arith.constant 3 : i32
  %total = scf.for %i = %0 to %n step %3 iter_args(%sum = %0) -> i32 : i32 {
    %p = tt.addptr %x, %i : !tt.ptr<i32>, i32
    %v = tt.load %p : !tt.ptr<i32>
    %next = arith.addi %sum, %v : i32
    scf.yield %next : i32
  } {tile.plan = #tile.op_plan<unroll = 2>}
  tt.return %total : i32
}

// CHECK-LABEL: @writes
// CHECK: scf.for {{.*}} step %c2
// CHECK-COUNT-2: tt.store
// CHECK: scf.for {{.*}} step %c1
tt.func @writes(%x: !tt.ptr<i32>, %n: i32) {
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  scf.for %i = %0 to %n step %1 : i32 {
    tt.store %x, %i : !tt.ptr<i32>
  } {tile.plan = #tile.op_plan<unroll = 2>}
  tt.return
}

// CHECK-LABEL: @left_alone
// CHECK: scf.for
// CHECK: tt.load
// CHECK: scf.for
// CHECK: tt.load
tt.func @left_alone(%x: !tt.ptr<i32>, %n: i32, %step: i32) -> i32 {
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  %unknown_step = scf.for %i = %0 to %n step %step iter_args(%at = %0) -> i32 : i32 {
    %p = tt.addptr %x, %at : !tt.ptr<i32>, i32
    %v = tt.load %p : !tt.ptr<i32>
    scf.yield %v : i32
  } {tile.plan = #tile.op_plan<unroll = 2>}
  %unplanned = scf.for %i = %0 to %n step %1 iter_args(%at = %unknown_step) -> i32 : i32 {
    %p = tt.addptr %x, %at : !tt.ptr<i32>, i32
    %v = tt.load %p : !tt.ptr<i32>
    scf.yield %v : i32
  }
  tt.return %unplanned : i32
}
