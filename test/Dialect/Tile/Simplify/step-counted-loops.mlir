// RUN: kiln-opt %s --tile-step-counted-loops --canonicalize | FileCheck %s

!row = tensor<128x!tt.ptr<f32>>

// CHECK-LABEL: @rounded_up
// CHECK: %[[FITS:.*]] = arith.cmpi sle, %arg2, %c2147483520_i32
// CHECK: %[[END:.*]] = arith.select %[[FITS]], %arg2, %c0_i32
// CHECK: scf.for %[[START:.*]] = %c0_i32 to %[[END]] step %c128_i32
// CHECK-NEXT: tt.splat %[[START]]
tt.func public @rounded_up(%row: !row, %x: tensor<128xf32>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c127 = arith.constant 127 : i32
  %c128 = arith.constant 128 : i32
  %padded = arith.addi %n, %c127 : i32
  %tiles = arith.divsi %padded, %c128 : i32
  scf.for %i = %c0 to %tiles step %c1 : i32 {
    %start = arith.muli %i, %c128 : i32
    %starts = tt.splat %start : i32 -> tensor<128xi32>
    %at = tt.addptr %row, %starts : !row, tensor<128xi32>
    tt.store %at, %x : !row
  }
  tt.return
}

// CHECK-LABEL: @carried_offset
// CHECK: scf.for %[[START:.*]] = %c0_i32 to %c1280_i32 step %c128_i32 : i32 {
// CHECK-NEXT: arith.extsi %[[START]]
tt.func public @carried_offset(%row: !row, %x: tensor<128xf32>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c10 = arith.constant 10 : i32
  %none = arith.constant 0 : i64
  %step = arith.constant 128 : i64
  scf.for %i = %c0 to %c10 step %c1 iter_args(%start = %none) -> i64 : i32 {
    %starts = tt.splat %start : i64 -> tensor<128xi64>
    %at = tt.addptr %row, %starts : !row, tensor<128xi64>
    tt.store %at, %x : !row
    %next = arith.addi %start, %step : i64
    scf.yield %next : i64
  }
  tt.return
}

// CHECK-LABEL: @may_overflow
// CHECK: scf.for %{{.*}} = %c0_i32 to %arg2 step %c1_i32
tt.func public @may_overflow(%row: !row, %x: tensor<128xf32>, %tiles: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c128 = arith.constant 128 : i32
  scf.for %i = %c0 to %tiles step %c1 : i32 {
    %start = arith.muli %i, %c128 : i32
    %starts = tt.splat %start : i32 -> tensor<128xi32>
    %at = tt.addptr %row, %starts : !row, tensor<128xi32>
    tt.store %at, %x : !row
  }
  tt.return
}

!tile = tensor<16x16xf32>
!places = tensor<16x16x!tt.ptr<f32>>

// CHECK-LABEL: @has_dot
// CHECK: scf.for %{{.*}} = %c0_i32 to %c16_i32 step %c1_i32
tt.func public @has_dot(%first: !places, %x: !tile) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c16 = arith.constant 16 : i32
  scf.for %i = %c0 to %c16 step %c1 : i32 {
    %start = arith.muli %i, %c16 : i32
    %starts = tt.splat %start : i32 -> tensor<16x16xi32>
    %at = tt.addptr %first, %starts : !places, tensor<16x16xi32>
    %y = tt.dot %x, %x, %x : !tile * !tile -> !tile
    tt.store %at, %y : !places
  }
  tt.return
}
