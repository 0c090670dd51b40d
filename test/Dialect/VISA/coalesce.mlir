// RUN: kiln-opt %s --visa-coalesce --visa-erase-dead-code --visa-print -o /dev/null | FileCheck %s

// CHECK-LABEL: .kernel "into_a_part"
// CHECK: _main_0:
// CHECK-NEXT: add (M1_NM, 16) V32(1,0)<1> V32(1,0)<1;1,0> V32(0,0)<1;1,0>
// CHECK-NEXT: END:
visa.kernel "into_a_part" for "pvc" {
  %global = visa.decl 32 x d align GRF observed
  %sum = visa.decl 16 x d align GRF
  %unread = visa.decl 16 x d align GRF
  %low = visa.region %global[0] <1, 1, 0>
  %high = visa.region %global[16] <1, 1, 0>
  %s = visa.region %sum[0] <1, 1, 0>
  %u = visa.region %unread[0] <1, 1, 0>
  visa.alu add (M1_NM, 16) %s = %high, %low
  visa.alu mul (M1_NM, 16) %u = %s, %s
  visa.alu mov (M1_NM, 16) %high = %s
  visa.ret
}

// The old value is read after the new one is made, in the next round too.
// CHECK-LABEL: .kernel "still_needed"
// CHECK: add (M1_NM, 1) [[NEW:V[0-9]+]]
// CHECK: mov (M1_NM, 1) V32(0,0)<1> [[NEW]]
visa.kernel "still_needed" for "pvc" {
  %global = visa.decl 1 x d align dword observed
  %p = visa.predicate 1
  %g = visa.region %global[0] <0, 1, 0>
  visa.jmp ^loop
^loop:
  %next = visa.decl 1 x d align dword
  %n = visa.region %next[0] <0, 1, 0>
  visa.alu add (M1_NM, 1) %n = %g, %g
  visa.cmp eq (M1_NM, 1) %p = %n, %n
  visa.branch %p, ^loop, ^exit
^exit:
  visa.alu mov (M1_NM, 1) %g = %n
  visa.ret
}

// A dpas may overwrite its accumulator, but not A or B.
// CHECK-LABEL: .kernel "mma"
// CHECK: dpas.s8.s8.8.8 (M1, 16) V32.0 V32.0 V33.0
// CHECK-NEXT: dpas.s8.s8.8.8 (M1, 16) V34.0 %null.0 V32.0
visa.kernel "mma" for "pvc" {
  %acc = visa.decl 128 x d align GRF observed
  %operands = visa.decl 128 x d align GRF observed
  %first = visa.decl 128 x d align GRF
  %second = visa.decl 128 x d align GRF
  %c = visa.region %acc[0] <1, 1, 0>
  %f = visa.region %operands[0] <1, 1, 0>
  %x = visa.region %first[0] <1, 1, 0>
  %y = visa.region %second[0] <1, 1, 0>
  %c1 = visa.region %acc[32] <1, 1, 0>
  %c2 = visa.region %acc[64] <1, 1, 0>
  %c3 = visa.region %acc[96] <1, 1, 0>
  %x1 = visa.region %first[32] <1, 1, 0>
  %x2 = visa.region %first[64] <1, 1, 0>
  %x3 = visa.region %first[96] <1, 1, 0>
  visa.dpas %x = %f : s8, %f : s8 rows 8 plus %c
  visa.alu mov (M1_NM, 32) %c = %x
  visa.alu mov (M1_NM, 32) %c1 = %x1
  visa.alu mov (M1_NM, 32) %c2 = %x2
  visa.alu mov (M1_NM, 32) %c3 = %x3
  visa.dpas %y = %c : s8, %f : s8 rows 8
  visa.alu mov (M1_NM, 32) %c = %y
  visa.ret
}

// The first branch runs while the other's channels wait, and still need `old`.
// CHECK-LABEL: .kernel "waiting_channels"
// CHECK: L1:
// CHECK-NEXT: add (M1_NM, 1) [[NEW:V[0-9]+]]
// CHECK-NEXT: mov (M1_NM, 1)
visa.kernel "waiting_channels" for "pvc" attributes {lanes = 16 : i32} {
  %old = visa.decl 1 x d align dword observed
  %new = visa.decl 1 x d align dword
  %p = visa.predicate 16
  %o = visa.region %old[0] <0, 1, 0>
  %n = visa.region %new[0] <0, 1, 0>
  visa.branch divergent %p, ^first, ^second
^first:
  visa.alu add (M1_NM, 1) %n = %o, %o
  visa.alu mov (M1_NM, 1) %o = %n
  visa.ret
^second:
  visa.ret
}
