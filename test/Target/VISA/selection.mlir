// RUN: kiln compile %s --target pvc --emit visa -o - | FileCheck %s

gpu.module @m {
  // CHECK-LABEL: .kernel "uniform"
  // CHECK: mul (M1_NM, 1) [[ROW:V[0-9]+]]
  // CHECK: lsc_load.ugm (M1_NM, 1) {{.*}}:d32t
  // CHECK: lsc_store.ugm (M1, 16)
  gpu.func @uniform(%in: memref<4096xf32>, %out: memref<64xf32>, %stride: i32) kernel {
    %b = gpu.block_id x
    %block = arith.index_cast %b : index to i32
    %start = arith.muli %block, %stride : i32
    %row = arith.index_cast %start : i32 to index
    %x = memref.load %in[%row] : memref<4096xf32>
    %t = gpu.thread_id x
    memref.store %x, %out[%t] : memref<64xf32>
    gpu.return
  }

  // A masked load needs no branch, and a result is made in its store's data.
  // CHECK-LABEL: .kernel "masked"
  // CHECK-NOT: goto
  // CHECK: ([[P:P[0-9]+]]) lsc_load.ugm (M1, 16)
  // CHECK-NEXT: mad (M1, 16) {{.*}} (abs)
  // CHECK-NEXT: ([[P]]) lsc_store.ugm (M1, 16)
  // CHECK-NOT: goto
  gpu.func @masked(%base: !llvm.ptr<1>, %n: index, %scale: f32) kernel {
    %t = gpu.thread_id x
    %i = arith.index_cast %t : index to i32
    %inside = arith.cmpi ult, %t, %n : index
    %p = llvm.getelementptr %base[%i] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, f32
    %x = simt.load %p if %inside else %scale : !llvm.ptr<1> -> f32
    %size = math.absf %scale : f32
    %product = arith.mulf %x, %x : f32
    %y = arith.addf %product, %size : f32
    simt.store %p, %y if %inside : !llvm.ptr<1>, f32
    gpu.return
  }

  // CHECK-LABEL: .kernel "lanes"
  gpu.func @lanes(%data: memref<16xf32>, %narrow: memref<16xbf16>) kernel attributes {known_block_size = array<i32: 16, 1, 1>} {
    %t = gpu.thread_id x
    %x = memref.load %data[%t] : memref<16xf32>
    %c8 = arith.constant 8 : i32
    %c16 = arith.constant 16 : i32
    // CHECK: mov (M1_NM, 8) [[S:V[0-9]+]](0,0)<1> [[X:V[0-9]+]](0,8)<1;1,0>
    // CHECK-NEXT: mov (M1_NM, 8) [[S]](0,8)<1> [[X]](0,0)<1;1,0>
    %swapped, %valid = gpu.shuffle xor %x, %c8, %c16 : f32
    // CHECK-NEXT: max (M1_NM, 8)
    // CHECK-NEXT: max (M1_NM, 4)
    // CHECK-NEXT: max (M1_NM, 2)
    // CHECK-NEXT: max (M1_NM, 1)
    %most = gpu.subgroup_reduce maxnumf %swapped : (f32) -> f32
    // CHECK-NEXT: add (M1, 16)
    %y = arith.subf %x, %most : f32
    // Rounding to bf16 is one move.
    // CHECK-NEXT: mov (M1, 16)
    // CHECK-NOT: cmp
    %z = arith.truncf %y : f32 to bf16
    memref.store %z, %narrow[%t] : memref<16xbf16>
    gpu.return
  }
}
