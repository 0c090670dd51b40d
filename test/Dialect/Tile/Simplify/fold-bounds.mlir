// RUN: kiln-opt %s --tile-fold-bounds --canonicalize | FileCheck %s

!line = tensor<32xi32>
!places = tensor<32x!tt.ptr<i32>>

// CHECK-LABEL: @masks
// CHECK: %[[CUT:.*]] = arith.cmpi slt
// CHECK-NEXT: tt.store %arg0, %{{[0-9]+}} :
// CHECK-NEXT: tt.store %arg0, %{{[0-9]+}}, %[[CUT]] :
tt.func @masks(%out: !places) {
  %c0 = arith.constant 0 : i32
  %c32 = arith.constant 32 : i32
  %c1024 = arith.constant 1024 : i32
  %all = arith.constant dense<1024> : !line
  %fewer = arith.constant dense<1023> : !line
  %range = tt.make_range {start = 0 : i32, end = 32 : i32} : !line
  scf.for %i = %c0 to %c1024 step %c32 : i32 {
    %first = tt.splat %i : i32 -> !line
    %at = arith.addi %first, %range : !line
    %whole = arith.cmpi slt, %at, %all : !line
    %cut = arith.cmpi slt, %at, %fewer : !line
    tt.store %out, %at, %whole : !places
    tt.store %out, %at, %cut : !places
  }
  tt.return
}

// CHECK-LABEL: @first_iteration
// CHECK: %[[FIRST:.*]] = tt.load
// CHECK-NEXT: scf.for %{{.*}} = %c1_i32 {{.*}} = %[[FIRST]])
// CHECK-NOT: scf.if
tt.func @first_iteration(%x: !places) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c8 = arith.constant 8 : i32
  %zeros = arith.constant dense<0> : !line
  %total = scf.for %i = %c0 to %c8 step %c1 iter_args(%sum = %zeros) -> !line : i32 {
    %tile = tt.load %x : !places
    %is_first = arith.cmpi eq, %i, %c0 : i32
    %next = scf.if %is_first -> !line {
      scf.yield %tile : !line
    } else {
      %product = arith.muli %sum, %tile : !line
      scf.yield %product : !line
    }
    scf.yield %next : !line
  }
  tt.store %x, %total : !places
  tt.return
}
