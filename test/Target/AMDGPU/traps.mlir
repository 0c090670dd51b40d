// RUN: kiln compile %s --target gfx90a,gfx942,gfx950,gfx1100,gfx1201 -o %t.kiln
// RUN: kiln compile %s --target gfx1100 --emit amdgcn -o - | FileCheck %s

// The code after a trap is complete: it has the carry of a 64-bit address.
// CHECK-LABEL: {{^}}checked_store:
// CHECK-DAG: s_trap 2
// CHECK-DAG: s_addc_u32
gpu.module @m {
  gpu.func @checked_store(%p: !llvm.ptr<1>, %i: i64, %n: i64) kernel {
    %inside = arith.cmpi ult, %i, %n : i64
    simt.assert %inside, "inside"
    %q = llvm.getelementptr %p[%i] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i64
    %j = simt.load %q : !llvm.ptr<1> -> i64
    %again = arith.cmpi ult, %j, %n : i64
    simt.assert %again, "again"
    %r = llvm.getelementptr %p[%j] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i64
    simt.store %r, %i : !llvm.ptr<1>, i64
    gpu.return
  }
}
