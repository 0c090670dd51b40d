// DEFINE: %{plan} = promote = 4096
// DEFINE: %{promote} = sed 's/PLAN/%{plan}/' %s | kiln-opt --set-target=chip=sm_80 --tile-promote-rows
// RUN: %{promote} | FileCheck %s --check-prefix=WHOLE --implicit-check-not=tt.load

// A launch takes only what its row needs. The scalar load's latency hides behind the copy's.
// WHOLE: tile.shared_alloc {{.*}}arg(2)
// WHOLE: scf.for
// WHOLE: tile.copy_async {{.*}} if
// WHOLE: tt.load %arg1
// WHOLE-NEXT: tile.wait_copies
// WHOLE: scf.for
// WHOLE: tt.load {{.*}}!tt.ptr<i32, 3>>
// WHOLE: scf.for
// WHOLE: tt.load {{.*}}!tt.ptr<i32, 3>>

// REDEFINE: %{plan} = promote = 1024
// RUN: %{promote} | FileCheck %s --check-prefix=START

// The array has room for a vector's misalignment. The cache keeps the row's end until its last read.
// START: tile.shared_alloc 1028 : !tt.ptr<i32, 3>
// START: %[[END:.*]] = tt.load {{.*}}evict_last{{.*}}!tt.ptr<i32>>
// START: tt.load %{{.*}}, %{{.*}}, %[[END]] {{.*}}!tt.ptr<i32, 3>>
// START: %[[END:.*]] = tt.load {{.*}}evict_first{{.*}}!tt.ptr<i32>>
// START: tt.load %{{.*}}, %{{.*}}, %[[END]] {{.*}}!tt.ptr<i32, 3>>

// REDEFINE: %{plan} = priority = 1
// RUN: %{promote} | FileCheck %s --check-prefix=NONE --implicit-check-not=tile.shared_alloc
// NONE-COUNT-2: tt.load {{.*}}!tt.ptr<i32>>

!ints = tensor<256xi32>
!ptrs = tensor<256x!tt.ptr<i32>>

tt.func @twice(%x: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %scale: !tt.ptr<i32>,
               %n: i32 {tile.max_value = 4096 : i32}) -> (!ints, i32) {
  %0 = arith.constant 0 : i32
  %256 = arith.constant 256 : i32
  %range = tt.make_range {start = 0 : i32, end = 256 : i32} : !ints
  %ns = tt.splat %n : i32 -> !ints
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  %sums = scf.for %at = %0 to %n step %256 iter_args(%so_far = %range) -> !ints : i32 {
    %ats = tt.splat %at : i32 -> !ints
    %i = arith.addi %ats, %range : !ints
    %inside = arith.cmpi slt, %i, %ns : !ints
    %p = tt.addptr %xs, %i : !ptrs, !ints
    %v = tt.load %p, %inside {tile.plan = #tile.op_plan<PLAN>} : !ptrs
    %next = arith.addi %so_far, %v : !ints
    scf.yield %next : !ints
  }
  %factor = tt.load %scale : !tt.ptr<i32>
  %products = scf.for %at = %0 to %n step %256 iter_args(%so_far = %sums) -> !ints : i32 {
    %ats = tt.splat %at : i32 -> !ints
    %i = arith.addi %ats, %range : !ints
    %inside = arith.cmpi slt, %i, %ns : !ints
    %p = tt.addptr %xs, %i : !ptrs, !ints
    %v = tt.load %p, %inside : !ptrs
    %next = arith.muli %so_far, %v : !ints
    scf.yield %next : !ints
  }
  tt.return %products, %factor : !ints, i32
}
