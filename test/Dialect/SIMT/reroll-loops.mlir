// RUN: kiln-opt %s --simt-reroll-loops="min-body-size=1 min-total-size=4" | FileCheck %s
// RUN: kiln-opt %s --simt-reroll-loops | FileCheck %s --check-prefix=SHORT

// SHORT-NOT: scf.for

gpu.module @kernels {
  // CHECK-LABEL: @carried_and_stepped
  // CHECK: %[[TRIPS:.*]] = arith.constant 3 : i32
  // CHECK: %[[LAST:.*]] = scf.for %[[I:.*]] = %{{.*}} to %[[TRIPS]] step %{{.*}} iter_args(%[[X:.*]] = %[[FIRST:[^)]*]])
  // CHECK:   %[[STEPS:.*]] = arith.muli %[[I]], %c-3_i32
  // CHECK:   %[[FACTOR:.*]] = arith.addi %c19_i32, %[[STEPS]]
  // CHECK:   %[[NEXT:.*]] = arith.muli %[[X]], %[[FACTOR]]
  // CHECK:   scf.yield %[[NEXT]]
  // CHECK: %[[END:.*]] = arith.muli %[[LAST]], %c10_i32
  // CHECK: gpu.return %[[END]]
  gpu.func @carried_and_stepped(%x: i32) -> i32 {
    %c19 = arith.constant 19 : i32
    %c16 = arith.constant 16 : i32
    %c13 = arith.constant 13 : i32
    %c10 = arith.constant 10 : i32
    %0 = arith.subi %x, %c10 : i32
    %1 = arith.muli %0, %c19 : i32
    %2 = arith.muli %1, %c16 : i32
    %3 = arith.muli %2, %c13 : i32
    %4 = arith.muli %3, %c10 : i32
    gpu.return %4 : i32
  }

  // CHECK-LABEL: @private_array
  // CHECK-NOT: scf.for
  gpu.func @private_array(%x: i32) -> i32 {
    %array = llvm.alloca %x x i32 : (i32) -> !llvm.ptr
    %c3 = arith.constant 3 : i32
    %c6 = arith.constant 6 : i32
    %c9 = arith.constant 9 : i32
    %c12 = arith.constant 12 : i32
    %0 = llvm.getelementptr %array[%c3] : (!llvm.ptr, i32) -> !llvm.ptr, i32
    llvm.store %x, %0 : i32, !llvm.ptr
    %1 = llvm.getelementptr %array[%c6] : (!llvm.ptr, i32) -> !llvm.ptr, i32
    llvm.store %x, %1 : i32, !llvm.ptr
    %2 = llvm.getelementptr %array[%c9] : (!llvm.ptr, i32) -> !llvm.ptr, i32
    llvm.store %x, %2 : i32, !llvm.ptr
    %3 = llvm.getelementptr %array[%c12] : (!llvm.ptr, i32) -> !llvm.ptr, i32
    llvm.store %x, %3 : i32, !llvm.ptr
    gpu.return %x : i32
  }

  // CHECK-LABEL: @branches
  // CHECK: scf.for
  // CHECK-NEXT: scf.if
  // CHECK-NEXT: simt.store
  // CHECK: scf.if
  // CHECK-NOT: scf.if
  gpu.func @branches(%p: !llvm.ptr<1>, %x: i32, %on: i1) {
    scf.if %on { simt.store %p, %x : !llvm.ptr<1>, i32 }
    scf.if %on { simt.store %p, %x : !llvm.ptr<1>, i32 }
    scf.if %on { simt.store %p, %x : !llvm.ptr<1>, i32 }
    scf.if %on { simt.store %p, %x : !llvm.ptr<1>, i32 }
    gpu.return
  }

  // CHECK-LABEL: @uneven_steps
  // CHECK-NOT: scf.for
  gpu.func @uneven_steps(%x: i32) -> i32 {
    %c2 = arith.constant 2 : i32
    %c3 = arith.constant 3 : i32
    %c4 = arith.constant 4 : i32
    %c6 = arith.constant 6 : i32
    %0 = arith.subi %x, %c2 : i32
    %1 = arith.muli %0, %c2 : i32
    %2 = arith.muli %1, %c3 : i32
    %3 = arith.muli %2, %c4 : i32
    %4 = arith.muli %3, %c6 : i32
    gpu.return %4 : i32
  }

  // CHECK-LABEL: @divisors_stay_constant
  // CHECK-NOT: scf.for
  gpu.func @divisors_stay_constant(%x: i32) -> i32 {
    %c2 = arith.constant 2 : i32
    %c3 = arith.constant 3 : i32
    %c4 = arith.constant 4 : i32
    %c5 = arith.constant 5 : i32
    %0 = arith.subi %x, %c2 : i32
    %1 = arith.divui %0, %c2 : i32
    %2 = arith.divui %1, %c3 : i32
    %3 = arith.divui %2, %c4 : i32
    %4 = arith.divui %3, %c5 : i32
    gpu.return %4 : i32
  }

  // CHECK-LABEL: @used_later
  // CHECK-NOT: scf.for
  gpu.func @used_later(%x: f32) -> f32 {
    %0 = arith.addf %x, %x : f32
    %1 = arith.mulf %0, %x : f32
    %2 = arith.mulf %1, %x : f32
    %3 = arith.mulf %2, %x : f32
    %4 = arith.mulf %3, %x : f32
    %5 = arith.addf %4, %2 : f32
    gpu.return %5 : f32
  }

  // CHECK-LABEL: @assertions_keep_their_lines
  // CHECK-NOT: scf.for
  gpu.func @assertions_keep_their_lines(%holds: i1) {
    simt.assert %holds, "wrong"
    simt.assert %holds, "wrong"
    simt.assert %holds, "wrong"
    simt.assert %holds, "wrong"
    gpu.return
  }
}
