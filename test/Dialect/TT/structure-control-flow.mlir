// RUN: kiln-opt %s --tt-structure-control-flow --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not={{[^s]}}cf. --implicit-check-not=index_ \
// RUN:     --implicit-check-not=scf.execute_region

// CHECK-LABEL: @early_return
// CHECK: scf.if %arg0 {
// CHECK-NEXT: } else {
// CHECK-NEXT: tt.store
tt.func @early_return(%c: i1, %p: !tt.ptr<i32>, %x: i32) {
  cf.cond_br %c, ^leave, ^store
^leave:
  tt.return
^store:
  tt.store %p, %x : !tt.ptr<i32>
  tt.return
^unreachable:
  tt.return
}

// CHECK-LABEL: @loop_with_two_exits
// CHECK: scf.while
// CHECK: arith.cmpi eq
// CHECK: scf.if
tt.func @loop_with_two_exits(%p: !tt.ptr<i1>, %a: i32, %b: i32) -> i32 {
  cf.br ^head
^head:
  %0 = tt.load %p : !tt.ptr<i1>
  cf.cond_br %0, ^first, ^latch
^latch:
  %1 = tt.load %p : !tt.ptr<i1>
  cf.cond_br %1, ^second, ^head
^first:
  tt.return %a : i32
^second:
  tt.return %b : i32
}

// CHECK-LABEL: @combiner
// CHECK: %[[PICKED:.*]] = scf.if
// CHECK: tt.reduce.return %[[PICKED]]
tt.func @combiner(%t: tensor<4xi1>) -> i1 {
  %0 = "tt.reduce"(%t) <{axis = 0 : i32}> ({
  ^bb0(%a: i1, %b: i1):
    cf.cond_br %a, ^first, ^second
  ^first:
    tt.reduce.return %a : i1
  ^second:
    tt.reduce.return %b : i1
  }) : (tensor<4xi1>) -> i1
  tt.return %0 : i1
}

// CHECK-LABEL: @region
// CHECK-NEXT: tt.return %arg0
tt.func @region(%x: i32) -> i32 {
  %0 = scf.execute_region -> i32 {
    scf.yield %x : i32
  }
  tt.return %0 : i32
}

// No byte is 259, although 3 has its low bits.
// CHECK-LABEL: @wide_case
// CHECK: arith.index_castui
// CHECK: arith.index_cast
// CHECK: arith.constant 259 : i64
tt.func @wide_case(%flag: i8, %p: !tt.ptr<i8>) {
  %index = arith.index_castui %flag : i8 to index
  scf.index_switch %index
  case 259 {
    tt.store %p, %flag : !tt.ptr<i8>
    scf.yield
  }
  default {
  }
  tt.return
}

// -----

tt.func @endless() {
  cf.br ^again
^again:
  // expected-error @+1 {{this loop has no exit}}
  cf.br ^again
}
