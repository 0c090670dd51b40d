// RUN: kiln-opt %s --finish-gpu | FileCheck %s

!shared = !llvm.ptr<3>
!acc = vector<4xf32>
#operand = #simt.shared_matrix<f16, swizzle = 32, panelStride = 2048, groupStride = 256, transposed = false [0]>
#array = #simt.tensor_map<"arg(0)" of 4 sizes ["1024"] strides [] box [256] swizzle 0>

gpu.module @m attributes {simt.chip = "sm_90a"} {
  // CHECK-LABEL: @operands_outlive_the_start
  // CHECK-SAME: simt.shared_bytes = 8192
  gpu.func @operands_outlive_the_start(%x: i32) kernel {
    %a = simt.shared_alloc 4096
    %running = simt.mma_async [64, 8, 16] (%a as #operand, %a as #operand) : !shared -> !acc
    simt.commit_mma
    %scratch = simt.shared_alloc 4096
    simt.store %scratch, %x : !shared, i32
    %acc = simt.await_mma 0, %running : !acc
    gpu.return
  }

  // Other subgroups may pass the first barrier while their wgmmas still run.
  // CHECK-LABEL: @barrier_after_the_wait
  // CHECK-SAME: simt.shared_bytes = 4096
  gpu.func @barrier_after_the_wait(%x: i32, %zeros: !acc) kernel {
    %a = simt.shared_alloc 4096
    %running = scf.for %i = %x to %x step %x iter_args(%c = %zeros) -> !acc : i32 {
      %d = simt.mma_async [64, 8, 16] (%a as #operand, %a as #operand) plus %c : !shared -> !acc
      simt.commit_mma
      %next = simt.await_mma 1, %d : !acc
      scf.yield %next : !acc
    }
    gpu.barrier
    // CHECK: simt.await_mma 0
    // CHECK-NEXT: gpu.barrier
    // CHECK-NEXT: simt.shared_alloc 4096 at 0
    %acc = simt.await_mma 0, %running : !acc
    %scratch = simt.shared_alloc 4096
    simt.store %scratch, %x : !shared, i32
    gpu.return
  }

  // CHECK-LABEL: @box_outlives_the_start
  // CHECK-SAME: simt.shared_bytes = 8192
  gpu.func @box_outlives_the_start(%x: i32, %map: !llvm.ptr {simt.tensor_map = #array}) kernel {
    %box = simt.shared_alloc 4096
    simt.store_box %box to %map[%x]
    %scratch = simt.shared_alloc 4096
    simt.store %scratch, %x : !shared, i32
    simt.await_boxes 0
    gpu.return
  }
}
