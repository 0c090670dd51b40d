// RUN: kiln-opt %s --set-target=chip=sm_80 --tile-version-boundaries --canonicalize | FileCheck %s

!ints = tensor<512xi32>
!ptrs = tensor<512x!tt.ptr<i32>>

// CHECK-LABEL: @any_bound
// CHECK: scf.if
// CHECK: tt.store %{{[0-9]+}}, %{{[0-9]+}} :
// CHECK: else
// CHECK: tt.store %{{[0-9]+}}, %{{[0-9]+}}, %{{[0-9]+}} :
tt.func @any_bound(%x: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %first: i32 {tt.divisibility = 16 : i32}, %n: i32) {
  %range = tt.make_range {start = 0 : i32, end = 512 : i32} : !ints
  %firsts = tt.splat %first : i32 -> !ints
  %i = arith.addi %firsts, %range : !ints
  %ns = tt.splat %n : i32 -> !ints
  %inside = arith.cmpi slt, %i, %ns : !ints
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %xs, %i : !ptrs, !ints
  tt.store %p, %i, %inside {tile.plan = #tile.op_plan<version>} : !ptrs
  tt.return
}

// CHECK-LABEL: @start_from_index
// CHECK: scf.if
tt.func @start_from_index(%x: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %block: index, %n: i32) {
  %size = arith.constant 512 : index
  %last = arith.minsi %block, %size : index
  %start = arith.muli %last, %size : index
  %narrow = arith.index_cast %start : index to i32
  %two = arith.constant 2 : i32
  %first = arith.shli %narrow, %two : i32
  %range = tt.make_range {start = 0 : i32, end = 512 : i32} : !ints
  %firsts = tt.splat %first : i32 -> !ints
  %i = arith.addi %firsts, %range : !ints
  %ns = tt.splat %n : i32 -> !ints
  %inside = arith.cmpi slt, %i, %ns : !ints
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %xs, %i : !ptrs, !ints
  tt.store %p, %i, %inside {tile.plan = #tile.op_plan<version>} : !ptrs
  tt.return
}

// CHECK-LABEL: @unplanned
// CHECK-NOT: scf.if
tt.func @unplanned(%x: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %first: i32 {tt.divisibility = 16 : i32}, %n: i32) {
  %range = tt.make_range {start = 0 : i32, end = 512 : i32} : !ints
  %firsts = tt.splat %first : i32 -> !ints
  %i = arith.addi %firsts, %range : !ints
  %ns = tt.splat %n : i32 -> !ints
  %inside = arith.cmpi slt, %i, %ns : !ints
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %xs, %i : !ptrs, !ints
  tt.store %p, %i, %inside : !ptrs
  tt.return
}
