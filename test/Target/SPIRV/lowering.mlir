// RUN: kiln compile %s --target pvc --emit llvm -o - | FileCheck %s --implicit-check-not=bfloat
// RUN: kiln compile %s --target pvc --no-fma --emit llvm -o - | FileCheck %s --check-prefix=STRICT
// RUN: %if opencl %{ kiln compile %s --target pvc -o %t.spv && spirv-val %t.spv %}
// RUN: %if ocloc %{ kiln compile %s --target dg2,pvc -o %t.kiln %}

// CHECK-DAG: @__kiln_zeros = internal addrspace(1) constant [4 x i32] zeroinitializer, align 16
// CHECK-DAG: @communication.__kiln_shared = internal addrspace(3) global [256 x i8]
gpu.module @m {
  // CHECK-LABEL: spir_kernel void @parameters(
  // CHECK-SAME: ptr addrspace(1) %0, i8 %1, i16 %2, <8 x float> %3)
  // CHECK-SAME: !reqd_work_group_size {{.*}} !intel_reqd_sub_group_size
  gpu.func @parameters(%out: memref<f32>, %flag: i1, %x: bf16, %v: vector<5xf32>) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>} {
    %0 = arith.extf %x : bf16 to f32
    %1 = vector.extract %v[4] : f32 from vector<5xf32>
    %2 = arith.select %flag, %0, %1 : f32
    memref.store %2, %out[] : memref<f32>
    gpu.return
  }

  // CHECK-LABEL: @communication(
  // CHECK: store i32 %1, ptr addrspace(3)
  // CHECK: @_Z7barrierj(i32 3)
  // CHECK: @_Z21sub_group_shuffle_xorjj(i32 %{{.*}}, i32 4)
  // CHECK: @_Z17sub_group_shufflejj(
  // CHECK: @_Z20sub_group_reduce_maxi(
  gpu.func @communication(%p: !llvm.ptr<1>, %x: i32) kernel
      attributes {known_block_size = array<i32: 32, 1, 1>} {
    %c4 = arith.constant 4 : i32
    %c16 = arith.constant 16 : i32
    %shared = simt.shared_alloc 256
    simt.store %shared, %x : !llvm.ptr<3>, i32
    gpu.barrier
    %0 = simt.load %shared : !llvm.ptr<3> -> i32
    %1, %valid1 = gpu.shuffle xor %0, %c4, %c16 : i32
    %2, %valid2 = gpu.shuffle up %1, %c4, %c16 : i32
    %3 = gpu.subgroup_reduce maxsi %2 : (i32) -> i32
    simt.store %p, %3 : !llvm.ptr<1>, i32
    gpu.return
  }

  // CHECK-LABEL: @predicated_loads(
  // CHECK-NOT: br i1
  // CHECK: @__kiln_zeros
  // CHECK: load <4 x float>, {{.*}} !nontemporal
  // CHECK-NOT: select i1 %{{.*}}, float
  // CHECK: %[[LOADED:.*]] = load float
  // CHECK: select i1 %{{.*}}, float %[[LOADED]], float %2
  // CHECK: br i1 %{{.*}}
  // CHECK: load volatile float
  gpu.func @predicated_loads(%p: !llvm.ptr<1>, %n: i32, %x: f32) kernel {
    %c0 = arith.constant 0 : i32
    %zeros = arith.constant dense<0.0> : vector<4xf32>
    %inside = arith.cmpi sgt, %n, %c0 : i32
    %0 = simt.load %p if %inside else %zeros cache cs : !llvm.ptr<1> -> vector<4xf32>
    simt.store %p, %0 : !llvm.ptr<1>, vector<4xf32>
    gpu.barrier
    %1 = simt.load %p if %inside else %x : !llvm.ptr<1> -> f32
    %2 = simt.load volatile %p if %inside else %1 : !llvm.ptr<1> -> f32
    simt.store %p, %2 : !llvm.ptr<1>, f32
    gpu.return
  }

  // CHECK-LABEL: @predicated_narrow_floats(
  // CHECK-COUNT-2: select i1 %{{.*}}, i8 %{{.*}}, i8 56
  gpu.func @predicated_narrow_floats(%p: !llvm.ptr<1>, %inside: i1) kernel {
    %ones = arith.constant dense<1.0> : vector<2xf8E4M3FN>
    %0 = simt.load %p if %inside else %ones : !llvm.ptr<1> -> vector<2xf8E4M3FN>
    simt.store %p, %0 : !llvm.ptr<1>, vector<2xf8E4M3FN>
    gpu.return
  }

  // CHECK-LABEL: @extended_truncation(
  // CHECK: %[[LOW:.*]] = trunc i64 %1 to i32
  // CHECK: and i32 %[[LOW]], 255
  gpu.func @extended_truncation(%p: !llvm.ptr<1>, %x: i64) kernel {
    %0 = arith.trunci %x : i64 to i8
    %1 = arith.extui %0 : i8 to i32
    simt.store %p, %1 : !llvm.ptr<1>, i32
    gpu.return
  }

  // CHECK-LABEL: @one_element(
  // CHECK: load i32,
  // CHECK: store i32
  gpu.func @one_element(%from: !llvm.ptr<1>, %to: !llvm.ptr<1>) kernel {
    %0 = simt.load %from : !llvm.ptr<1> -> vector<1xi32>
    simt.store %to, %0 : !llvm.ptr<1>, vector<1xi32>
    gpu.return
  }

  // CHECK-LABEL: @halves(
  // CHECK-COUNT-2: fptrunc float %{{.*}} to half
  gpu.func @halves(%p: !llvm.ptr<1>, %v: vector<2xf32>) kernel {
    %0 = arith.truncf %v : vector<2xf32> to vector<2xf16>
    simt.store %p, %0 : !llvm.ptr<1>, vector<2xf16>
    gpu.return
  }

  // The fences name shared and global memory.
  // CHECK-LABEL: @ordered_atomic(
  // CHECK-NEXT: @_Z21__spirv_MemoryBarrierii(i32 1, i32 772)
  // CHECK-NEXT: atomicrmw fadd {{.*}} syncscope("device") monotonic
  // CHECK-NEXT: @_Z21__spirv_MemoryBarrierii(i32 1, i32 770)
  gpu.func @ordered_atomic(%p: !llvm.ptr<1>, %x: f32) kernel {
    %0 = simt.atomic_rmw fadd acq_rel device %p, %x : !llvm.ptr<1>, f32
    gpu.return
  }

  // CHECK-LABEL: @narrow_atomic(
  // CHECK: fadd float
  // CHECK: cmpxchg ptr addrspace(1) %{{.*}}, i32
  gpu.func @narrow_atomic(%p: !llvm.ptr<1>, %x: bf16) kernel {
    %0 = simt.atomic_rmw fadd relaxed device %p, %x : !llvm.ptr<1>, bf16
    gpu.return
  }

  // CHECK-LABEL: @arithmetic(
  // CHECK: @llvm.fma.f32
  // CHECK: @_Z12native_recipf(
  // CHECK: fdiv float
  // CHECK: @_Z4tanhf(
  // CHECK-NOT: llvm.maximum
  // CHECK: fcmp uno
  // CHECK-NOT: llvm.fma
  // CHECK: ret void
  // STRICT-NOT: llvm.fma
  // STRICT: @arithmetic(
  // STRICT-NOT: llvm.fma
  gpu.func @arithmetic(%p: !llvm.ptr<1>, %x: f32, %y: f32) kernel {
    %0 = arith.mulf %x, %y : f32
    %1 = arith.addf %0, %y : f32
    %2 = arith.divf %1, %x : f32
    %3 = simt.math "fdiv_rn"(%2, %y) : (f32, f32) -> f32
    %4 = math.tanh %3 : f32
    %5 = arith.maximumf %4, %x : f32
    %6 = simt.math "fmul_rn"(%5, %y) : (f32, f32) -> f32
    %7 = arith.addf %6, %x : f32
    simt.store %p, %7 : !llvm.ptr<1>, f32
    gpu.return
  }

  // CHECK-LABEL: @assertion(i32 %0, ptr addrspace(1) %1)
  // CHECK: @printf(
  // CHECK-NEXT: store volatile i32 1, ptr addrspace(1) %1
  gpu.func @assertion(%x: i32) kernel {
    %c0 = arith.constant 0 : i32
    %positive = arith.cmpi sgt, %x, %c0 : i32
    simt.assert %positive, "positive"
    gpu.return
  }
}
