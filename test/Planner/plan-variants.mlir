// RUN: kiln-opt %s --set-target=chip=sm_80 --tile-plan-variants | FileCheck %s --implicit-check-not=tt.func

!ints = tensor<512xi32>
!ptrs = tensor<512x!tt.ptr<i32>>

// CHECK: tt.func @unhinted_guarded(%arg0: !tt.ptr<i32> {tt.divisibility = 16 : i32})
// CHECK-SAME: simt.guard = "{{.*}}arg(0) % 16 == 0{{.*}}", simt.kernel = "unhinted"
// CHECK: tt.func @unhinted(%arg0: !tt.ptr<i32>)
tt.func @unhinted(%x: !tt.ptr<i32>) {
  %i = tt.make_range {start = 0 : i32, end = 512 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %xs, %i : !ptrs, !ints
  tt.store %p, %i : !ptrs
  tt.return
}

// CHECK: tt.func @hinted(
tt.func @hinted(%x: !tt.ptr<i32> {tt.divisibility = 16 : i32}) {
  %i = tt.make_range {start = 0 : i32, end = 512 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %xs, %i : !ptrs, !ints
  tt.store %p, %i : !ptrs
  tt.return
}

// CHECK: tt.func @scalar(
tt.func @scalar(%x: !tt.ptr<i32>, %v: i32) {
  tt.store %x, %v : !tt.ptr<i32>
  tt.return
}

// Only a grid of millions makes these offsets wrap around. A large one merges its tiny programs.
// CHECK: tt.func @blocks_guarded({{.*}}coarsen = 4
// CHECK: tt.func @blocks_guarded_0(
// CHECK-SAME: simt.guard = "grid(0) <= {{.*}}"
// CHECK-NOT: compact
// CHECK: tt.func @blocks({{.*}}compact
tt.func @blocks(%x: !tt.ptr<i32> {tt.divisibility = 16 : i32}) {
  %size = arith.constant 512 : i32
  %width = arith.constant dense<1536> : !ints
  %program = tt.get_program_id x : i32
  %first = arith.muli %program, %size : i32
  %firsts = tt.splat %first : i32 -> !ints
  %range = tt.make_range {start = 0 : i32, end = 512 : i32} : !ints
  %i = arith.addi %firsts, %range : !ints
  %column = arith.remsi %i, %width : !ints
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %xs, %column : !ptrs, !ints
  tt.store %p, %i : !ptrs
  tt.return
}

// A start with too many terms to follow still leaves neighbours known, which gain by alignment.
// CHECK: tt.func @long_start_guarded({{.*}}simt.guard = "arg(0) % 16 == 0
// CHECK: tt.func @long_start(
tt.func @long_start(%x: !tt.ptr<i32>, %a: i64, %b: i64, %c: i64, %d: i64, %e: i64, %f: i64) {
  %four = arith.constant 4 : i64
  %ab = arith.addi %a, %b : i64
  %cd = arith.addi %c, %d : i64
  %abcd = arith.addi %ab, %cd : i64
  %square = arith.muli %abcd, %abcd : i64
  %ef = arith.addi %e, %f : i64
  %product = arith.muli %abcd, %ef : i64
  %first = arith.muli %square, %four : i64
  %second = arith.muli %product, %four : i64
  %base = tt.addptr %x, %first : !tt.ptr<i32>, i64
  %bases = tt.splat %base : !tt.ptr<i32> -> tensor<4096x!tt.ptr<i32>>
  %i = tt.make_range {start = 0 : i32, end = 4096 : i32} : tensor<4096xi32>
  %near = tt.addptr %bases, %i : tensor<4096x!tt.ptr<i32>>, tensor<4096xi32>
  %seconds = tt.splat %second : i64 -> tensor<4096xi64>
  %p = tt.addptr %near, %seconds : tensor<4096x!tt.ptr<i32>>, tensor<4096xi64>
  tt.store %p, %i : tensor<4096x!tt.ptr<i32>>
  tt.return
}
