// RUN: kiln-opt %s --set-target="chip=sm_80 num-warps=2" --tile-order-accesses | FileCheck %s --implicit-check-not=gpu.barrier

#l = #tile.layout<registers [], lanes [1, 2, 4, 8, 16], subgroups [32]>
!ints = tensor<64xi32, #l>
!ptrs = tensor<64x!tt.ptr<i32>, #l>

// CHECK-LABEL: @same_thread
tt.func @same_thread(%x: !tt.ptr<i32>) {
  %i = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %xs, %i : !ptrs, !ints
  tt.store %p, %i : !ptrs
  %0 = tt.load %p : !ptrs
  tt.return
}

// CHECK-LABEL: @neighbour
// CHECK: tt.store
// CHECK-NEXT: gpu.barrier
// CHECK-NEXT: tt.load
tt.func @neighbour(%x: !tt.ptr<i32>) {
  %i = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
  %j = tt.make_range {start = 1 : i32, end = 65 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %xs, %i : !ptrs, !ints
  %q = tt.addptr %xs, %j : !ptrs, !ints
  tt.store %p, %i : !ptrs
  %0 = tt.load %q : !ptrs
  tt.return
}

// CHECK-LABEL: @only_loads
tt.func @only_loads(%x: !tt.ptr<i32>) {
  %0 = tt.load %x : !tt.ptr<i32>
  %1 = tt.load %x : !tt.ptr<i32>
  tt.return
}

// CHECK-LABEL: @already_ordered
// CHECK: gpu.barrier
tt.func @already_ordered(%x: !tt.ptr<i32>, %v: i32) {
  tt.store %x, %v : !tt.ptr<i32>
  gpu.barrier
  %0 = tt.load %x : !tt.ptr<i32>
  tt.return
}

// CHECK-LABEL: @other_argument
tt.func @other_argument(%x: !tt.ptr<i32>, %y: !tt.ptr<i32>, %v: i32) {
  tt.store %x, %v : !tt.ptr<i32>
  %0 = tt.load %y : !tt.ptr<i32>
  tt.return
}

// If `y` is `x`, the first thread overwrites what all the others read.
// CHECK-LABEL: @broadcast_in_place
// CHECK: gpu.barrier
// CHECK-NEXT: tt.store
tt.func @broadcast_in_place(%x: !tt.ptr<i32>, %y: !tt.ptr<i32>) {
  %first = tt.load %x : !tt.ptr<i32>
  %all = tt.splat %first : i32 -> !ints
  %i = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
  %ys = tt.splat %y : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %ys, %i : !ptrs, !ints
  tt.store %p, %all : !ptrs
  tt.return
}

// One thread releases the lock, for the stores of all.
// CHECK-LABEL: @release
// CHECK: gpu.barrier
// CHECK-NEXT: tt.atomic_rmw
tt.func @release(%x: !tt.ptr<i32>, %lock: !tt.ptr<i32>, %v: i32) {
  %i = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %xs, %i : !ptrs, !ints
  tt.store %p, %i : !ptrs
  %0 = tt.atomic_rmw exch, release, gpu, %lock, %v : (!tt.ptr<i32>, i32) -> i32
  tt.return
}

// CHECK-LABEL: @before_the_loop
// CHECK: gpu.barrier
// CHECK-NEXT: scf.for
tt.func @before_the_loop(%x: !tt.ptr<i32>, %n: i32) {
  tt.store %x, %n : !tt.ptr<i32>
  scf.for %k = %n to %n step %n : i32 {
    %0 = tt.load %x : !tt.ptr<i32>
  }
  tt.return
}

// CHECK-LABEL: @between_iterations
// CHECK: scf.for
// CHECK: gpu.barrier
// CHECK-NEXT: tt.store
tt.func @between_iterations(%x: !tt.ptr<i32>, %n: i32) {
  %i = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
  scf.for %k = %n to %n step %n : i32 {
    %start = tt.addptr %x, %k : !tt.ptr<i32>, i32
    %xs = tt.splat %start : !tt.ptr<i32> -> !ptrs
    %p = tt.addptr %xs, %i : !ptrs, !ints
    tt.store %p, %i : !ptrs
  }
  tt.return
}

// %y may be %x, and the second pass has been renumbered.
// CHECK-LABEL: @two_passes_in_place
// CHECK: tt.load
// CHECK-NOT: tile.load_fence
// CHECK: gpu.barrier
// CHECK-NEXT: scf.for
tt.func @two_passes_in_place(%x: !tt.ptr<i32>, %y: !tt.ptr<i32>, %n: i32) {
  %i = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
  %c0 = arith.constant 0 : i32
  %c16 = arith.constant 16 : i32
  %c64 = arith.constant 64 : i32
  %sums = scf.for %k = %c0 to %n step %c64 iter_args(%sum = %i) -> !ints : i32 {
    %start = tt.addptr %x, %k : !tt.ptr<i32>, i32
    %xs = tt.splat %start : !tt.ptr<i32> -> !ptrs
    %p = tt.addptr %xs, %i : !ptrs, !ints
    %0 = tt.load %p : !ptrs
    %1 = arith.addi %sum, %0 : !ints
    scf.yield %1 : !ints
  }
  tile.load_fence
  scf.for %k = %c16 to %n step %c64 : i32 {
    %start = tt.addptr %y, %k : !tt.ptr<i32>, i32
    %ys = tt.splat %start : !tt.ptr<i32> -> !ptrs
    %p = tt.addptr %ys, %i : !ptrs, !ints
    tt.store %p, %sums : !ptrs
  }
  tt.return
}

// Each store reaches the load of two iterations later, in the same thread.
// CHECK-LABEL: @same_thread_later
tt.func @same_thread_later(%x: !tt.ptr<i32>, %n: i32) {
  %i = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
  %j = tt.make_range {start = 128 : i32, end = 192 : i32} : !ints
  %c0 = arith.constant 0 : i32
  %c64 = arith.constant 64 : i32
  scf.for %k = %c0 to %n step %c64 : i32 {
    %start = tt.addptr %x, %k : !tt.ptr<i32>, i32
    %xs = tt.splat %start : !tt.ptr<i32> -> !ptrs
    %p = tt.addptr %xs, %i : !ptrs, !ints
    %q = tt.addptr %xs, %j : !ptrs, !ints
    %0 = tt.load %p : !ptrs
    tt.store %q, %0 : !ptrs
  }
  tt.return
}

// The 64 bytes that are stored end where the words that are loaded start.
// CHECK-LABEL: @widths
// CHECK: tt.load
// CHECK-NEXT: gpu.barrier
// CHECK-NEXT: tt.load
tt.func @widths(%x: !tt.ptr<i32>, %v: tensor<64xi8, #l>) {
  %i = tt.make_range {start = 0 : i32, end = 64 : i32} : !ints
  %after = tt.make_range {start = 16 : i32, end = 80 : i32} : !ints
  %within = tt.make_range {start = 15 : i32, end = 79 : i32} : !ints
  %bytes = tt.bitcast %x : !tt.ptr<i32> -> !tt.ptr<i8>
  %bs = tt.splat %bytes : !tt.ptr<i8> -> tensor<64x!tt.ptr<i8>, #l>
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  %b = tt.addptr %bs, %i : tensor<64x!tt.ptr<i8>, #l>, !ints
  %p = tt.addptr %xs, %after : !ptrs, !ints
  %q = tt.addptr %xs, %within : !ptrs, !ints
  tt.store %b, %v : tensor<64x!tt.ptr<i8>, #l>
  %0 = tt.load %p : !ptrs
  %1 = tt.load %q : !ptrs
  tt.return
}

// The first thread's store and atomic need no barrier, but the others' loads do.
// CHECK-LABEL: @across_an_atomic
// CHECK: tt.atomic_rmw
// CHECK-NEXT: gpu.barrier
// CHECK-NEXT: tt.load
tt.func @across_an_atomic(%x: !tt.ptr<i32>, %y: !tt.ptr<i32>, %flag: !tt.ptr<i32>, %v: i32) {
  tt.store %x, %v : !tt.ptr<i32>
  %0 = tt.atomic_rmw add, release, gpu, %flag, %v : (!tt.ptr<i32>, i32) -> i32
  %1 = tt.load %y : !tt.ptr<i32>
  tt.return
}
