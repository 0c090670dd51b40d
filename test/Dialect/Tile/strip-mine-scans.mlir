// RUN: kiln-opt %s --tile-strip-mine | FileCheck %s

#plan = #tile.plan<warps = 1, strip_above = 4096, strip_to = 256>
!ints = tensor<8192xi32>
!ptrs = tensor<8192x!tt.ptr<i32>>

// CHECK-LABEL: @forward
// CHECK: scf.for {{.*}} iter_args(%[[CARRY:.*]] = %{{.*}}) -> (i32)
// CHECK:   %[[EARLIER:.*]] = tt.splat %[[CARRY]]
// CHECK:   %[[OWN:.*]] = "tt.scan"
// CHECK:   %[[WHOLE:.*]] = scf.if
// CHECK:   "tt.map_elementwise"(%[[EARLIER]], %[[OWN]])
// CHECK:   arith.constant dense<255>
// CHECK:   %[[LAST:.*]]:2 = "tt.reduce"(%{{.*}}, %[[WHOLE]])
// CHECK:   tt.store %{{.*}}, %[[WHOLE]]
// CHECK:   scf.yield %[[LAST]]#1
tt.func @forward(%y: !tt.ptr<i32>) attributes {tile.plan = #plan} {
  %i = tt.make_range {start = 0 : i32, end = 8192 : i32} : !ints
  %sums = "tt.scan"(%i) <{axis = 0 : i32, reverse = false}> ({
  ^bb0(%a: i32, %b: i32):
    %sum = arith.addi %a, %b : i32
    tt.scan.return %sum : i32
  }) : (!ints) -> !ints
  %ys = tt.splat %y : !tt.ptr<i32> -> !ptrs
  %q = tt.addptr %ys, %i : !ptrs, !ints
  tt.store %q, %sums : !ptrs
  tt.return
}

// CHECK-LABEL: @both_ways
// CHECK: scf.for %[[UP:.*]] = {{.*}} to
// CHECK:   reverse = false
// CHECK:   tile.spill %{{.*}}[%[[UP]]]
// CHECK: scf.for %[[ITERATION:.*]] = {{.*}} to
// CHECK:   %[[DOWN:.*]] = arith.subi %c31_i32, %[[ITERATION]]
// CHECK:   tile.reload %{{.*}}[%[[DOWN]]]
// CHECK:   reverse = true
tt.func @both_ways(%y: !tt.ptr<i32>) attributes {tile.plan = #plan} {
  %i = tt.make_range {start = 0 : i32, end = 8192 : i32} : !ints
  %up = "tt.scan"(%i) <{axis = 0 : i32, reverse = false}> ({
  ^bb0(%a: i32, %b: i32):
    %sum = arith.addi %a, %b : i32
    tt.scan.return %sum : i32
  }) : (!ints) -> !ints
  %down = "tt.scan"(%up) <{axis = 0 : i32, reverse = true}> ({
  ^bb0(%a: i32, %b: i32):
    %sum = arith.addi %a, %b : i32
    tt.scan.return %sum : i32
  }) : (!ints) -> !ints
  %ys = tt.splat %y : !tt.ptr<i32> -> !ptrs
  %q = tt.addptr %ys, %i : !ptrs, !ints
  tt.store %q, %down : !ptrs
  tt.return
}
