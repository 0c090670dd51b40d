// DEFINE: %{after} =
// DEFINE: %{nest} = sed 's/^ *AFTER$/%{after}/' %s \
// DEFINE:   | kiln-opt --tile-nest-flattened-loops --canonicalize
// RUN: %{nest} | FileCheck %s

// An access follows the epilogue.
// REDEFINE: %{after} = tt.store %%in, %%x : !places
// RUN: %{nest} | FileCheck %s --check-prefix=KEPT

// CHECK: %[[ZERO:.*]] = arith.constant dense<0.0
// CHECK: scf.for {{.*}}, %[[OLD:[^ ]*]] = %c0_i32) -> (i32, i32)
// CHECK:   %[[ROW:.*]] = arith.addi %[[OLD]], %c256_i32
// CHECK:   %[[INNER:[0-9]+]]:2 = scf.for {{.*}} = %[[ZERO]]) ->
// CHECK-NEXT: tt.load
// CHECK-NEXT: tt.dot
// CHECK-NEXT: scf.yield
// CHECK:   scf.if
// CHECK:     tt.store %{{.*}}, %[[INNER]]#1
// CHECK:   scf.yield %{{.*}}, %[[ROW]]

// KEPT: scf.for
// KEPT-NOT: scf.for

!tile = tensor<16x16xf32>
!places = tensor<16x16x!tt.ptr<f32>>

tt.func public @flat(%in: !places, %out: !places, %n: i32, %last: i32) {
  %none = arith.constant -1 : i32
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c256 = arith.constant 256 : i32
  %zero = arith.constant dense<0.0> : !tile
  scf.for %i = %c0 to %n step %c1
      iter_args(%before = %none, %old = %c0, %acc = %zero) -> (i32, i32, !tile) : i32 {
    %wraps = arith.cmpi eq, %before, %last : i32
    %further = arith.addi %before, %c1 : i32
    %k = arith.select %wraps, %c0, %further : i32
    %is_first = arith.cmpi eq, %k, %c0 : i32
    %row = scf.if %is_first -> i32 {
      %new = arith.addi %old, %c256 : i32
      scf.yield %new : i32
    } else {
      scf.yield %old : i32
    }
    %x = tt.load %in : !places
    %sum = tt.dot %x, %x, %acc : !tile * !tile -> !tile
    %is_last = arith.cmpi eq, %k, %last : i32
    %kept = scf.if %is_last -> !tile {
      %rows = tt.splat %row : i32 -> tensor<16x16xi32>
      %at = tt.addptr %out, %rows : !places, tensor<16x16xi32>
      tt.store %at, %sum : !places
      scf.yield %zero : !tile
    } else {
      scf.yield %sum : !tile
    }
    AFTER
    scf.yield %k, %row, %kept : i32, i32, !tile
  }
  tt.return
}
