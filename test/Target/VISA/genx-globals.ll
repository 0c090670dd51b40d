; Values are computed in their globals' own variables, wherever that is safe.
; RUN: kiln compile %s --target xe3p --emit visa -o - | FileCheck %s

@weights = internal global <128 x i32> undef #0
@exponents = internal global <64 x i8> undef, align 64 #0
@halves = internal global <128 x half> undef #0
@inputs = internal global <64 x i32> undef #0
@packed = internal global <128 x i16> undef #0
@counts = internal global <32 x i32> undef #0

; CHECK-LABEL: .kernel "scaled"
; CHECK-DAG: .decl [[HALVES:V[0-9]+]] v_type=G type=hf num_elts=128 align=GRF
; CHECK-DAG: .decl [[WORDS:V[0-9]+]] v_type=G type=w num_elts=128 align=GRF
; CHECK-DAG: .decl [[PACKED:V[0-9]+]] v_type=G type=bf num_elts=128 align=wordx32 alias=<[[WORDS]], 0>
; CHECK-DAG: .decl [[B:V[0-9]+]] v_type=G type=ud num_elts=128
; CHECK-DAG: .decl [[A:V[0-9]+]] v_type=G type=ud num_elts=64
; CHECK-DAG: .decl [[E:V[0-9]+]] v_type=G type=ub num_elts=64
; CHECK: L1:
define dllexport void @scaled() {
  %b = call <128 x i32> @llvm.genx.vload.v128i32.p0(ptr @weights)
  %a = load volatile <64 x i32>, ptr @inputs
  %e = call <64 x i8> @llvm.genx.vload.v64i8.p0(ptr @exponents)

  ; CHECK-NEXT: bdpas.hf.hf.8.8 (M1, 16) [[HALVES]].0 %null.0 [[B]].0 [[A]].0 [[E]](0,48) %null(0,0)
  %e16 = call <16 x i8> @llvm.genx.rdregioni.v16i8.v64i8.i16(<64 x i8> %e, i32 0, i32 16, i32 1, i16 48, i32 undef)
  %1 = call <128 x half> @llvm.genx.bdpas.hf(<128 x half> zeroinitializer, <128 x i32> %b, <64 x i32> %a, <16 x i8> %e16, <8 x i8> splat (i8 127), i32 10, i32 10, i32 8, i32 8)
  store volatile <128 x half> %1, ptr @halves

  ; CHECK-NEXT: bdpas.e2m1.e2m1.8.8 (M1, 16) [[PACKED]].0 [[PACKED]].0 [[B]].0 [[A]].0 [[E]](0,16) [[E]](0,8)
  %e32 = call <32 x i8> @llvm.genx.rdregioni.v32i8.v64i8.i16(<64 x i8> %e, i32 32, i32 16, i32 1, i16 16, i32 undef)
  %e8x2 = call <16 x i8> @llvm.genx.rdregioni.v16i8.v64i8.i16(<64 x i8> %e, i32 32, i32 8, i32 1, i16 8, i32 undef)
  %c = load volatile <128 x i16>, ptr @packed
  %2 = call <128 x i16> @llvm.genx.bdpas.fp4(<128 x i16> %c, <128 x i32> %b, <64 x i32> %a, <32 x i8> %e32, <16 x i8> %e8x2, i32 15, i32 15, i32 8, i32 8)
  store volatile <128 x i16> %2, ptr @packed

  ; Without scales it is the plain instruction.
  ; CHECK-NEXT: {{ }}dpas.hf8.bf8.8.8 (M1, 16) [[PACKED]].0 [[PACKED]].0
  %3 = call <128 x i16> @llvm.genx.bdpas.fp8(<128 x i16> %2, <128 x i32> %b, <64 x i32> %a, <16 x i8> splat (i8 127), <8 x i8> splat (i8 127), i32 14, i32 11, i32 8, i32 8)
  store volatile <128 x i16> %3, ptr @packed
  ; CHECK-NEXT: L2:
  ret void
}

; CHECK-LABEL: .kernel "part"
; CHECK: L1:
; CHECK-NEXT: add (M1_NM, 16) V32(1,0)<1> V32(1,0)<1;1,0> V32(0,1)<0;1,0>
; CHECK-NEXT: L2:
define dllexport void @part() {
  %all = load volatile <32 x i32>, ptr @counts
  %high = call <16 x i32> @llvm.genx.rdregioni.v16i32(<32 x i32> %all, i32 0, i32 16, i32 1, i16 64, i32 undef)
  %step = call <16 x i32> @llvm.genx.rdregioni.v16i32(<32 x i32> %all, i32 0, i32 1, i32 0, i16 4, i32 undef)
  %sum = add <16 x i32> %high, %step
  %new = call <32 x i32> @llvm.genx.wrregioni.v32i32(<32 x i32> %all, <16 x i32> %sum, i32 0, i32 16, i32 1, i16 64, i32 undef, i1 true)
  store volatile <32 x i32> %new, ptr @counts
  ret void
}

; What was loaded outlives a store, so it is a copy.
; CHECK-LABEL: .kernel "outlives"
; CHECK: mov (M1_NM, 32) [[OLD:V[0-9]+]](0,0)<1> V32(0,0)<1;1,0>
; CHECK-NEXT: mov (M1_NM, 32) V32(0,0)<1> 0x0:d
; CHECK-NEXT: shl (M1_NM, 32) V32(0,0)<1> [[OLD]](0,0)<1;1,0> 0x2:d
define dllexport void @outlives() {
  %old = load volatile <32 x i32>, ptr @counts
  store volatile <32 x i32> zeroinitializer, ptr @counts
  %new = shl <32 x i32> %old, splat (i32 2)
  store volatile <32 x i32> %new, ptr @counts
  ret void
}

declare <128 x i32> @llvm.genx.vload.v128i32.p0(ptr)
declare <64 x i8> @llvm.genx.vload.v64i8.p0(ptr)
declare <16 x i8> @llvm.genx.rdregioni.v16i8.v64i8.i16(<64 x i8>, i32, i32, i32, i16, i32)
declare <32 x i8> @llvm.genx.rdregioni.v32i8.v64i8.i16(<64 x i8>, i32, i32, i32, i16, i32)
declare <16 x i32> @llvm.genx.rdregioni.v16i32(<32 x i32>, i32, i32, i32, i16, i32)
declare <32 x i32> @llvm.genx.wrregioni.v32i32(<32 x i32>, <16 x i32>, i32, i32, i32, i16, i32, i1)
declare <128 x half> @llvm.genx.bdpas.hf(<128 x half>, <128 x i32>, <64 x i32>, <16 x i8>, <8 x i8>, i32, i32, i32, i32)
declare <128 x i16> @llvm.genx.bdpas.fp4(<128 x i16>, <128 x i32>, <64 x i32>, <32 x i8>, <16 x i8>, i32, i32, i32, i32)
declare <128 x i16> @llvm.genx.bdpas.fp8(<128 x i16>, <128 x i32>, <64 x i32>, <16 x i8>, <8 x i8>, i32, i32, i32, i32)

attributes #0 = { "genx_volatile" }
