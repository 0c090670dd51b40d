// RUN: kiln-opt %s --canonicalize --cse | FileCheck %s

gpu.module @m {
  // CHECK-LABEL: @true_predicates
  // CHECK-NEXT: %[[X:.*]] = simt.load %arg0 :
  // CHECK-NEXT: simt.store %arg1, %[[X]] :
  // CHECK-NEXT: simt.copy_async 4, %arg0 to %arg1{{$}}
  // CHECK-NEXT: gpu.return
  gpu.func @true_predicates(%g: !llvm.ptr<1>, %s: !llvm.ptr<3>, %other: f32) {
    %true = arith.constant true
    %x = simt.load %g if %true else %other : !llvm.ptr<1> -> f32
    simt.store %s, %x if %true : !llvm.ptr<3>, f32
    simt.copy_async 4, %g to %s if %true
    simt.assert %true, "never"
    gpu.return
  }

  // CHECK-LABEL: @false_predicates
  // CHECK-NEXT: gpu.return %arg1
  gpu.func @false_predicates(%g: !llvm.ptr<1>, %other: f32) -> f32 {
    %false = arith.constant false
    %x = simt.load %g if %false else %other : !llvm.ptr<1> -> f32
    simt.store %g, %x if %false : !llvm.ptr<1>, f32
    gpu.return %x : f32
  }

  // CHECK-LABEL: @unused_results
  // CHECK-NEXT: simt.load volatile
  // CHECK-NEXT: simt.atomic_rmw
  // CHECK-NEXT: simt.inline_asm "kept"
  // CHECK-NEXT: gpu.return
  gpu.func @unused_results(%g: !llvm.ptr<1>, %x: i32) {
    %0 = simt.load %g : !llvm.ptr<1> -> f32
    %1 = simt.load volatile %g : !llvm.ptr<1> -> f32
    %2 = simt.atomic_rmw add relaxed device %g, %x : !llvm.ptr<1>, i32
    %3 = simt.inline_asm pure "dropped", "=r"() : () -> i32
    %4 = simt.inline_asm "kept", "=r"() : () -> i32
    %5 = simt.shared_alloc 4
    gpu.return
  }
}
