// DEFINE: %{scalarize} = kiln-opt --tile-scalarize-pages --canonicalize
// RUN: sed 's/PAGE/32/' %s | %{scalarize} | FileCheck %s
// RUN: sed 's/PAGE/8/' %s | %{scalarize} | FileCheck %s --check-prefix=KEPT

// CHECK: scf.for %[[FIRST:.*]] = %c0_i32
// CHECK: arith.divsi %[[FIRST]], %c32_i32 : i32
// CHECK: tt.load %{{.*}} : !tt.ptr<i32>
// CHECK: arith.remsi %[[FIRST]], %c32_i32 : i32

// The tile has rows of two pages.
// KEPT: tt.load %{{.*}} : tensor<16x!tt.ptr<i32>>
// KEPT: arith.remsi {{.*}} : tensor<16xi32>

!line = tensor<16xi32>
!places = tensor<16x!tt.ptr<i32>>
!tile = tensor<16x16xf32>

tt.func public @paged(%table: !tt.ptr<i32>, %out: !places, %x: !tile, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c16 = arith.constant 16 : i32
  %size = arith.constant dense<PAGE> : !line
  %range = tt.make_range {start = 0 : i32, end = 16 : i32} : !line
  %tables = tt.splat %table : !tt.ptr<i32> -> !places
  scf.for %first = %c0 to %n step %c16 iter_args(%acc = %x) -> !tile : i32 {
    %firsts = tt.splat %first : i32 -> !line
    %rows = arith.addi %firsts, %range : !line
    %entries = arith.divsi %rows, %size : !line
    %at = tt.addptr %tables, %entries : !places, !line
    %pages = tt.load %at : !places
    %within = arith.remsi %rows, %size : !line
    %place = arith.addi %pages, %within : !line
    tt.store %out, %place : !places
    %sum = tt.dot %x, %x, %acc : !tile * !tile -> !tile
    scf.yield %sum : !tile
  }
  tt.return
}
