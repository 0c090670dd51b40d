// RUN: kiln-opt %s -split-input-file -verify-diagnostics

gpu.module @m {
  gpu.func @f(%s: !llvm.ptr<3>, %policy: i64, %if: i1, %x: i32, %map: !llvm.ptr) {
    // expected-error @+1 {{needs 1 to 5 coordinates}}
    nvgpu.tma_load_tiled %s, %s, %map, %policy, %if
        {operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 0, 0>}
        : !llvm.ptr<3>, !llvm.ptr<3>, !llvm.ptr, i64, i1
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @f(%s: !llvm.ptr<3>, %policy: i64, %if: i1, %x: i32, %map: !llvm.ptr) {
    // expected-error @+1 {{needs 1 to 5 coordinates}}
    nvgpu.tma_load_tiled %s, %s, %map, %policy, %if, %x, %x, %x, %x, %x, %x
        {operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 6, 0>}
        : !llvm.ptr<3>, !llvm.ptr<3>, !llvm.ptr, i64, i1, i32, i32, i32, i32, i32, i32
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @f(%s: !llvm.ptr<3>, %policy: i64, %if: i1, %x: i32, %map: !llvm.ptr<3>) {
    // expected-error @+1 {{must be generic or global pointer}}
    nvgpu.tma_load_tiled %s, %s, %map, %policy, %if, %x
        {operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 1, 0>}
        : !llvm.ptr<3>, !llvm.ptr<3>, !llvm.ptr<3>, i64, i1, i32
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @f(%s: !llvm.ptr<3>, %policy: i64, %if: i1, %x: i32, %map: !llvm.ptr
      {simt.tensor_map = #simt.tensor_map<"0" of 4 sizes ["8"] strides [] box [4] swizzle 0>}) {
    // expected-error @+1 {{needs 1 coordinates}}
    nvgpu.tma_load_tiled %s, %s, %map, %policy, %if, %x, %x
        {operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 2, 0>}
        : !llvm.ptr<3>, !llvm.ptr<3>, !llvm.ptr, i64, i1, i32, i32
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @f(%s: !llvm.ptr<3>, %policy: i64, %if: i1, %x: i32, %map: !llvm.ptr) {
    %mask = arith.constant 3 : i16
    // expected-error @+1 {{multicasts in a kernel without a "known_cluster_size"}}
    nvgpu.tma_load_tiled %s, %s, %map, %policy, %if, %x, %mask
        {operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 1, 1>}
        : !llvm.ptr<3>, !llvm.ptr<3>, !llvm.ptr, i64, i1, i32, i16
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @f(%s: !llvm.ptr<3>, %policy: i64, %if: i1, %x: i32, %map: !llvm.ptr)
      attributes {known_cluster_size = array<i32: 2, 1, 1>} {
    %mask = arith.constant 5 : i16
    // expected-error @+1 {{multicasts to block 2, which is outside the cluster}}
    nvgpu.tma_load_tiled %s, %s, %map, %policy, %if, %x, %mask
        {operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 1, 1>}
        : !llvm.ptr<3>, !llvm.ptr<3>, !llvm.ptr, i64, i1, i32, i16
    gpu.return
  }
}
