// RUN: kiln-opt %s --set-target="chip=sm_90a num-warps=4" --tile-assign-layouts --tile-detach-mmas | FileCheck %s

!floats = tensor<64x64xf32>
!out = tensor<64x64x!tt.ptr<f32>>
!shared = !tile.shared<tensor<64x64xf16>, [1, 2, 4, 8, 16, 32, 72, 144, 288, 512, 1024, 2048]>

module attributes {simt.chip = "sm_90a"} {
  // CHECK-LABEL: @independent
  // CHECK: %[[S:.*]] = tile.mma in_flight
  // CHECK-NEXT: %[[T:.*]] = tile.mma in_flight
  // CHECK-NEXT: tile.wait_mma 1, %[[S]]
  // CHECK-NEXT: math.exp2
  // CHECK-NEXT: tile.wait_mma 0, %[[T]]
  tt.func @independent(%y: !tt.ptr<f32>, %a: !shared, %b: !shared) {
    %zeros = arith.constant dense<0.0> : !floats
    %s = tile.mma [64, 64, 16] subgroups [1024, 2048] %a, %b, %zeros : !shared, !shared, !floats
    %p = math.exp2 %s : !floats
    %t = tile.mma [64, 64, 16] subgroups [1024, 2048] %b, %a, %zeros : !shared, !shared, !floats
    %r = arith.mulf %p, %t : !floats
    %q = tt.splat %y : !tt.ptr<f32> -> !out
    tt.store %q, %r : !out
    tt.return
  }

  // The threads may overwrite an operand after the barrier.
  // CHECK-LABEL: @barrier
  // CHECK: tile.wait_mma 0
  // CHECK-NEXT: gpu.barrier
  // CHECK-NEXT: tile.mma
  tt.func @barrier(%y: !tt.ptr<f32>, %a: !shared, %b: !shared) {
    %zeros = arith.constant dense<0.0> : !floats
    %s = tile.mma [64, 64, 16] subgroups [1024, 2048] %a, %b, %zeros : !shared, !shared, !floats
    gpu.barrier
    %t = tile.mma [64, 64, 16] subgroups [1024, 2048] %b, %a, %zeros : !shared, !shared, !floats
    %r = arith.mulf %s, %t : !floats
    %q = tt.splat %y : !tt.ptr<f32> -> !out
    tt.store %q, %r : !out
    tt.return
  }
}
