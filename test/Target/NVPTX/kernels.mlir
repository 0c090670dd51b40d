// RUN: kiln compile %s --target sm_90a --emit ptx -o - 2>&1 | FileCheck %s --implicit-check-not=warning
// RUN: kiln compile %s --target sm_90a --emit llvm -o - | FileCheck %s --check-prefix=LLVM
// RUN: kiln compile %s --target sm_90a --emit cubin -o %t.first
// RUN: kiln compile %s --target sm_90a --emit cubin -o %t.second
// RUN: cmp %t.first %t.second

// CHECK: .version 8.0
// CHECK: .target sm_90a
// LLVM-DAG: c"too small\00"
// LLVM-DAG: c"<input>\00"
gpu.module @m {
  // CHECK-LABEL: .entry whole_subgroups(
  // CHECK: .reqntid 64, 2, 1
  // CHECK: .minnctapersm 4
  // CHECK: redux.sync.max.u32
  // CHECK: bar.sync 0;
  // CHECK: ld.shared.v4.b32
  // LLVM: call range(i32 0, 64) i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  gpu.func @whole_subgroups(%p: memref<i32> {tt.divisibility = 16 : i32}, %x: i32) kernel
      attributes {known_block_size = array<i32: 64, 2, 1>, simt.min_blocks = 4} {
    %0 = gpu.all_reduce maxui %x {} : (i32) -> i32
    memref.store %0, %p[] : memref<i32>
    gpu.return
  }

  // CHECK-LABEL: .entry member_mask(
  // CHECK: .maxntid 1024
  // CHECK: shfl.sync.bfly.b32 %r{{[0-9]+}}, %r{{[0-9]+}}, 1, 3, 15;
  gpu.func @member_mask(%p: memref<f32>, %x: f32) kernel {
    %one = arith.constant 1 : i32
    %four = arith.constant 4 : i32
    %0, %valid = gpu.shuffle xor %x, %one, %four : f32
    memref.store %0, %p[] : memref<f32>
    gpu.return
  }

  // LLVM-LABEL: @debugging(
  // LLVM: call i32 @vprintf(
  // LLVM: call void @__assertfail({{.*}}, i32 [[#@LINE + 3]],
  gpu.func @debugging(%x: f16, %ok: i1) kernel {
    gpu.printf "%f\n", %x : f16
    simt.assert %ok, "too small"
    gpu.return
  }
}
