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

// CHECK-LABEL: @loaded(
// CHECK-DAG: arith.andi %{{.*}}, %c-16_i64
// CHECK-DAG: arith.andi %{{.*}}, %c-8_i64
tt.func public @loaded(%bases: !tt.ptr<i64>, %strides: !tt.ptr<i64>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %one = arith.constant 1 : i64
  %x = arith.constant dense<1> : tensor<8x16xi16>
  %address = tt.load %bases : !tt.ptr<i64>
  %base = tt.int_to_ptr %address : i64 -> !tt.ptr<i16>
  %stride = tt.load %strides : !tt.ptr<i64>
  %d = tt.make_tensor_descriptor %base, [%n, %n], [%stride, %one] : <i16>, <tensor<8x16xi16>>
  tt.descriptor_store %d[%c0, %c0], %x : !tt.tensordesc<tensor<8x16xi16>>, tensor<8x16xi16>
  tt.return
}

// A variant can check these.
// CHECK-LABEL: @given(
// CHECK-NOT: arith.andi {{.*}} : i64
tt.func public @given(%base: !tt.ptr<i16>, %stride: i64, %n: i32) {
  %c0 = arith.constant 0 : i32
  %one = arith.constant 1 : i64
  %x = arith.constant dense<1> : tensor<8x16xi16>
  %d = tt.make_tensor_descriptor %base, [%n, %n], [%stride, %one] : <i16>, <tensor<8x16xi16>>
  tt.descriptor_store %d[%c0, %c0], %x : !tt.tensordesc<tensor<8x16xi16>>, tensor<8x16xi16>
  tt.return
}
