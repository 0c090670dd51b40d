// RUN: kiln-opt %s --simt-expand-reductions | FileCheck %s --implicit-check-not=gpu.shuffle \
// RUN:   --implicit-check-not=gpu.barrier --implicit-check-not=_reduce

gpu.module @lanes32 attributes {simt.chip = "sm_90a"} {
  // CHECK-LABEL: @one_subgroup_needs_no_barrier
  // CHECK-COUNT-5: gpu.shuffle xor
  gpu.func @one_subgroup_needs_no_barrier(%x: f32) -> f32 attributes {known_block_size = array<i32: 32, 1, 1>} {
    %0 = gpu.all_reduce add %x {} : (f32) -> f32
    gpu.return %0 : f32
  }

  // CHECK-LABEL: @four_subgroups_finish_in_one_load
  // CHECK-COUNT-5: gpu.shuffle xor
  // CHECK: simt.shared_alloc 16
  // CHECK: gpu.barrier
  // CHECK: simt.load {{.*}} -> vector<4xf32>
  gpu.func @four_subgroups_finish_in_one_load(%x: f32) -> f32 attributes {known_block_size = array<i32: 8, 4, 4>} {
    %0 = gpu.all_reduce maximumf %x {} : (f32) -> f32
    gpu.return %0 : f32
  }

  // CHECK-LABEL: @short_subgroup_narrows_the_shuffles
  // CHECK: %[[WIDTH:.*]] = arith.minui
  // CHECK-COUNT-5: gpu.shuffle idx %{{.*}}, %{{.*}}, %[[WIDTH]]
  gpu.func @short_subgroup_narrows_the_shuffles(%x: i32) -> i32 attributes {known_block_size = array<i32: 100, 1, 1>} {
    %0 = gpu.subgroup_reduce add %x : (i32) -> i32
    gpu.return %0 : i32
  }

  // CHECK-LABEL: @integers_use_the_instruction
  // CHECK: %[[WIDE:.*]] = arith.extsi %arg0 : i8 to i32
  // CHECK: gpu.subgroup_reduce minsi %[[WIDE]] : (i32) -> i32
  gpu.func @integers_use_the_instruction(%x: i8) -> i8 attributes {known_block_size = array<i32: 64, 1, 1>} {
    %0 = gpu.subgroup_reduce minsi %x : (i8) -> i8
    gpu.return %0 : i8
  }

  // CHECK-LABEL: @halves_share_a_shuffle
  // CHECK: gpu.shuffle xor %{{.*}}, %c8_i32{{.*}} : i32
  // CHECK: arith.minimumf {{.*}} : vector<2xf16>
  gpu.func @halves_share_a_shuffle(%x: vector<2xf16>) -> vector<2xf16> attributes {known_block_size = array<i32: 32, 1, 1>} {
    %0 = gpu.subgroup_reduce minimumf %x cluster(size = 2, stride = 8) : (vector<2xf16>) -> vector<2xf16>
    gpu.return %0 : vector<2xf16>
  }
}

gpu.module @lanes64 attributes {simt.chip = "gfx942"} {
  // CHECK-LABEL: @the_chip_gives_the_width
  // CHECK-COUNT-6: gpu.shuffle xor
  gpu.func @the_chip_gives_the_width(%x: i32) -> i32 attributes {known_block_size = array<i32: 64, 1, 1>} {
    %0 = gpu.subgroup_reduce add %x : (i32) -> i32
    gpu.return %0 : i32
  }
}
