// RUN: kiln-opt %s --tt-normalize --set-target=chip=sm_80 --tile-specialize-descriptors | FileCheck %s

// CHECK-LABEL: @argument_guarded
// CHECK-SAME: i64 {tt.divisibility = 8 : i32, tt.param = "stride(0,0)"}
// CHECK-SAME: simt.guard = "stride(0, 0) % 8 == 0 && stride(0, 1) == 1"
// CHECK-LABEL: @argument(
// CHECK-SAME: i64 {tt.param = "stride(0,0)"}
tt.func public @argument(%d: !tt.tensordesc<tensor<8x16xi16>>) {
  %c0 = arith.constant 0 : i32
  %x = arith.constant dense<1> : tensor<8x16xi16>
  tt.descriptor_store %d[%c0, %c0], %x : !tt.tensordesc<tensor<8x16xi16>>, tensor<8x16xi16>
  tt.return
}
