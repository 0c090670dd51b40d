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
