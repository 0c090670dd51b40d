// RUN: kiln-opt %s --tile-hoist-releases | FileCheck %s --implicit-check-not=tt.atomic

// CHECK-LABEL: @lock(
// CHECK: %[[ZERO:.*]] = arith.constant 0
// CHECK: tt.atomic_rmw add, release, sys, %arg0, %[[ZERO]]
// CHECK-NEXT: scf.while
// CHECK-NEXT: tt.atomic_cas acquire, sys
tt.func @lock(%lock: !tt.ptr<i32>, %free: i32, %held: i32) {
  scf.while : () -> () {
    %old = tt.atomic_cas acq_rel, sys, %lock, %free, %held : (!tt.ptr<i32>, i32, i32) -> i32
    %again = arith.cmpi ne, %old, %free : i32
    scf.condition(%again)
  } do {
    scf.yield
  }
  tt.return
}

// Each attempt has a write of its own to publish.
// CHECK-LABEL: @stores_between(
// CHECK: tt.atomic_cas acq_rel
tt.func @stores_between(%lock: !tt.ptr<i32>, %x: !tt.ptr<i32>, %free: i32, %held: i32) {
  scf.while : () -> () {
    %old = tt.atomic_cas acq_rel, gpu, %lock, %free, %held : (!tt.ptr<i32>, i32, i32) -> i32
    %again = arith.cmpi ne, %old, %free : i32
    scf.condition(%again)
  } do {
    tt.store %x, %held : !tt.ptr<i32>
    scf.yield
  }
  tt.return
}

// CHECK-LABEL: @probes_a_table(
// CHECK: tt.atomic_cas acq_rel
tt.func @probes_a_table(%table: !tt.ptr<i32>, %free: i32, %key: i32, %step: i32) {
  scf.while (%slot = %table) : (!tt.ptr<i32>) -> !tt.ptr<i32> {
    %old = tt.atomic_cas acq_rel, gpu, %slot, %free, %key : (!tt.ptr<i32>, i32, i32) -> i32
    %again = arith.cmpi ne, %old, %free : i32
    scf.condition(%again) %slot : !tt.ptr<i32>
  } do {
  ^bb0(%slot: !tt.ptr<i32>):
    %next = tt.addptr %slot, %step : !tt.ptr<i32>, i32
    scf.yield %next : !tt.ptr<i32>
  }
  tt.return
}
