// RUN: kiln-opt %s --set-target="chip=sm_80 num-warps=1" --tile-defer-sums | FileCheck %s

#four_each = #tile.layout<registers [1, 2], lanes [4, 8, 16, 32, 64], subgroups []>
!terms = tensor<128xf32, #four_each>

// CHECK-LABEL: @plain
// CHECK: %[[PARTS:.*]] = scf.for {{.*}} -> (tensor<32xf32,
// CHECK: "tt.reduce"
// CHECK: (tensor<32x4x1xf32, {{.*}}) -> tensor<32x1xf32,
// CHECK: scf.yield
// CHECK: %[[TOTAL:.*]] = "tt.reduce"(%[[PARTS]])
// CHECK: tt.return %[[TOTAL]]
tt.func @plain(%x: !terms, %start: f32, %n: i32) -> f32 {
  %1 = arith.constant 1 : i32
  %total = scf.for %k = %1 to %n step %1 iter_args(%sum = %start) -> f32 : i32 {
    %part = "tt.reduce"(%x) <{axis = 0 : i32}> ({
    ^bb0(%a: f32, %b: f32):
      %c = arith.addf %a, %b : f32
      tt.reduce.return %c : f32
    }) : (!terms) -> f32
    %next = arith.addf %sum, %part : f32
    scf.yield %next : f32
  }
  tt.return %total : f32
}

// CHECK-LABEL: @seen_in_the_loop
// CHECK: scf.for {{.*}} -> (f32)
tt.func @seen_in_the_loop(%x: !terms, %start: f32, %n: i32, %out: !tt.ptr<f32>) -> f32 {
  %1 = arith.constant 1 : i32
  %total = scf.for %k = %1 to %n step %1 iter_args(%sum = %start) -> f32 : i32 {
    %part = "tt.reduce"(%x) <{axis = 0 : i32}> ({
    ^bb0(%a: f32, %b: f32):
      %c = arith.addf %a, %b : f32
      tt.reduce.return %c : f32
    }) : (!terms) -> f32
    tt.store %out, %sum : !tt.ptr<f32>
    %next = arith.addf %sum, %part : f32
    scf.yield %next : f32
  }
  tt.return %total : f32
}

// Parts that cancel could overflow under a factor of any size.
// CHECK-LABEL: @any_factor
// CHECK: scf.for {{.*}} -> (f32)
tt.func @any_factor(%x: !terms, %start: f32, %n: i32, %factor: f32) -> f32 {
  %1 = arith.constant 1 : i32
  %total = scf.for %k = %1 to %n step %1 iter_args(%sum = %start) -> f32 : i32 {
    %part = "tt.reduce"(%x) <{axis = 0 : i32}> ({
    ^bb0(%a: f32, %b: f32):
      %c = arith.addf %a, %b : f32
      tt.reduce.return %c : f32
    }) : (!terms) -> f32
    %kept = arith.mulf %sum, %factor : f32
    %next = arith.addf %kept, %part : f32
    scf.yield %next : f32
  }
  tt.return %total : f32
}
