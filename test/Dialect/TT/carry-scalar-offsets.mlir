// RUN: kiln-opt %s --tt-carry-scalar-offsets --canonicalize | FileCheck %s

!ptrs = tensor<8x!tt.ptr<f32>>

// The steps may sum to more than an i32 holds.
// CHECK-LABEL: @pointers
// CHECK: scf.for {{.*}} iter_args(%[[OFFSET:.*]] = %c0_i64) -> (i64)
// CHECK: %[[SPLAT:.*]] = tt.splat %[[OFFSET]]
// CHECK: %[[P:.*]] = tt.addptr %arg0, %[[SPLAT]]
// CHECK: tt.store %[[P]]
// CHECK: %[[STEP:.*]] = arith.extsi %arg1
// CHECK: arith.addi %[[OFFSET]], %[[STEP]] : i64
tt.func @pointers(%first: !ptrs, %k: i32, %n: i32, %t: tensor<8xf32>) {
  %step = tt.splat %k : i32 -> tensor<8xi32>
  scf.for %i = %k to %n step %k iter_args(%p = %first) -> !ptrs : i32 {
    tt.store %p, %t : !ptrs
    %next = tt.addptr %p, %step : !ptrs, tensor<8xi32>
    scf.yield %next : !ptrs
  }
  tt.return
}

// CHECK-LABEL: @nested_integers
// CHECK: %[[OFFSET:.*]] = scf.for {{.*}} -> (i8)
// CHECK: scf.for {{.*}} -> (i8)
// CHECK: %[[SPLAT:.*]] = tt.splat %[[OFFSET]]
// CHECK: arith.addi %arg0, %[[SPLAT]] : tensor<8xi8>
tt.func @nested_integers(%first: tensor<8xi8>, %k: i32, %n: i32) -> tensor<8xi8> {
  %step = arith.constant dense<100> : tensor<8xi8>
  %last = scf.for %i = %k to %n step %k iter_args(%a = %first) -> tensor<8xi8> : i32 {
    %inner = scf.for %j = %k to %n step %k iter_args(%b = %a) -> tensor<8xi8> : i32 {
      %next = arith.subi %b, %step : tensor<8xi8>
      scf.yield %next : tensor<8xi8>
    }
    scf.yield %inner : tensor<8xi8>
  }
  tt.return %last : tensor<8xi8>
}

// CHECK-LABEL: @not_uniform
// CHECK: scf.for {{.*}} -> (tensor<8xi32>, tensor<8xi32>)
tt.func @not_uniform(%t: tensor<8xi32>, %k: i32, %n: i32) -> (tensor<8xi32>, tensor<8xi32>) {
  %step = tt.splat %k : i32 -> tensor<8xi32>
  %last:2 = scf.for %i = %k to %n step %k iter_args(%a = %t, %b = %t) -> (tensor<8xi32>, tensor<8xi32>) : i32 {
    %sum = arith.addi %a, %t : tensor<8xi32>
    %negated = arith.subi %step, %b : tensor<8xi32>
    scf.yield %sum, %negated : tensor<8xi32>, tensor<8xi32>
  }
  tt.return %last#0, %last#1 : tensor<8xi32>, tensor<8xi32>
}
