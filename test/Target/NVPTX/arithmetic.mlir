// RUN: kiln compile %s --target sm_90a --emit ptx -o - | FileCheck %s
// RUN: kiln compile %s --target sm_90a --no-fma --emit ptx -o - | FileCheck %s --check-prefix=STRICT
// RUN: kiln compile %s --target sm_52,sm_75,sm_80,sm_90a -o %t

gpu.module @m {
  // CHECK-LABEL: .entry bf16_pairs(
  // CHECK: ld.global.b32 [[PAIR:%r[0-9]+]]
  // CHECK-NEXT: mul.rn.bf16x2 [[SQUARE:%r[0-9]+]], [[PAIR]], [[PAIR]];
  // CHECK-NEXT: shl.b32 %r{{[0-9]+}}, [[SQUARE]], 16;
  // CHECK-NEXT: and.b32 %r{{[0-9]+}}, [[SQUARE]], -65536;
  // CHECK-COUNT-2: ex2.approx.f32
  // CHECK-NEXT: cvt.rn.bf16x2.f32
  // CHECK-NEXT: st.global.b32
  gpu.func @bf16_pairs(%p: !llvm.ptr<1>) kernel {
    %0 = simt.load %p : !llvm.ptr<1> -> vector<2xbf16>
    %1 = arith.mulf %0, %0 : vector<2xbf16>
    %2 = math.exp %1 : vector<2xbf16>
    simt.store %p, %2 : !llvm.ptr<1>, vector<2xbf16>
    gpu.return
  }

  // CHECK-LABEL: .entry float8_pairs(
  // CHECK: cvt.rn.f16x2.e4m3x2
  // CHECK-DAG: cvt.f32.f16
  // CHECK: cvt.rn.satfinite.e5m2x2.f32 t, {{.*}}; cvt.u32.u16
  gpu.func @float8_pairs(%p: !llvm.ptr<1>) kernel {
    %0 = simt.load %p : !llvm.ptr<1> -> vector<2xf8E4M3FN>
    %1 = arith.extf %0 : vector<2xf8E4M3FN> to vector<2xf32>
    %2 = arith.truncf %1 : vector<2xf32> to vector<2xf8E5M2>
    simt.store %p, %2 : !llvm.ptr<1>, vector<2xf8E5M2>
    gpu.return
  }

  // CHECK-LABEL: .entry shared_divisor(
  // CHECK-NOT: div.
  // CHECK: rcp.approx.ftz.f32
  // CHECK-NOT: {{div\.|rcp\.}}
  gpu.func @shared_divisor(%p: !llvm.ptr<1>, %y: f32) kernel {
    %x = simt.load %p : !llvm.ptr<1> -> vector<4xf32>
    %ys = vector.broadcast %y : f32 to vector<4xf32>
    %0 = arith.divf %x, %ys : vector<4xf32>
    simt.store %p, %0 : !llvm.ptr<1>, vector<4xf32>
    gpu.return
  }

  // CHECK-LABEL: .entry single_instructions(
  // CHECK: rcp.approx.ftz.f32
  // CHECK: max.NaN.f32
  // CHECK: fma.rn.f32
  // CHECK: div.rn.f32
  // STRICT-LABEL: .entry single_instructions(
  // STRICT: mul.rn.f32
  // STRICT: add.rn.f32
  gpu.func @single_instructions(%p: !llvm.ptr<1>, %x: f32, %y: f32) kernel {
    %0 = arith.divf %x, %y : f32
    %1 = arith.maximumf %0, %y : f32
    %2 = arith.mulf %1, %y : f32
    %3 = arith.addf %2, %x : f32
    %4 = simt.math "fdiv_rn"(%3, %x) : (f32, f32) -> f32
    simt.store %p, %4 : !llvm.ptr<1>, f32
    gpu.return
  }

  // CHECK-LABEL: .entry assembly(
  // CHECK: ld.global.b32 [[BYTES:%r[0-9]+]]
  // CHECK: shl.b32 [[SHIFTED:%r[0-9]+]], [[BYTES]], 8;
  // CHECK: st.global.b32 [%rd{{[0-9]+}}], [[SHIFTED]];
  gpu.func @assembly(%p: !llvm.ptr<1>) kernel {
    %eight = arith.constant 8 : i32
    %0 = simt.load %p : !llvm.ptr<1> -> vector<4xi8>
    %1 = simt.inline_asm pure "shl.b32 $0, $1, $2;", "=r,r,n"(%0, %eight) : (vector<4xi8>, i32) -> vector<4xi8>
    simt.store %p, %1 : !llvm.ptr<1>, vector<4xi8>
    gpu.return
  }
}
