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

// Both loads are under way before a thread waits for the first.
// CHECK-LABEL: @loads_first
// CHECK: tt.load
// CHECK: tt.load
// CHECK: tile.convert_layout
// CHECK: tt.store
// CHECK: tt.store
tt.func @loads_first(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f32>) {
  %flat = tt.make_range {start = 0 : i32, end = 4096 : i32} : tensor<4096xi32>
  %i = tt.reshape %flat : tensor<4096xi32> -> tensor<64x64xi32>
  %j = tt.trans %i {order = array<i32: 1, 0>} : tensor<64x64xi32> -> tensor<64x64xi32>
  %xs = tt.splat %x : !tt.ptr<f32> -> tensor<64x64x!tt.ptr<f32>>
  %rows = tt.addptr %xs, %i : tensor<64x64x!tt.ptr<f32>>, tensor<64x64xi32>
  %columns = tt.addptr %xs, %j : tensor<64x64x!tt.ptr<f32>>, tensor<64x64xi32>
  %tile = tt.load %rows : tensor<64x64x!tt.ptr<f32>>
  %scalar = tt.load %y : !tt.ptr<f32>
  tt.store %columns, %tile : tensor<64x64x!tt.ptr<f32>>
  tt.store %x, %scalar : !tt.ptr<f32>
  tt.return
}

// Bytes alone would be stored in another layout than words, but the chain is
// too long to compute in both.
// CHECK-LABEL: @long_chain
// CHECK-COUNT-17: tt.mulhiui
// CHECK-NOT: tt.mulhiui
!bytes = tensor<1024x!tt.ptr<i8>>
!words = tensor<1024x!tt.ptr<i32>>
!t = tensor<1024xi32>
tt.func @long_chain(%x: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<i8> {tt.divisibility = 16 : i32}) {
  %0 = tt.make_range {start = 0 : i32, end = 1024 : i32} : !t
  %1 = tt.mulhiui %0, %0 : !t
  %2 = tt.mulhiui %1, %0 : !t
  %3 = tt.mulhiui %2, %0 : !t
  %4 = tt.mulhiui %3, %0 : !t
  %5 = tt.mulhiui %4, %0 : !t
  %6 = tt.mulhiui %5, %0 : !t
  %7 = tt.mulhiui %6, %0 : !t
  %8 = tt.mulhiui %7, %0 : !t
  %9 = tt.mulhiui %8, %0 : !t
  %10 = tt.mulhiui %9, %0 : !t
  %11 = tt.mulhiui %10, %0 : !t
  %12 = tt.mulhiui %11, %0 : !t
  %13 = tt.mulhiui %12, %0 : !t
  %14 = tt.mulhiui %13, %0 : !t
  %15 = tt.mulhiui %14, %0 : !t
  %16 = tt.mulhiui %15, %0 : !t
  %17 = tt.mulhiui %16, %0 : !t
  %xs = tt.splat %x : !tt.ptr<i32> -> !words
  %p = tt.addptr %xs, %0 : !words, !t
  tt.store %p, %17 : !words
  %ys = tt.splat %y : !tt.ptr<i8> -> !bytes
  %q = tt.addptr %ys, %0 : !bytes, !t
  %narrow = arith.trunci %17 : !t to tensor<1024xi8>
  tt.store %q, %narrow : !bytes
  tt.return
}

// One atomic on neighbouring addresses is worth narrower loads.
// CHECK-LABEL: @column_sums
// CHECK: tt.atomic_rmw {{.*}}<registers [], lanes [1, 2, 4, 8, 16]
tt.func @column_sums(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f32>) {
  %flat = tt.make_range {start = 0 : i32, end = 256 : i32} : tensor<256xi32>
  %rows = tt.reshape %flat : tensor<256xi32> -> tensor<8x32xi32>
  %i = tt.trans %rows {order = array<i32: 1, 0>} : tensor<8x32xi32> -> tensor<32x8xi32>
  %xs = tt.splat %x : !tt.ptr<f32> -> tensor<32x8x!tt.ptr<f32>>
  %from = tt.addptr %xs, %i : tensor<32x8x!tt.ptr<f32>>, tensor<32x8xi32>
  %columns = tt.load %from : tensor<32x8x!tt.ptr<f32>>
  %sums = "tt.reduce"(%columns) <{axis = 1 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    tt.reduce.return %sum : f32
  }) : (tensor<32x8xf32>) -> tensor<32xf32>
  %j = tt.make_range {start = 0 : i32, end = 32 : i32} : tensor<32xi32>
  %ys = tt.splat %y : !tt.ptr<f32> -> tensor<32x!tt.ptr<f32>>
  %to = tt.addptr %ys, %j : tensor<32x!tt.ptr<f32>>, tensor<32xi32>
  %old = tt.atomic_rmw fadd, relaxed, gpu, %to, %sums : (tensor<32x!tt.ptr<f32>>, tensor<32xf32>) -> tensor<32xf32>
  tt.return
}
