// RUN: kiln-opt %s --tile-widen-accumulators | FileCheck %s

!half = tensor<16x16xf16>

// CHECK-LABEL: @unseen
// CHECK: %[[START:.*]] = arith.extf
// CHECK: %[[SUM:.*]] = scf.for {{.*}} = %[[START]]) -> (tensor<16x16xf32>)
// CHECK: arith.truncf %[[SUM]]
tt.func @unseen(%a: !half, %n: i32, %step: i32) -> !half {
  %sum = scf.for %i = %step to %n step %step iter_args(%c = %a) -> !half : i32 {
    %d = tt.dot %a, %a, %c : !half * !half -> !half
    scf.yield %d : !half
  }
  tt.return %sum : !half
}

// CHECK-LABEL: @also_an_operand
// CHECK-NOT: f32
tt.func @also_an_operand(%a: !half, %n: i32, %step: i32) -> !half {
  %sum = scf.for %i = %step to %n step %step iter_args(%c = %a) -> !half : i32 {
    %d = tt.dot %c, %a, %c : !half * !half -> !half
    scf.yield %d : !half
  }
  tt.return %sum : !half
}
