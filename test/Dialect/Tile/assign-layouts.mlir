// RUN: kiln-opt %s --set-target="chip=sm_80 num-warps=2" --tile-assign-layouts --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=convert_layout

!ints = tensor<512xi32>
!ptrs = tensor<512x!tt.ptr<i32>>

// A thread takes 16 bytes, and the lanes of a subgroup take the next ones.
// CHECK-LABEL: @coalesced
// CHECK: tt.store {{.*}}<registers [1, 2, 256], lanes [4, 8, 16, 32, 64], subgroups [128]>
tt.func @coalesced(%x: !tt.ptr<i32> {tt.divisibility = 16 : i32}) {
  %i = tt.make_range {start = 0 : i32, end = 512 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %xs, %i : !ptrs, !ints
  tt.store %p, %i : !ptrs
  tt.return
}

// CHECK-LABEL: @misaligned
// CHECK: tt.store {{.*}}lanes [1, 2, 4, 8, 16]
tt.func @misaligned(%x: !tt.ptr<i32>) {
  %i = tt.make_range {start = 0 : i32, end = 512 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %xs, %i : !ptrs, !ints
  tt.store %p, %i : !ptrs
  tt.return
}

// The data changes its layout once. The addresses are computed in both.
// CHECK-LABEL: @transpose
// CHECK: tt.load
// CHECK: tile.convert_layout {{.*}}xf32
// CHECK: tt.store
tt.func @transpose(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f32> {tt.divisibility = 16 : i32}) {
  %flat = tt.make_range {start = 0 : i32, end = 4096 : i32} : tensor<4096xi32>
  %i = tt.reshape %flat : tensor<4096xi32> -> tensor<64x64xi32>
  %xs = tt.splat %x : !tt.ptr<f32> -> tensor<64x64x!tt.ptr<f32>>
  %from = tt.addptr %xs, %i : tensor<64x64x!tt.ptr<f32>>, tensor<64x64xi32>
  %rows = tt.load %from : tensor<64x64x!tt.ptr<f32>>
  %columns = tt.trans %rows {order = array<i32: 1, 0>} : tensor<64x64xf32> -> tensor<64x64xf32>
  %ys = tt.splat %y : !tt.ptr<f32> -> tensor<64x64x!tt.ptr<f32>>
  %to = tt.addptr %ys, %i : tensor<64x64x!tt.ptr<f32>>, tensor<64x64xi32>
  tt.store %to, %columns : tensor<64x64x!tt.ptr<f32>>
  tt.return
}

// CHECK-LABEL: @carried
// CHECK: scf.for {{.*}} -> (tensor<512xi32, #tile.layout<registers [1, 2, 256]
tt.func @carried(%x: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %n: i32) {
  %i = tt.make_range {start = 0 : i32, end = 512 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %xs, %i : !ptrs, !ints
  %total = scf.for %k = %n to %n step %n iter_args(%sum = %i) -> !ints : i32 {
    %loaded = tt.load %p : !ptrs
    %next = arith.addi %sum, %loaded : !ints
    scf.yield %next : !ints
  }
  tt.store %p, %total : !ptrs
  tt.return
}
