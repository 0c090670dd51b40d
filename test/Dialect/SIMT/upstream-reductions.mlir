// RUN: kiln-opt %s -test-gpu-rewrite -test-gpu-subgroup-reduce-lowering=expand-to-shuffles | FileCheck %s
// RUN: kiln-opt %s -test-gpu-subgroup-reduce-lowering | FileCheck %s --check-prefix=WORDS

gpu.module @m {
  // CHECK-LABEL: @block
  // CHECK-SAME: workgroup(%{{.*}} : memref<32xf32, #gpu.address_space<workgroup>>)
  // CHECK: gpu.shuffle xor
  // CHECK-COUNT-2: gpu.barrier
  gpu.func @block(%x: f32, %out: memref<f32>) kernel {
    %0 = gpu.all_reduce add %x uniform {} : (f32) -> f32
    memref.store %0, %out[] : memref<f32>
    gpu.return
  }

  // CHECK-LABEL: @subgroup
  // CHECK-COUNT-10: gpu.shuffle xor {{.*}} : i32
  // WORDS-COUNT-2: gpu.subgroup_reduce add {{.*}} -> vector<2xf16>
  gpu.func @subgroup(%x: vector<4xf16>) -> vector<4xf16> {
    %0 = gpu.subgroup_reduce add %x : (vector<4xf16>) -> vector<4xf16>
    gpu.return %0 : vector<4xf16>
  }
}
