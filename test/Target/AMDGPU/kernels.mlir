// RUN: kiln compile %s --target gfx942 -o %t.hsaco
// RUN: llvm-readelf --notes %t.hsaco | FileCheck %s -DLANES=64 -DCHIP=gfx942 --implicit-check-not=OpenCL
// RUN: llvm-nm --undefined-only %t.hsaco | count 0
// RUN: kiln compile %s --target gfx942 --emit hsaco -o - | cmp - %t.hsaco
// RUN: kiln compile %s --target gfx1201 -o %t.hsaco
// RUN: llvm-readelf --notes %t.hsaco | FileCheck %s -DLANES=32 -DCHIP=gfx1201
// RUN: kiln compile %s --target gfx942 --emit llvm -o - | FileCheck %s --check-prefix=LLVM

// LLVM-DAG: c"<input>:{{[0-9]+}}: assertion failed: under 5% off\00"
gpu.module @m {
  // A kernel that needs no hidden argument has none.
  // CHECK-NOT: hidden_
  // CHECK: .group_segment_fixed_size: 48
  // CHECK: .max_flat_workgroup_size: 128
  // CHECK-NEXT: .name: known_block
  // CHECK: .reqd_workgroup_size:
  // CHECK-NEXT: - 64
  // CHECK-NEXT: - 2
  // CHECK: .wavefront_size: [[LANES]]
  // LLVM: define amdgpu_kernel void @known_block({{.*}} #[[KNOWN:[0-9]+]]
  gpu.func @known_block(%p: memref<f32>, %i: index, %x: f32)
      workgroup(%shared: memref<12xf32, #gpu.address_space<workgroup>>) kernel
      attributes {known_block_size = array<i32: 64, 2, 1>, simt.min_blocks = 8} {
    %thread = gpu.thread_id y
    memref.store %x, %shared[%thread] : memref<12xf32, #gpu.address_space<workgroup>>
    gpu.barrier
    %0 = memref.load %shared[%i] : memref<12xf32, #gpu.address_space<workgroup>>
    memref.store %0, %p[] : memref<f32>
    gpu.return
  }

  // The runtime puts dynamic shared memory right after the static size, which
  // is therefore padded to its alignment.
  // CHECK: .group_segment_fixed_size: 128
  // CHECK: .name: both_kinds_of_shared
  gpu.func @both_kinds_of_shared(%i: index, %x: f32)
      workgroup(%fixed: memref<12xf32, #gpu.address_space<workgroup>>) kernel {
    %dynamic = simt.shared_alloc 4
    memref.store %x, %fixed[%i] : memref<12xf32, #gpu.address_space<workgroup>>
    gpu.barrier
    %0 = memref.load %fixed[%i] : memref<12xf32, #gpu.address_space<workgroup>>
    %1 = simt.atomic_rmw fadd relaxed block %dynamic, %0 : !llvm.ptr<3>, f32
    gpu.return
  }

  // The sizes are read from where the metadata has the runtime put them.
  // CHECK: .offset: [[#HIDDEN:8]]
  // CHECK-NEXT: .size: 4
  // CHECK-NEXT: hidden_block_count_x
  // CHECK: .offset: [[#HIDDEN + 8]]
  // CHECK-NEXT: .size: 4
  // CHECK-NEXT: hidden_block_count_z
  // CHECK: .offset: [[#HIDDEN + 14]]
  // CHECK-NEXT: .size: 2
  // CHECK-NEXT: hidden_group_size_y
  // CHECK-NOT: hidden_hostcall_buffer
  // CHECK: .max_flat_workgroup_size: 1024
  // CHECK-NEXT: .name: sizes
  // LLVM-LABEL: @sizes(
  // LLVM: getelementptr {{.*}} i64 8
  // LLVM-NEXT: load i32
  // LLVM: getelementptr {{.*}} i64 14
  // LLVM-NEXT: load i16
  gpu.func @sizes(%p: memref<index>) kernel {
    %0 = gpu.grid_dim z
    %1 = gpu.block_dim y
    %2 = arith.addi %0, %1 : index
    memref.store %2, %p[] : memref<index>
    gpu.return
  }

  // CHECK: hidden_hostcall_buffer
  // CHECK: .name: debugging
  // LLVM-LABEL: @debugging(
  // LLVM: call i64 @__ockl_fprintf_stdout_begin()
  // LLVM: call i64 @__ockl_fprintf_append_string_n({{.*}}, i64 18, i32 0)
  // LLVM: call i64 @__ockl_fprintf_append_args(i64 %{{[0-9]+}}, i32 7, {{.*}}, i32 0)
  // LLVM: call i64 @__ockl_fprintf_append_args(i64 %{{[0-9]+}}, i32 1, {{.*}}, i32 1)
  gpu.func @debugging(%i: i32, %x: f16) kernel {
    gpu.printf "%d%d%d%d%d%d%d%f\n", %i, %i, %i, %i, %i, %i, %i, %x : i32, i32, i32, i32, i32, i32, i32, f16
    gpu.return
  }

  // A host call would need PCIe atomics.
  // CHECK-NOT: hidden_hostcall_buffer
  // CHECK: .name: asserting
  // LLVM-LABEL: @asserting(
  // The whole wave traps, before any lane runs on.
  // LLVM: call i64 @llvm.amdgcn.ballot.i64(
  // LLVM: %[[PLACE:.*]] = load ptr addrspace(1), ptr addrspace(1) @__kiln_report
  // LLVM: store atomic ptr addrspace(1) @__kiln_assertions, ptr addrspace(1) %[[PLACE]] monotonic
  // LLVM-NEXT: fence seq_cst
  // LLVM: call void @llvm.trap()
  gpu.func @asserting(%ok: i1) kernel {
    simt.assert %ok, "under 5% off"
    gpu.return
  }
}
// CHECK: amdhsa.target: amdgcn-amd-amdhsa--[[CHIP]]
// LLVM: attributes #[[KNOWN]] = {{.*}} "amdgpu-waves-per-eu"="4
