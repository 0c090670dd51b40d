// RUN: kiln-opt %s --set-target="chip=pvc num-warps=2" --tile-assign-layouts --cse --tile-use-block-loads \
// RUN:   | FileCheck %s --implicit-check-not=tile.alloc

!left = !tile.shared<tensor<8x64xf16>, [1, 2, 4, 8, 16, 32, 64, 128, 256]>
!right = !tile.shared<tensor<64x32xf16>, [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024]>

module attributes {simt.chip = "pvc"} {
// The guard asks for the pitch that surfaces need. Each step takes one line of the left operand.
// CHECK:      simt.guard = "{{.*}}arg(2) >= 256
// CHECK:      tile.prefetch_blocks 8 by 128,
// CHECK-NOT:  tile.prefetch_blocks
// CHECK:      %[[A:.*]] = tile.load_blocks %{{.*}} -> tensor<8x32xf16,
// CHECK-NEXT: %[[B:.*]] = tile.load_blocks packed %{{.*}} -> tensor<32x32xf16,
// CHECK-NEXT: %[[SUM:.*]] = tile.mma {{.*}} %[[A]], %[[B]],
// CHECK:      tile.mma {{.*}}, %[[SUM]] :
// The store overwrites what another subgroup may still be loading.
// CHECK:      scf.yield
// CHECK:      gpu.barrier
// CHECK-NEXT: tt.store
tt.func @k(%a: !tt.ptr<f16>, %b: !tt.ptr<f16>, %pitch: i32, %trips: i32) {
  %i = tt.make_range {start = 0 : i32, end = 8 : i32} : tensor<8xi32>
  %j = tt.make_range {start = 0 : i32, end = 32 : i32} : tensor<32xi32>
  %k = tt.make_range {start = 0 : i32, end = 64 : i32} : tensor<64xi32>

  %a_rows = tt.expand_dims %i {axis = 1 : i32} : tensor<8xi32> -> tensor<8x1xi32>
  %a_pitch = tt.splat %pitch : i32 -> tensor<8x1xi32>
  %a_starts = arith.muli %a_rows, %a_pitch : tensor<8x1xi32>
  %a_down = tt.broadcast %a_starts : tensor<8x1xi32> -> tensor<8x64xi32>
  %a_columns = tt.expand_dims %k {axis = 0 : i32} : tensor<64xi32> -> tensor<1x64xi32>
  %a_across = tt.broadcast %a_columns : tensor<1x64xi32> -> tensor<8x64xi32>
  %a_offsets = arith.addi %a_down, %a_across : tensor<8x64xi32>
  %as = tt.splat %a : !tt.ptr<f16> -> tensor<8x64x!tt.ptr<f16>>
  %pa = tt.addptr %as, %a_offsets : tensor<8x64x!tt.ptr<f16>>, tensor<8x64xi32>

  %b_rows = tt.expand_dims %k {axis = 1 : i32} : tensor<64xi32> -> tensor<64x1xi32>
  %b_pitch = arith.constant dense<128> : tensor<64x1xi32>
  %b_starts = arith.muli %b_rows, %b_pitch : tensor<64x1xi32>
  %b_down = tt.broadcast %b_starts : tensor<64x1xi32> -> tensor<64x32xi32>
  %b_columns = tt.expand_dims %j {axis = 0 : i32} : tensor<32xi32> -> tensor<1x32xi32>
  %b_across = tt.broadcast %b_columns : tensor<1x32xi32> -> tensor<64x32xi32>
  %b_offsets = arith.addi %b_down, %b_across : tensor<64x32xi32>
  %bs = tt.splat %b : !tt.ptr<f16> -> tensor<64x32x!tt.ptr<f16>>
  %pb = tt.addptr %bs, %b_offsets : tensor<64x32x!tt.ptr<f16>>, tensor<64x32xi32>

  %zero = arith.constant dense<0.0> : tensor<8x32xf32>
  %first = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %sum = scf.for %trip = %first to %trips step %one iter_args(%so_far = %zero) -> tensor<8x32xf32> : i32 {
    %left = tile.alloc 1 : !left
    %right = tile.alloc 1 : !right
    tile.async_load %pa to %left {tile.plan = #tile.op_plan<transfer = blocks, stages = 3>} : tensor<8x64x!tt.ptr<f16>>, !left
    tile.async_load %pb to %right {tile.plan = #tile.op_plan<transfer = blocks>} : tensor<64x32x!tt.ptr<f16>>, !right
    %next = tile.mma [8, 16, 16] subgroups [16] %left, %right, %so_far : !left, !right, tensor<8x32xf32>
    scf.yield %next : tensor<8x32xf32>
  }
  %narrow = arith.truncf %sum : tensor<8x32xf32> to tensor<8x32xf16>
  %out = tt.splat %a : !tt.ptr<f16> -> tensor<8x32x!tt.ptr<f16>>
  tt.store %out, %narrow : tensor<8x32x!tt.ptr<f16>>
  tt.return
}
}
