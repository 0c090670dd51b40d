// RUN: kiln-opt %s --set-target="chip=sm_80 num-warps=4" --tile-align-rows --canonicalize \
// RUN:   | FileCheck %s --implicit-check-not=op_plan

!ints = tensor<256xi32>
!ptrs = tensor<256x!tt.ptr<i32>>

// The shift is the row's distance from the start of a cache line.
// CHECK-LABEL: @rotated
// CHECK: tt.ptr_to_int %arg0
// CHECK: %[[SHIFT:.*]] = arith.andi %{{.*}}, %c31_i32
// CHECK: tt.splat %[[SHIFT]]
// CHECK: %[[I:.*]] = arith.andi {{.*}} : tensor<256xi32>
// CHECK: tt.store %{{.*}}, %[[I]]
tt.func @rotated(%x: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %start: i32) {
  %i = tt.make_range {start = 0 : i32, end = 256 : i32} : !ints
  %row = tt.addptr %x, %start : !tt.ptr<i32>, i32
  %rows = tt.splat %row : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %rows, %i : !ptrs, !ints
  tt.store %p, %i {tile.plan = #tile.op_plan<priority = 1>} : !ptrs
  tt.return
}

// CHECK-LABEL: @without_priority
// CHECK-NOT: arith.
tt.func @without_priority(%x: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %start: i32) {
  %i = tt.make_range {start = 0 : i32, end = 256 : i32} : !ints
  %row = tt.addptr %x, %start : !tt.ptr<i32>, i32
  %rows = tt.splat %row : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %rows, %i : !ptrs, !ints
  tt.store %p, %i : !ptrs
  tt.return
}

// CHECK-LABEL: @vote
// CHECK: tt.ptr_to_int %arg1
tt.func @vote(%x: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<i32> {tt.divisibility = 16 : i32},
              %from: i32, %to: i32) {
  %i = tt.make_range {start = 0 : i32, end = 256 : i32} : !ints
  %target = tt.addptr %x, %to : !tt.ptr<i32>, i32
  %source = tt.addptr %y, %from : !tt.ptr<i32>, i32
  %targets = tt.splat %target : !tt.ptr<i32> -> !ptrs
  %sources = tt.splat %source : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %sources, %i : !ptrs, !ints
  %q = tt.addptr %targets, %i : !ptrs, !ints
  %v = tt.load %p {tile.plan = #tile.op_plan<priority = 2>} : !ptrs
  tt.store %q, %v {tile.plan = #tile.op_plan<priority = 1>} : !ptrs
  tt.return
}

// CHECK-LABEL: @peeled
// CHECK-DAG: tt.load {{.*}} : tensor<256x!tt.ptr<i32>>
// CHECK-DAG: tt.load {{.*}} : tensor<8x!tt.ptr<i32>>
tt.func @peeled(%x: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %start: i32, %n: i32) -> i32 {
  %i = tt.make_range {start = 0 : i32, end = 256 : i32} : !ints
  %ns = tt.splat %n : i32 -> !ints
  %inside = arith.cmpi slt, %i, %ns : !ints
  %row = tt.addptr %x, %start : !tt.ptr<i32>, i32
  %rows = tt.splat %row : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %rows, %i : !ptrs, !ints
  %v = tt.load %p, %inside {tile.plan = #tile.op_plan<priority = 1, peel>} : !ptrs
  %sum = "tt.reduce"(%v) <{axis = 0 : i32}> ({
  ^bb0(%a: i32, %b: i32):
    %c = arith.addi %a, %b : i32
    tt.reduce.return %c : i32
  }) : (!ints) -> i32
  tt.return %sum : i32
}

// Each of the 128 threads gets four elements, and the loop starts early.
// CHECK-LABEL: @reduction_loop
// CHECK: tt.ptr_to_int
// CHECK: %[[SHIFT:.*]] = arith.andi %{{.*}}, %c31_i32
// CHECK: scf.for
// CHECK: arith.subi %{{.*}}, %[[SHIFT]]
// CHECK: tt.load {{.*}} : tensor<512x!tt.ptr<i32>>
tt.func @reduction_loop(%x: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %start: i32,
                        %n: i32 {tile.max_value = 100000 : i32}) -> i32 attributes {tile.plan = #tile.plan<widen>} {
  %0 = arith.constant 0 : i32
  %256 = arith.constant 256 : i32
  %zeros = arith.constant dense<0> : !ints
  %range = tt.make_range {start = 0 : i32, end = 256 : i32} : !ints
  %ns = tt.splat %n : i32 -> !ints
  %row = tt.addptr %x, %start : !tt.ptr<i32>, i32
  %rows = tt.splat %row : !tt.ptr<i32> -> !ptrs
  %sums = scf.for %at = %0 to %n step %256 iter_args(%so_far = %zeros) -> !ints : i32 {
    %ats = tt.splat %at : i32 -> !ints
    %i = arith.addi %ats, %range : !ints
    %inside = arith.cmpi slt, %i, %ns : !ints
    %p = tt.addptr %rows, %i : !ptrs, !ints
    %v = tt.load %p, %inside, %zeros {tile.plan = #tile.op_plan<priority = 1>} : !ptrs
    %next = arith.addi %so_far, %v : !ints
    scf.yield %next : !ints
  }
  %sum = "tt.reduce"(%sums) <{axis = 0 : i32}> ({
  ^bb0(%a: i32, %b: i32):
    %c = arith.addi %a, %b : i32
    tt.reduce.return %c : i32
  }) : (!ints) -> i32
  tt.return %sum : i32
}
