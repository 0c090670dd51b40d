// RUN: kiln compile %s --target gfx942 --emit amdgcn -o - | FileCheck %s --check-prefixes=CHECK,CDNA
// RUN: kiln compile %s --target gfx90a --emit amdgcn -o - | FileCheck %s --check-prefix=GFX90A
// RUN: kiln compile %s --target gfx1201 --emit amdgcn -o - | FileCheck %s --check-prefixes=CHECK,RDNA

gpu.module @m {
  // CHECK-LABEL: through_shared:
  // CDNA: global_load_dwordx4
  // CDNA: ds_write_b128
  // CDNA: s_waitcnt lgkmcnt(0)
  // CDNA-NEXT: s_barrier
  // CDNA: ds_read_b128
  // CDNA: global_store_dwordx4 {{.*}} nt
  // RDNA: global_load_b128
  // RDNA: ds_store_b128
  // RDNA: s_wait_dscnt 0x0
  // RDNA-NEXT: s_barrier_signal
  // RDNA: s_barrier_wait
  // RDNA: global_inv scope:SCOPE_SE
  // RDNA: ds_load_b128
  // RDNA: global_store_b128 {{.*}} th:TH_STORE_NT
  gpu.func @through_shared(%g: !llvm.ptr<1>, %inside: i1) kernel
      attributes {known_block_size = array<i32: 256, 1, 1>} {
    %id = gpu.thread_id x
    %thread = arith.index_cast %id : index to i32
    %zero = arith.constant dense<0.0> : vector<8xbf16>
    %shared = simt.shared_alloc 4096
    %from = llvm.getelementptr %g[%thread] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, vector<8xbf16>
    %to = llvm.getelementptr %shared[%thread] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, vector<8xbf16>
    %0 = simt.load %from if %inside else %zero : !llvm.ptr<1> -> vector<8xbf16>
    simt.store %to, %0 : !llvm.ptr<3>, vector<8xbf16>
    gpu.barrier
    %1 = simt.load %shared : !llvm.ptr<3> -> vector<8xbf16>
    simt.store %from, %1 cache cs : !llvm.ptr<1>, vector<8xbf16>
    gpu.return
  }

  // CHECK-LABEL: loads_overlap:
  // CDNA: global_load_ushort
  // CDNA-NOT: vmcnt
  // CDNA: global_load_ushort
  gpu.func @loads_overlap(%g: !llvm.ptr<1>, %h: !llvm.ptr<1>, %p: i1, %q: i1) kernel {
    %zero = arith.constant 0.0 : bf16
    %0 = simt.load %g if %p else %zero : !llvm.ptr<1> -> bf16
    %1 = simt.load %h if %q else %zero : !llvm.ptr<1> -> bf16
    %2 = arith.extf %0 : bf16 to f32
    %3 = arith.extf %1 : bf16 to f32
    %4 = arith.addf %2, %3 : f32
    simt.store %g, %4 : !llvm.ptr<1>, f32
    gpu.return
  }

  // GFX90A-LABEL: device_scope:
  // GFX90A-NOT: cmpswap
  // GFX90A: global_atomic_add_f32
  // GFX90A-NOT: cmpswap
  gpu.func @device_scope(%g: !llvm.ptr<1>, %x: f32) kernel {
    %0 = simt.atomic_rmw fadd relaxed device %g, %x : !llvm.ptr<1>, f32
    gpu.return
  }

  // On this chip, the instruction does not reach the host's memory.
  // GFX90A-LABEL: system_scope:
  // GFX90A-NOT: global_atomic_add_f32
  // GFX90A: global_atomic_cmpswap
  gpu.func @system_scope(%g: !llvm.ptr<1>, %x: f32) kernel {
    %0 = simt.atomic_rmw fadd relaxed system %g, %x : !llvm.ptr<1>, f32
    gpu.return
  }

  // CHECK-LABEL: lock:
  // CDNA: buffer_wbl2 sc1
  // CDNA: global_atomic_cmpswap
  // CDNA: s_waitcnt vmcnt(0)
  // CDNA: buffer_inv sc1
  gpu.func @lock(%g: !llvm.ptr<1>, %free: i32, %held: i32) kernel {
    %0 = simt.atomic_cas acq_rel device %g, %free, %held : !llvm.ptr<1>, i32
    gpu.return
  }

  // CHECK-LABEL: stack:
  // CHECK: scratch_store
  gpu.func @stack(%p: memref<f32>, %i: index, %j: index, %x: f32) kernel {
    %array = memref.alloca() : memref<1024xf32>
    memref.store %x, %array[%i] : memref<1024xf32>
    %0 = memref.load %array[%j] : memref<1024xf32>
    memref.store %0, %p[] : memref<f32>
    gpu.return
  }
}
