// RUN: kiln compile %s --target sm_90a --emit ptx -o - | FileCheck %s
// RUN: kiln compile %s --target sm_52 --emit ptx -o - | FileCheck %s --check-prefix=OLD
// RUN: kiln compile %s --target sm_75,sm_80,sm_90a -o %t

gpu.module @m {
  // CHECK-LABEL: .entry wide_copy(
  // CHECK: ld.global.v4.b32 [[WORDS:{.*}]], [%rd{{[0-9]+}}+4096];
  // CHECK-NEXT: st.global.v4.b32 [%rd{{[0-9]+}}], [[WORDS]];
  gpu.func @wide_copy(%p: !llvm.ptr<1>) kernel {
    %from = llvm.getelementptr %p[2048] : (!llvm.ptr<1>) -> !llvm.ptr<1>, bf16
    %v = simt.load %from : !llvm.ptr<1> -> vector<8xbf16>
    simt.store %p, %v : !llvm.ptr<1>, vector<8xbf16>
    gpu.return
  }

  // CHECK-LABEL: .entry predicates_do_not_branch(
  // CHECK-NOT: bra{{[ .]}}
  // CHECK: @%p{{[0-9]+}} ld.global.v2.b64
  // CHECK-NOT: bra{{[ .]}}
  // CHECK: @%p{{[0-9]+}} st.global.v2.b64
  gpu.func @predicates_do_not_branch(%from: !llvm.ptr<1>, %to: !llvm.ptr<1>, %p: i1) kernel {
    %zero = arith.constant dense<0.0> : vector<2xf64>
    %v = simt.load %from if %p else %zero : !llvm.ptr<1> -> vector<2xf64>
    simt.store %to, %v if %p : !llvm.ptr<1>, vector<2xf64>
    gpu.return
  }

  // CHECK-LABEL: .entry hints(
  // CHECK: createpolicy.fractional.L2::evict_last.b64 [[POLICY:%rd[0-9]+]];
  // CHECK: ld.global.L1::evict_last.L2::cache_hint.b8 {{.*}}, [[POLICY]];
  // CHECK: st.global.cs.b8
  // OLD-LABEL: .entry hints(
  // OLD: ld.global.b8
  // OLD: st.global.cs.b8
  gpu.func @hints(%from: !llvm.ptr<1>, %to: !llvm.ptr<1>) kernel {
    %v = simt.load %from evict last : !llvm.ptr<1> -> i8
    simt.store %to, %v cache cs : !llvm.ptr<1>, i8
    gpu.return
  }

  // CHECK-LABEL: .entry prefetching(
  // CHECK: ld.global.cg.L2::256B.b8
  // OLD-LABEL: .entry prefetching(
  // OLD: ld.global.cg.b8
  gpu.func @prefetching(%from: !llvm.ptr<1>, %to: !llvm.ptr<1>) kernel {
    %v = simt.load %from cache cg prefetching : !llvm.ptr<1> -> i8
    simt.store %to, %v : !llvm.ptr<1>, i8
    gpu.return
  }

  // CHECK-LABEL: .entry copy_async(
  // CHECK: cp.async.cg.shared.global [%r{{[0-9]+}}], [%rd{{[0-9]+}}], 16;
  // CHECK: cp.async.wait_all;
  gpu.func @copy_async(%from: !llvm.ptr<1>) kernel {
    %to = simt.shared_alloc 16
    simt.copy_async 16, %from to %to
    simt.await_copies
    gpu.return
  }

  // CHECK-LABEL: .entry atomics(
  // CHECK: atom.acq_rel.gpu.global.max.u64
  // CHECK: red.relaxed.cta.global.add.noftz.bf16
  // CHECK: red.relaxed.sys.global.or.b32
  // OLD-LABEL: .entry atomics(
  // OLD: membar.gl;
  // OLD: atom.global.max.u64
  // OLD: membar.gl;
  // OLD: atom.global.cas.b32
  gpu.func @atomics(%p: !llvm.ptr<1>, %long: i64, %half: bf16, %byte: i8) kernel {
    %0 = simt.atomic_rmw umax acq_rel device %p, %long : !llvm.ptr<1>, i64
    %1 = simt.atomic_rmw fadd relaxed block %p, %half : !llvm.ptr<1>, bf16
    %2 = simt.atomic_rmw or relaxed system %p, %byte : !llvm.ptr<1>, i8
    gpu.return
  }

  // CHECK-LABEL: .entry memrefs(
  // CHECK-NEXT: .param .u64 .ptr {{.*}}memrefs_param_0{{$}}
  // CHECK: .shared .align 16 .b8 {{.*}}[256];
  // CHECK: ld.global.b32
  // CHECK: st.shared.b32
  gpu.func @memrefs(%x: memref<64xf32>) workgroup(%tile: memref<64xf32, #gpu.address_space<workgroup>>) kernel {
    %thread = gpu.thread_id x
    %v = memref.load %x[%thread] : memref<64xf32>
    memref.store %v, %tile[%thread] : memref<64xf32, #gpu.address_space<workgroup>>
    gpu.return
  }
}
