// RUN: kiln-opt %s --tt-inline-calls --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=tt.func

// CHECK-LABEL: tt.func public @kernel
// CHECK-NEXT: %[[TWO:.*]] = arith.addi %arg0, %arg0
// CHECK-NEXT: %[[FOUR:.*]] = arith.addi %[[TWO]], %[[TWO]]
// CHECK-NEXT: tt.store %arg1, %[[FOUR]]
tt.func public @kernel(%x: i32, %p: !tt.ptr<i32>) {
  %0 = tt.call @quadruple(%x) : (i32) -> i32
  tt.store %p, %0 : !tt.ptr<i32>
  tt.return
}
tt.func private @quadruple(%x: i32) -> i32 attributes {noinline = true} {
  %0 = tt.call @double(%x) : (i32) -> i32
  %1 = tt.call @double(%0) : (i32) -> i32
  tt.return %1 : i32
}
tt.func private @double(%x: i32) -> i32 {
  %0 = arith.addi %x, %x : i32
  tt.return %0 : i32
}

// -----

tt.func public @ping() {
  tt.call @pong() : () -> ()
  tt.return
}
tt.func private @pong() {
  // expected-error @+1 {{the call of @ping is recursive}}
  tt.call @ping() : () -> ()
  tt.return
}
