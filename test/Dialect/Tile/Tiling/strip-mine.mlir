// RUN: kiln-opt %s --set-target="chip=sm_80 num-warps=1" --tile-strip-mine | FileCheck %s

!ints = tensor<8192xi32>
!ptrs = tensor<8192x!tt.ptr<i32>>

// CHECK-LABEL: @copy
// CHECK-NOT: tile.spill
// CHECK: scf.for
// CHECK: tt.load {{.*}} : tensor<256x!tt.ptr<i32>>
// CHECK-NOT: scf.for
// CHECK: tt.store {{.*}} : tensor<256x!tt.ptr<i32>>
tt.func @copy(%x: !tt.ptr<i32>, %y: !tt.ptr<i32>)
    attributes {tile.plan = #tile.plan<strip_above = 4096, strip_to = 256>} {
  %i = tt.make_range {start = 0 : i32, end = 8192 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  %ys = tt.splat %y : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %xs, %i : !ptrs, !ints
  %q = tt.addptr %ys, %i : !ptrs, !ints
  %v = tt.load %p : !ptrs
  tt.store %q, %v : !ptrs
  tt.return
}

// CHECK-LABEL: @through_one_argument
// CHECK: %[[SLOTS:.*]] = tile.spill_alloc 32 : tensor<256xi32>
// CHECK: scf.for %[[FIRST:.*]] = {{.*}} to
// CHECK: %[[LOADED:.*]] = tt.load
// CHECK: tile.spill %[[LOADED]], %[[SLOTS]][%[[FIRST]]]
// CHECK: scf.for %[[SECOND:.*]] = {{.*}} to
// CHECK: %[[KEPT:.*]] = tile.reload %[[SLOTS]][%[[SECOND]]]
// CHECK: tt.store %{{.*}}, %[[KEPT]]
tt.func @through_one_argument(%x: !tt.ptr<i32>)
    attributes {tile.plan = #tile.plan<strip_above = 4096, strip_to = 256>} {
  %i = tt.make_range {start = 0 : i32, end = 8192 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %xs, %i : !ptrs, !ints
  %q = tt.addptr %p, %i : !ptrs, !ints
  %v = tt.load %p : !ptrs
  tt.store %q, %v : !ptrs
  tt.return
}

// CHECK-LABEL: @fits
// CHECK-NOT: scf.for
tt.func @fits(%x: !tt.ptr<i32>) attributes {tile.plan = #tile.plan<strip_above = 4096, strip_to = 256>} {
  %i = tt.make_range {start = 0 : i32, end = 4096 : i32} : tensor<4096xi32>
  %xs = tt.splat %x : !tt.ptr<i32> -> tensor<4096x!tt.ptr<i32>>
  %p = tt.addptr %xs, %i : tensor<4096x!tt.ptr<i32>>, tensor<4096xi32>
  tt.store %p, %i : tensor<4096x!tt.ptr<i32>>
  tt.return
}

// CHECK-LABEL: @unplanned
// CHECK-NOT: scf.for
tt.func @unplanned(%x: !tt.ptr<i32>) {
  %i = tt.make_range {start = 0 : i32, end = 8192 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %xs, %i : !ptrs, !ints
  tt.store %p, %i : !ptrs
  tt.return
}
