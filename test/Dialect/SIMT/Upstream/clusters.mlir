// RUN: kiln-opt %s --set-target=chip=sm_90a --gpu-to-simt | FileCheck %s

// CHECK: %[[BLOCK:.*]] = gpu.block_id y
// CHECK: %[[ID:.*]] = arith.divui %[[BLOCK]], %c4
// CHECK: %[[BLOCK:.*]] = gpu.block_id y
// CHECK: %[[PLACE:.*]] = arith.remui %[[BLOCK]], %c4
// CHECK: %[[GRID:.*]] = gpu.grid_dim x
// CHECK: %[[COUNT:.*]] = arith.divui %[[GRID]], %c2
// CHECK: gpu.printf {{.*}}, %[[ID]], %[[PLACE]], %[[COUNT]], %c2
gpu.module @m {
  gpu.func @k() kernel attributes {known_cluster_size = array<i32: 2, 4, 1>} {
    %id = gpu.cluster_id y
    %place = gpu.cluster_block_id y
    %count = gpu.cluster_dim x
    %size = gpu.cluster_dim_blocks x
    gpu.printf "%lld %lld %lld %lld", %id, %place, %count, %size : index, index, index, index
    gpu.return
  }
}
