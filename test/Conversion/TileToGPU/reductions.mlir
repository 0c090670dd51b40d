// RUN: kiln-opt %s --set-target="chip=sm_80 num-warps=2" --convert-tile-to-gpu \
// RUN:   | FileCheck %s --implicit-check-not=gpu.shuffle --implicit-check-not=gpu.barrier

#all = #tile.layout<registers [1], lanes [2, 4, 8, 16, 32], subgroups [64]>
#rows = #tile.layout<registers [], lanes [0, 0, 1, 2, 4], subgroups [8]>
#four = #tile.layout<registers [], lanes [1, 2, 0, 0, 0], subgroups [0]>

// CHECK-LABEL: @whole_block
// CHECK: %[[OWN:.*]] = arith.maxnumf
// CHECK: gpu.all_reduce maxnumf %[[OWN]] uniform
tt.func @whole_block(%x: f32) {
  %t = tt.splat %x : f32 -> tensor<128xf32, #all>
  %0 = "tt.reduce"(%t) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %c = arith.maxnumf %a, %b : f32
    tt.reduce.return %c : f32
  }) : (tensor<128xf32, #all>) -> f32
  tt.return
}

// CHECK-LABEL: @short_rows
// CHECK: gpu.subgroup_reduce add %{{.*}} uniform cluster(size = 4)
tt.func @short_rows(%x: i32) {
  %t = tt.splat %x : i32 -> tensor<16x8xi32, #all>
  %0 = "tt.reduce"(%t) <{axis = 1 : i32}> ({
  ^bb0(%a: i32, %b: i32):
    %c = arith.addi %a, %b : i32
    tt.reduce.return %c : i32
  }) : (tensor<16x8xi32, #all>) -> tensor<16xi32, #rows>
  tt.return
}

// CHECK-LABEL: @other_combiner
// CHECK-COUNT-2: gpu.shuffle xor
tt.func @other_combiner(%x: f32) {
  %t = tt.splat %x : f32 -> tensor<4xf32, #four>
  %0 = "tt.reduce"(%t) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %square = arith.mulf %a, %b : f32
    %c = arith.addf %square, %b : f32
    tt.reduce.return %c : f32
  }) : (tensor<4xf32, #four>) -> f32
  tt.return
}

// CHECK-LABEL: @scan
// CHECK-COUNT-2: gpu.shuffle xor
tt.func @scan(%x: i32) {
  %t = tt.splat %x : i32 -> tensor<4xi32, #four>
  %0 = "tt.scan"(%t) <{axis = 0 : i32, reverse = false}> ({
  ^bb0(%a: i32, %b: i32):
    %c = arith.addi %a, %b : i32
    tt.scan.return %c : i32
  }) : (tensor<4xi32, #four>) -> tensor<4xi32, #four>
  tt.return
}
