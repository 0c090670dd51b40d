// RUN: kiln-opt %s --tile-expand-all-gathers | FileCheck %s

// One barrier serves both parts, and a block reads row r of a stack from block r.
// CHECK-LABEL: @pair
// CHECK:      tt.store %{{.*}}, %arg0 : tensor<8x!tt.ptr<f32, 3>>
// CHECK-NEXT: tt.store %{{.*}}, %arg1 : !tt.ptr<i32, 3>
// CHECK-NEXT: simt.cluster_barrier
// CHECK:      %[[SUMS:.*]] = tile.map_shared {{.*}} -> tensor<4x8x!tt.ptr<f32, 7>>
// CHECK-NEXT: tt.load %[[SUMS]]
// CHECK:      tt.make_range {end = 4 : i32, start = 0 : i32}
// CHECK:      %[[COUNTS:.*]] = tile.map_shared {{.*}} -> tensor<4x!tt.ptr<i32, 7>>
// CHECK-NEXT: tt.load %[[COUNTS]]
// CHECK-NEXT: simt.cluster_barrier
// CHECK-NEXT: tt.return
tt.func @pair(%sum: tensor<8xf32>, %count: i32) {
  %first = tile.shared_alloc 8 : !tt.ptr<f32, 3>
  %second = tile.shared_alloc 1 : !tt.ptr<i32, 3>
  %sums, %counts = tile.all_gather %sum, %count through %first, %second
      : (tensor<8xf32>, i32, !tt.ptr<f32, 3>, !tt.ptr<i32, 3>) -> (tensor<4x8xf32>, tensor<4xi32>)
  tile.cluster_fence
  tt.return
}
