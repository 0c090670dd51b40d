// RUN: kiln-opt %s --set-target="chip=sm_80 num-warps=1" --convert-tile-to-gpu \
// RUN:   | FileCheck %s --implicit-check-not=simt.load --implicit-check-not=simt.store

#l = #tile.layout<registers [1, 2], lanes [4, 8, 16, 32, 64], subgroups []>
!ints = tensor<128xi32, #l>
!ptrs = tensor<128x!tt.ptr<f32>, #l>

// CHECK-LABEL: @aligned
// CHECK: simt.load {{.*}} -> vector<4xf32>
// CHECK: simt.store {{.*}}, vector<4xf32>
tt.func @aligned(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}) {
  %i = tt.make_range {start = 0 : i32, end = 128 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<f32> -> !ptrs
  %p = tt.addptr %xs, %i : !ptrs, !ints
  %0 = tt.load %p : !ptrs
  tt.store %p, %0 : !ptrs
  tt.return
}

// CHECK-LABEL: @half_aligned
// CHECK-COUNT-2: simt.load {{.*}} -> vector<2xf32>
tt.func @half_aligned(%x: !tt.ptr<f32> {tt.divisibility = 8 : i32}) {
  %i = tt.make_range {start = 0 : i32, end = 128 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<f32> -> !ptrs
  %p = tt.addptr %xs, %i : !ptrs, !ints
  %0 = tt.load %p : !ptrs
  tt.return
}

// CHECK-LABEL: @hint_on_an_op
// CHECK-COUNT-4: simt.load {{.*}} -> f32
tt.func @hint_on_an_op(%x: !tt.ptr<f32>) {
  %i = tt.make_range {start = 0 : i32, end = 128 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<f32> -> !ptrs
  %p = tt.addptr %xs, %i {tt.divisibility = dense<16> : tensor<1xi32>} : !ptrs, !ints
  %0 = tt.load %p : !ptrs
  tt.return
}

// Only a vector that the mask cuts is taken apart.
// CHECK-LABEL: @bounded
// CHECK: simt.load {{.*}} if {{.*}} -> vector<4xf32>
// CHECK: scf.if
// CHECK-COUNT-4: simt.load {{.*}} if {{.*}} -> f32
// CHECK: else
tt.func @bounded(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %n: i32) {
  %i = tt.make_range {start = 0 : i32, end = 128 : i32} : !ints
  %ns = tt.splat %n : i32 -> !ints
  %inside = arith.cmpi slt, %i, %ns : !ints
  %xs = tt.splat %x : !tt.ptr<f32> -> !ptrs
  %p = tt.addptr %xs, %i : !ptrs, !ints
  %0 = tt.load %p, %inside : !ptrs
  tt.return
}

// One thread updates, and tells the others what was there.
// CHECK-LABEL: @once
// CHECK: simt.atomic_rmw add relaxed device %{{.*}} if
// CHECK: gpu.shuffle idx
// CHECK: simt.store %{{.*}} if
tt.func @once(%x: !tt.ptr<i32>, %y: !tt.ptr<i32>, %v: i32) {
  %old = tt.atomic_rmw add, relaxed, gpu, %x, %v : (!tt.ptr<i32>, i32) -> i32
  tt.store %y, %old : !tt.ptr<i32>
  tt.return
}
