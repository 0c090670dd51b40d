// RUN: kiln-opt %s --tile-uplift-while-loops --canonicalize | FileCheck %s

// CHECK-LABEL: @rises
// CHECK: scf.for %[[K:.*]] = %c0_i32 to %arg1 step %c64_i32 : i32 {
// CHECK-NEXT: tt.store %arg0, %[[K]]
tt.func public @rises(%out: !tt.ptr<i32>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c64 = arith.constant 64 : i32
  scf.while (%k = %c0) : (i32) -> i32 {
    %more = arith.cmpi sgt, %n, %k : i32
    scf.condition(%more) %k : i32
  } do {
  ^bb0(%k: i32):
    tt.store %out, %k : !tt.ptr<i32>
    %next = arith.addi %k, %c64 : i32
    scf.yield %next : i32
  }
  tt.return
}

// This counter may overflow, so it stays carried.
// CHECK-LABEL: @strides_by_grid
// CHECK-DAG: %[[ID:.*]] = tt.get_program_id
// CHECK-DAG: %[[GRID:.*]] = tt.get_num_programs
// CHECK: scf.for %{{.*}} = %[[ID]] to %arg1 step %[[GRID]] iter_args(%[[T:.*]] = %[[ID]])
// CHECK-NEXT: tt.store %arg0, %[[T]]
tt.func public @strides_by_grid(%out: !tt.ptr<i32>, %n: i32) {
  %id = tt.get_program_id x : i32
  scf.while (%t = %id) : (i32) -> i32 {
    %more = arith.cmpi slt, %t, %n : i32
    scf.condition(%more) %t : i32
  } do {
  ^bb0(%t: i32):
    tt.store %out, %t : !tt.ptr<i32>
    %grid = tt.get_num_programs x : i32
    %next = arith.addi %t, %grid : i32
    scf.yield %next : i32
  }
  tt.return
}

// CHECK-LABEL: @falls
// CHECK: %[[FIRST:.*]] = arith.subi %c-1_i32, %arg1
// CHECK: %[[LEFT:.*]] = scf.for %{{.*}} = %[[FIRST]] to %c-1_i32 step %c64_i32 iter_args(%{{.*}} = %arg1)
// CHECK: tt.store %arg0, %[[LEFT]]
tt.func public @falls(%out: !tt.ptr<i32>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c64 = arith.constant 64 : i32
  %rest = scf.while (%left = %n) : (i32) -> i32 {
    %more = arith.cmpi sgt, %left, %c0 : i32
    scf.condition(%more) %left : i32
  } do {
  ^bb0(%left: i32):
    %next = arith.subi %left, %c64 : i32
    scf.yield %next : i32
  }
  tt.store %out, %rest : !tt.ptr<i32>
  tt.return
}

// CHECK-LABEL: @tests_a_product
// CHECK: scf.for %{{.*}} = %c0_i32 to %arg1 step %c64_i32
tt.func public @tests_a_product(%out: !tt.ptr<i32>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c64 = arith.constant 64 : i32
  scf.while (%i = %c0) : (i32) -> i32 {
    %done = arith.muli %i, %c64 : i32
    %more = arith.cmpi slt, %done, %n : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    tt.store %out, %i : !tt.ptr<i32>
    %next = arith.addi %i, %c1 : i32
    scf.yield %next : i32
  }
  tt.return
}

// CHECK-LABEL: @polls
// CHECK: scf.while
tt.func public @polls(%end: !tt.ptr<i32>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  scf.while (%i = %c0) : (i32) -> i32 {
    %n = tt.load %end {isVolatile = true} : !tt.ptr<i32>
    %more = arith.cmpi slt, %i, %n : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    %next = arith.addi %i, %c1 : i32
    scf.yield %next : i32
  }
  tt.return
}

// CHECK-LABEL: @doubles
// CHECK: scf.while
tt.func public @doubles(%out: !tt.ptr<i32>, %n: i32) {
  %c1 = arith.constant 1 : i32
  scf.while (%i = %c1) : (i32) -> i32 {
    %more = arith.cmpi slt, %i, %n : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    tt.store %out, %i : !tt.ptr<i32>
    %next = arith.addi %i, %i : i32
    scf.yield %next : i32
  }
  tt.return
}
