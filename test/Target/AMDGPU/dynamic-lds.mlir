// DEFINE: %{compile} = kiln compile - --target gfx942 --emit llvm --no-line-info -o -
// RUN: sed '/static$/d' %s | %{compile} | FileCheck %s --check-prefix=ALONE
// RUN: cat %s | %{compile} | FileCheck %s --check-prefix=BESIDE

// Dynamic LDS starts at zero, unless static LDS comes first.
// ALONE: getelementptr {{.*}}ptr addrspace(3) null
// BESIDE: getelementptr {{.*}}ptr addrspace(3) @__kiln_shared
// BESIDE-NOT: addrspace(3) null
gpu.module @m {
  gpu.func @k(%x: i32)
      workgroup(%array: memref<64xi32, #gpu.address_space<workgroup>>) // static
      kernel {
    %index = gpu.thread_id x
    %thread = arith.index_cast %index : index to i32
    %buffer = simt.shared_alloc 256
    %own = llvm.getelementptr %buffer[%thread] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32
    simt.store %own, %x : !llvm.ptr<3>, i32
    %old = memref.atomic_rmw addi %x, %array[%index] : (i32, memref<64xi32, #gpu.address_space<workgroup>>) -> i32 // static
    simt.store %own, %old : !llvm.ptr<3>, i32 // static
    gpu.return
  }
}
