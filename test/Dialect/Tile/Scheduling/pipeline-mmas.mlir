// DEFINE: %{opt} = kiln-opt --set-target="chip=sm_90a num-warps=8" --tile-assign-layouts --tile-pipeline-loops
// RUN: %{opt} %s | FileCheck %s
// RUN: sed 's/<overlap>/<>/' %s | %{opt} | FileCheck %s --check-prefix=SERIAL

!floats = tensor<128x64xf32>
!halves = tensor<128x64xf16>
!out = tensor<128x64x!tt.ptr<f32>>
!in = tensor<64x64x!tt.ptr<f16>>
!left = !tile.shared<!halves, [1, 2, 4, 8, 16, 32, 72, 144, 288, 512, 1024, 2048, 4096]>
!right = !tile.shared<tensor<64x64xf16>, [1, 2, 4, 8, 16, 32, 72, 144, 288, 512, 1024, 2048]>

module attributes {simt.chip = "sm_90a"} {
  // A stage is filled again only when every warp's MMA has left it.
  // CHECK-LABEL: @async_copies
  // CHECK: scf.for
  // CHECK: tile.mma in_flight
  // CHECK-NEXT: tile.wait_mma 1
  // CHECK-NEXT: gpu.barrier
  // CHECK: tile.async_load
  // CHECK: tile.wait_mma 0
  // CHECK-NEXT: gpu.barrier
  tt.func @async_copies(%x: !tt.ptr<f16>, %y: !tt.ptr<f32>, %a: !left, %from: i32, %to: i32, %step: i32) {
    %zeros = arith.constant dense<0.0> : !floats
    %p = tt.splat %x : !tt.ptr<f16> -> !in
    %total = scf.for %i = %from to %to step %step iter_args(%c = %zeros) -> !floats : i32 {
      %b = tile.alloc 1 : !right
      tile.async_load %p to %b {tile.plan = #tile.op_plan<stages = 3>} : !in, !right
      %d = tile.mma [64, 64, 16] subgroups [1024, 2048, 4096] %a, %b, %c : !left, !right, !floats
      scf.yield %d : !floats
    }
    %q = tt.splat %y : !tt.ptr<f32> -> !out
    tt.store %q, %total : !out
    tt.return
  }

  // An operand is released an iteration late, and a tile that is read into registers at once.
  // CHECK-LABEL: @tma
  // CHECK: %[[OPERANDS:.*]] = tile.pipeline 3
  // CHECK: %[[OTHERS:.*]] = tile.pipeline 2
  // CHECK: scf.for %[[I:.*]] = %[[FROM:arg[0-9]]] to
  // CHECK: tile.read
  // CHECK-NEXT: tile.consumer_release %[[OTHERS]]
  // CHECK: tile.mma in_flight
  // CHECK-NEXT: tile.wait_mma 1
  // CHECK-NEXT: %[[LATER:.*]] = arith.cmpi ne, %[[I]], %[[FROM]]
  // CHECK-NEXT: scf.if %[[LATER]]
  // CHECK-NEXT: tile.consumer_release %[[OPERANDS]]
  // The scalars that follow the loop are computed while its last MMA runs.
  // CHECK: %[[RAN:.*]] = arith.cmpi slt, %[[FROM]]
  // CHECK-NEXT: arith.divsi
  // CHECK-NEXT: tile.wait_mma 0
  // CHECK-NEXT: scf.if %[[RAN]]
  // CHECK-NEXT: tile.consumer_release %[[OPERANDS]]
  tt.func @tma(%y: !tt.ptr<f32>, %a: !left, %from: i32, %to: i32, %step: i32) {
    %operands = tile.pipeline 3 of 8192
    %others = tile.pipeline 2 of 16384
    %consumer, %producer = tile.specialize_warps
    %zeros = arith.constant dense<0.0> : !floats
    %q = tt.splat %y : !tt.ptr<f32> -> !out
    %total = scf.for %i = %from to %to step %step iter_args(%c = %zeros) -> !floats : i32 {
      %staged = tile.consumer_wait %others : !left
      %v = tile.read %staged : !left -> !halves
      tile.consumer_release %others
      %wide = arith.extf %v : !halves to !floats
      tt.store %q, %wide : !out
      %b = tile.consumer_wait %operands : !right
      %d = tile.mma [64, 64, 16] subgroups [1024, 2048, 4096] %a, %b, %c : !left, !right, !floats
      tile.consumer_release %operands
      scf.yield %d : !floats
    }
    %place = arith.divsi %to, %step : i32
    %start = tt.addptr %y, %place : !tt.ptr<f32>, i32
    %last = tt.splat %start : !tt.ptr<f32> -> !out
    tt.store %last, %total : !out
    tt.return
  }

  // The second MMA runs beside the next iteration's exponentials, and the two warpgroups take turns.
  // CHECK-LABEL: @chained
  // CHECK: tile.ping_pong 4
  // CHECK: scf.for
  // CHECK: tile.ping_pong_wait
  // CHECK-NEXT: %[[FIRST:.*]] = tile.mma in_flight
  // CHECK-NEXT: tile.consumer_wait
  // CHECK-NEXT: %[[SECOND:.*]] = tile.mma in_flight
  // CHECK-NEXT: tile.ping_pong_arrive
  // CHECK-NEXT: tile.wait_mma 1, %[[FIRST]]
  // CHECK-NEXT: math.exp2
  // CHECK: tile.wait_mma 0, %[[SECOND]]
  // CHECK-NEXT: tile.consumer_release
  // CHECK: scf.yield
  // CHECK: tile.consumer_wait
  // CHECK-NEXT: tile.mma [
  // CHECK-NEXT: tile.consumer_release

  // SERIAL-LABEL: @chained
  // SERIAL-NOT: {{in_flight|ping_pong}}
  tt.func @chained(%y: !tt.ptr<f32>, %a: !left, %k: !right, %from: i32, %to: i32, %step: i32) {
    %values = tile.pipeline 2 of 8192
    %consumer, %producer = tile.specialize_warps
    %zeros = arith.constant dense<0.0> : !floats
    %total = scf.for %i = %from to %to step %step iter_args(%c = %zeros) -> !floats : i32 {
      %s = tile.mma [64, 64, 16] subgroups [1024, 2048, 4096] %a, %k, %zeros : !left, !right, !floats
      %e = math.exp2 %s : !floats
      %p = arith.truncf %e : !floats to !halves
      %v = tile.consumer_wait %values : !right
      %d = tile.mma [64, 64, 16] subgroups [1024, 2048, 4096] %p, %v, %c : !halves, !right, !floats
      tile.consumer_release %values
      scf.yield %d : !floats
    } {tile.plan = #tile.op_plan<overlap>}
    %q = tt.splat %y : !tt.ptr<f32> -> !out
    tt.store %q, %total : !out
    tt.return
  }
}
