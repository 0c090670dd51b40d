// Ops that upstream's conversions or LLVM's code generators fail on, as they stand, compile for every vendor.

// RUN: kiln compile %s --target sm_80 --emit llvm -o - | FileCheck %s
// RUN: kiln compile %s --target sm_80 -o %t.ptx
// RUN: kiln compile %s --target gfx942 -o %t.amdgcn
// RUN: kiln compile %s --target pvc -o %t.spv
// RUN: kiln compile %s --target pvc -o %t.visaasm

gpu.module @m {
  // CHECK-LABEL: @deinterleave(
  // CHECK: store i64 4, ptr %0, align 8
  gpu.func @deinterleave(%p: memref<index>) kernel {
    %all = arith.constant dense<[1, 2, 4, 8]> : vector<4xindex>
    %even, %odd = vector.deinterleave %all : vector<4xindex> -> vector<2xindex>
    %x = vector.extract %even[1] : index from vector<2xindex>
    memref.store %x, %p[] : memref<index>
    gpu.return
  }

  // CHECK-LABEL: @carry(
  // CHECK: icmp u{{lt|gt}} i64
  gpu.func @carry(%p: memref<i8>, %x: index, %y: index) kernel {
    %sum, %carry = arith.addui_extended %x, %y : index, i1
    %byte = arith.extui %carry : i1 to i8
    memref.store %byte, %p[] : memref<i8>
    gpu.return
  }

  // CHECK-LABEL: @float_to_bit(
  // CHECK: fptoui {{.*}} to i32
  gpu.func @float_to_bit(%p: memref<i8>, %x: bf16) kernel {
    %bit = arith.fptoui %x : bf16 to i1
    %byte = arith.extui %bit : i1 to i8
    memref.store %byte, %p[] : memref<i8>
    gpu.return
  }

  // CHECK-LABEL: @float8_sum(
  // CHECK: fadd float
  gpu.func @float8_sum(%p: memref<f8E5M2>, %x: f8E5M2) kernel {
    %both = vector.broadcast %x : f8E5M2 to vector<2xf8E5M2>
    %sum = vector.reduction <add>, %both : vector<2xf8E5M2> into f8E5M2
    memref.store %sum, %p[] : memref<f8E5M2>
    gpu.return
  }

  // CHECK-LABEL: @numbered_stack(
  gpu.func @numbered_stack(%p: memref<f32>) private(%own: memref<f32, 5>) kernel {
    memref.copy %p, %own : memref<f32> to memref<f32, 5>
    memref.copy %own, %p : memref<f32, 5> to memref<f32>
    gpu.return
  }

  // CHECK-LABEL: @prefetch(
  // CHECK-NEXT: ret void
  gpu.func @prefetch(%p: memref<f32>) kernel {
    memref.prefetch %p[], read, locality<3>, data : memref<f32>
    gpu.return
  }
}
