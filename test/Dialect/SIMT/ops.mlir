// RUN: kiln-opt %s | kiln-opt --emit-bytecode | kiln-opt | FileCheck %s

gpu.module @m attributes {simt.chip = "sm_90a"} {
  // CHECK-LABEL: @memory
  gpu.func @memory(%g: !llvm.ptr<1> {simt.param = "arg(0)"}, %p: i1, %v: vector<8xbf16>, %x: f32)
      kernel attributes {simt.shared_bytes = 256, simt.min_blocks = 2, simt.guard = "1"} {
    // CHECK: simt.shared_alloc 128 at 128
    %s = simt.shared_alloc 128 at 128
    // CHECK: simt.load %arg0 if %arg1 else %arg2 cache cg evict first : !llvm.ptr<1> -> vector<8xbf16>
    %0 = simt.load %g if %p else %v cache cg evict first : !llvm.ptr<1> -> vector<8xbf16>
    // CHECK: simt.load volatile %{{.*}} : !llvm.ptr<3> -> f8E5M2
    %1 = simt.load volatile %s : !llvm.ptr<3> -> f8E5M2
    // CHECK: simt.store %arg0, %arg2 if %arg1 cache wt : !llvm.ptr<1>, vector<8xbf16>
    simt.store %g, %v if %p cache wt : !llvm.ptr<1>, vector<8xbf16>
    // CHECK: simt.atomic_rmw fadd acq_rel system %arg0, %arg3 if %arg1 : !llvm.ptr<1>, f32
    %2 = simt.atomic_rmw fadd acq_rel system %g, %x if %p : !llvm.ptr<1>, f32
    // CHECK: simt.atomic_cas relaxed block %{{.*}}, %arg3, %arg3 : !llvm.ptr<3>, f32
    %3 = simt.atomic_cas relaxed block %s, %x, %x : !llvm.ptr<3>, f32
    // CHECK: simt.copy_async 16, %arg0 to %{{.*}} if %arg1
    simt.copy_async 16, %g to %s if %p
    // CHECK: simt.await_copies
    simt.await_copies
    gpu.return
  }

  // CHECK-LABEL: @others
  gpu.func @others(%x: f32, %i: i32, %p: i1) kernel {
    // CHECK: simt.math "ldexpf"(%arg0, %arg1) : (f32, i32) -> f32
    %0 = simt.math "ldexpf"(%x, %i) : (f32, i32) -> f32
    // CHECK: simt.inline_asm pure "mov.b32 $0, $1;", "=r,r"(%arg1) : (i32) -> i32
    %1 = simt.inline_asm pure "mov.b32 $0, $1;", "=r,r"(%i) : (i32) -> i32
    // CHECK: simt.assert %arg2, "no"
    simt.assert %p, "no"
    // CHECK: simt.print "%d%%"(%arg1 : i32)
    simt.print "%d%%"(%i : i32)
    gpu.return
  }
}
