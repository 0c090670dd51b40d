// RUN: kiln compile %s --target sm_90a --emit llvm --no-line-info -o - | FileCheck %s --check-prefix=NVIDIA
// RUN: kiln compile %s --target gfx942 --emit llvm --no-line-info -o - | FileCheck %s --check-prefix=AMD
// RUN: kiln compile %s --target sm_52 --emit ptx -o - | grep vote.ballot

gpu.module @m {
  // Only a lane's own segment has to take part.
  // NVIDIA-LABEL: @rotate(
  // NVIDIA: %[[MEMBERS:.*]] = shl {{.*}}i32 255,
  // NVIDIA: @llvm.nvvm.shfl.sync.idx.i32(i32 %[[MEMBERS]],
  gpu.func @rotate(%p: memref<i32>) kernel {
    %x = memref.load %p[] : memref<i32>
    %y, %valid = gpu.rotate %x, 1, 8 : i32
    memref.store %y, %p[] : memref<i32>
    gpu.return
  }

  // NVIDIA-LABEL: @broadcast(
  // NVIDIA: %[[ACTIVE:.*]] = {{.*}}@llvm.nvvm.activemask()
  // NVIDIA: %[[FIRST:.*]] = {{.*}}@llvm.cttz.i32(i32 %[[ACTIVE]],
  // NVIDIA: @llvm.nvvm.shfl.sync.idx.i32(i32 %[[ACTIVE]], i32 %{{.*}}, i32 %[[FIRST]], i32 31)
  // AMD-LABEL: @broadcast(
  // AMD: @llvm.amdgcn.readfirstlane
  // AMD: @llvm.amdgcn.readlane
  gpu.func @broadcast(%p: memref<64xi32>, %lane: i32) kernel {
    %thread = gpu.thread_id x
    %x = memref.load %p[%thread] : memref<64xi32>
    %first = gpu.subgroup_broadcast %x, first_active_lane : i32
    %named = gpu.subgroup_broadcast %x, specific_lane %lane : i32
    %sum = arith.addi %first, %named : i32
    memref.store %sum, %p[%thread] : memref<64xi32>
    gpu.return
  }
}
