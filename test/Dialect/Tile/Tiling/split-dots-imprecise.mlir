// RUN: kiln-opt %s --set-target="chip=sm_90a num-warps=4" --tile-split-dots --tile-use-tensor-cores | FileCheck %s

!left = tensor<64x128xf8E4M3FN>
!right = tensor<128x64xf8E4M3FN>
!sums = tensor<64x64xf32>

// Only one dot's products may be summed imprecisely, so the accumulator must not pass through a wgmma.
// CHECK-LABEL: @imprecise
// CHECK-NOT: tile.mma [64, {{.*}}, %arg2 :
// CHECK: arith.addf {{.*}}%arg2
tt.func @imprecise(%a: !left, %b: !right, %c: !sums) -> !sums {
  %d = tt.dot %a, %b, %c {maxNumImpreciseAcc = 128 : i32, tile.plan = #tile.op_plan<k_steps = 2>}
      : !left * !right -> !sums
  tt.return %d : !sums
}
