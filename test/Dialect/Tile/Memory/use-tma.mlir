// DEFINE: %{opt} = kiln-opt --set-target="chip=sm_90a num-warps=4" --tile-assign-layouts --cse --tile-use-tma
// RUN: %{opt} %s | FileCheck %s --implicit-check-not=tile.pipeline --implicit-check-not=tile.async_load

// CHECK: tt.func @k({{.*}}%[[IN:arg2]]: !llvm.ptr {simt.tensor_map{{.*}}%[[OUT:arg3]]: !llvm.ptr {simt.tensor_map

// The first two tiles are live together. The third can follow the first through its pipeline.
// CHECK: %[[FIRST:.*]] = tile.pipeline 3 of 8192
// CHECK: %[[SECOND:.*]] = tile.pipeline 2 of 8192
// CHECK: tile.tma_load %[[IN]]{{.*}} extent [64, 64] to %[[FIRST]]
// CHECK: tile.tma_load %[[IN]]{{.*}} to %[[SECOND]]
// CHECK: tile.async_load {{.*}} to %[[COPIED:[0-9]+]] {{.*}}transfer = async
// CHECK: %[[A:.*]] = tile.consumer_wait %[[FIRST]]
// CHECK: tile.mma {{.*}} %[[A]], %[[COPIED]],
// CHECK: tile.consumer_release %[[FIRST]]

// All lanes have read a tile before one releases it.
// CHECK: %[[B:.*]] = tile.consumer_wait %[[SECOND]]
// CHECK-NEXT: tile.read %[[B]]
// CHECK-NEXT: simt.subgroup_barrier
// CHECK-NEXT: tile.consumer_release %[[SECOND]]

// CHECK: tile.tma_load %[[IN]]{{.*}} to %[[FIRST]]
// CHECK-NOT: tt.store
// CHECK: tile.tma_store {{.*}} to %[[OUT]]
// CHECK-NEXT: simt.await_boxes 0
// CHECK-NEXT: tt.return

// Each of so many blocks loads a part of the second tile's rows for all.
// DEFINE: %{multicast} = sed -e 's/stages = 2/&, multicast/' -e '/tt.func @k/s/{$/attributes {tile.plan = #tile.plan<multicast = BLOCKS>} {/' %s
// RUN: %{multicast} | sed s/BLOCKS/4/ | %{opt} | FileCheck %s --check-prefix=MULTICAST
// MULTICAST: box [64, 16]
// MULTICAST: tile.pipeline 3 of 8192{{$}}
// MULTICAST: tile.pipeline 2 of 8192 across 4
// RUN: %{multicast} | sed s/BLOCKS/16/ | not %{opt} 2>&1 | grep 'too few rows to multicast'

// RUN: sed 's/%%xs, %%offsets/%%xs, %%scattered/' %s | not %{opt} 2>&1 | FileCheck %s --check-prefix=BOX
// BOX: error: TMA cannot make this load: its addresses and mask are not a box of a strided array

// RUN: sed 's|// Before|tt.store %%x, %%zero : !tt.ptr<f16>|' %s | not %{opt} 2>&1 | FileCheck %s --check-prefix=ORDER
// ORDER: error: TMA cannot make this load: it must follow a write

// RUN: sed 's/%%ys, %%offsets/%%ys, %%scattered/' %s | not %{opt} 2>&1 | FileCheck %s --check-prefix=STORE
// STORE: error: TMA cannot make this store

!ints = tensor<64x64xi32>
!halves = tensor<64x64xf16>
!floats = tensor<64x64xf32>
!in = tensor<64x64x!tt.ptr<f16>>
!out = tensor<64x64x!tt.ptr<f32>>
!shared = !tile.shared<!halves, [1, 2, 4, 8, 16, 32, 72, 144, 288, 512, 1024, 2048]>

module attributes {simt.chip = "sm_90a"} {
  tt.func @k(%x: !tt.ptr<f16> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f32> {tt.divisibility = 16 : i32}) {
    %zero = arith.constant 0.0 : f16
    %zeros = arith.constant dense<0.0> : !floats
    %stride = arith.constant dense<64> : !ints
    %range = tt.make_range {start = 0 : i32, end = 64 : i32} : tensor<64xi32>
    %down = tt.expand_dims %range {axis = 1 : i32} : tensor<64xi32> -> tensor<64x1xi32>
    %across = tt.expand_dims %range {axis = 0 : i32} : tensor<64xi32> -> tensor<1x64xi32>
    %rows = tt.broadcast %down : tensor<64x1xi32> -> !ints
    %columns = tt.broadcast %across : tensor<1x64xi32> -> !ints
    %starts = arith.muli %rows, %stride : !ints
    %offsets = arith.addi %starts, %columns : !ints
    %scattered = arith.muli %offsets, %offsets : !ints
    %xs = tt.splat %x : !tt.ptr<f16> -> !in
    %ys = tt.splat %y : !tt.ptr<f32> -> !out
    %p = tt.addptr %xs, %offsets : !in, !ints
    %q = tt.addptr %ys, %offsets : !out, !ints
    %a = tile.alloc 1 : !shared
    %b = tile.alloc 1 : !shared
    %c = tile.alloc 1 : !shared
    %d = tile.alloc 1 : !shared
    // Before
    tile.async_load %p to %a {tile.plan = #tile.op_plan<transfer = tma, stages = 3>} : !in, !shared
    tile.async_load %p to %b {tile.plan = #tile.op_plan<transfer = tma, stages = 2>} : !in, !shared
    tile.async_load %p to %c {tile.plan = #tile.op_plan<transfer = async>} : !in, !shared
    %product = tile.mma [64, 64, 16] subgroups [1024, 2048] %a, %c, %zeros : !shared, !shared, !floats
    %bias = tile.read %b : !shared -> !halves
    %wide = arith.extf %bias : !halves to !floats
    %sum = arith.addf %product, %wide : !floats
    tile.async_load %p to %d {tile.plan = #tile.op_plan<transfer = tma>} : !in, !shared
    %result = tile.mma [64, 64, 16] subgroups [1024, 2048] %d, %d, %sum : !shared, !shared, !floats
    tt.store %q, %result {tile.plan = #tile.op_plan<transfer = tma>} : !out
    tt.return
  }
}
