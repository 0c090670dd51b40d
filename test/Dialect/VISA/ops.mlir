// Every op survives a round trip, and has its spelling in vISA's text.
// RUN: kiln-opt %s | kiln-opt --visa-print -o /dev/null | FileCheck %s

// CHECK-LABEL: .kernel "lanes"
visa.kernel "lanes" for "pvc" attributes {lanes = 16 : i32, sharedBytes = 1025 : i32, constants = "\01\FF"} {
  // CHECK-NEXT: .decl V32 v_type=G type=q num_elts=1 align=qword
  // CHECK-NEXT: .decl V33 v_type=G type=f num_elts=64 align=GRF
  // CHECK-NEXT: .decl V34 v_type=G type=uq num_elts=16 align=GRF
  // CHECK-NEXT: .decl V35 v_type=G type=uw num_elts=32 align=wordx32 alias=<V33, 64>
  // CHECK-NEXT: .decl A0 v_type=A num_elts=16
  // CHECK-NEXT: .decl P1 v_type=P num_elts=16
  // CHECK-NEXT: .input V32 offset=256 size=8 // buffer 0
  // CHECK-NEXT: // constants 01FF
  // CHECK: .kernel_attr SimdSize=16
  // CHECK: .kernel_attr SLMSize=2
  %base = visa.decl 1 x q align qword
  %rows = visa.decl 64 x f align GRF
  %addresses = visa.decl 16 x uq align GRF
  %words = visa.alias %rows + 64 as 32 x uw
  %a = visa.address 16
  %p = visa.predicate 16
  visa.input %base at 256 = buffer 0

  %row = visa.region %rows[0] <1, 1, 0>
  %pairs = visa.region %rows[17] <4, 2, 1> negated absolute
  %w = visa.region %words[0] <1, 1, 0>
  %where = visa.region %addresses[0] <1, 1, 0>
  %one = visa.imm 0x3f800000 as f
  %count = visa.count
  %id = visa.register group_id_y
  %picked = visa.indirect %a in %rows <1, 1, 0>

  // CHECK: mov (M1_NM, 8) V35(0,0)<1> 0x76543210:uv
  visa.alu mov (M1_NM, 8) %w = %count
  // CHECK: cmp.lt (M1, 16) P1 V33(0,0)<1;1,0> 0x3f800000:f
  visa.cmp lt (M1, 16) %p = %row, %one
  // CHECK: not (M1_NM, 16) P1 P1
  visa.logic not %p = %p
  // CHECK: (!P1) add (M3, 8) V33(0,0)<1> (-abs)V33(1,1)<4;2,1> 0x3f800000:f
  visa.alu add (M3, 8) %row = %pairs, %one if %p inverted
  // CHECK: bfn.x0c (M1, 16) V35(0,0)<1> V35(0,0)<1;1,0> V35(0,0)<1;1,0> %group_id_y(0,0)<0;1,0>
  visa.alu bfn table 12 (M1, 16) %w = %w, %w, %id
  // CHECK: addr_add (M1_NM, 16) A0(0)<1> &V33[128] V35(0,0)<1;1,0>
  visa.addr_add %a = %rows[128] + %w
  // CHECK: mov (M1, 16) V33(0,0)<1> r[A0(0),0]<1,0>:f
  visa.alu mov (M1, 16) %row = %picked
  visa.jmp ^loop
// CHECK-NEXT: L1:
^loop:
  // CHECK: (P1) lsc_load.ugm.uc.uc (M1, 16) V33.0:d32x4 flat[V34.0-0x10]:a64
  visa.load ugm (M1, 16) 4 x 4 %row = [%where + -16] if %p uncached
  // CHECK: lsc_load.ugm (M1_NM, 1) V33.0:d32x64t flat[V34.0]:a64
  visa.load ugm (M1_NM, 1) 64 x 4 %row = [%where + 0]
  // CHECK: lsc_store.slm (M1, 16) flat[V35.0+0x2]:a32 V33.0:d16c32
  visa.store slm (M1, 16) 1 x 2 [%w + 2] = %row
  // CHECK: lsc_atomic_fadd.ugm (M1, 16) %null.0:d32 flat[V34.0]:a64 V33.0 %null.0
  visa.atomic fadd ugm (M1, 16) 1 x 4 [%where + 0], %row
  // CHECK: lsc_atomic_icas.ugm (M1, 16) V33.0:d32 flat[V34.0]:a64 V33.0 V35.0
  visa.atomic icas ugm (M1, 16) 1 x 4 [%where + 0], %row, %w to %row
  // CHECK: lsc_fence.ugm.invalidate.gpu
  visa.fence ugm invalidate gpu
  // CHECK: barrier
  visa.barrier
  // CHECK-NEXT: (!P1) goto (M1, 16) L1
  visa.branch divergent %p, ^exit, ^loop
^exit:
  // CHECK: ret (M1, 1)
  visa.ret
}

// CHECK-LABEL: .kernel "thread"
// CHECK: .kernel_attr Target="cm"
visa.kernel "thread" for "xe3p" {
  %acc = visa.decl 128 x f align GRF observed
  %operands = visa.decl 128 x ud align GRF
  %scales = visa.decl 64 x ub align GRF
  %d = visa.region %acc[0] <1, 1, 0>
  %b = visa.region %operands[0] <1, 1, 0>
  %a = visa.region %operands[64] <1, 1, 0>
  %s = visa.region %scales[24] <1, 1, 0>
  // CHECK: dpas.hf8.bf8.8.4 (M1, 16) V32.0 %null.0 V33.0 V33(4,0)
  visa.dpas %d = %b : hf8, %a : bf8 rows 4
  // CHECK: bdpas.e2m1.e2m1.8.8 (M1, 16) V32.0 V32.0 V33.0 V33.256 %null(0,0) V34(0,24)
  visa.dpas %d = %b : e2m1, %a : e2m1 rows 8 plus %d scale_a %s
  visa.ret
}
