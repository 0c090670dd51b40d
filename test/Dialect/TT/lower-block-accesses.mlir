// RUN: kiln-opt %s --tt-lower-block-accesses --canonicalize --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s

// Only the offset changes, so only it is carried.
// CHECK-LABEL: @carried
// CHECK: scf.for {{.*}} -> (i64)
// CHECK: %[[MASK:.*]] = arith.andi
// CHECK: tt.store %{{.*}}, %arg4, %[[MASK]] : tensor<8x!tt.ptr<f32>>
// CHECK: } {tt.num_stages = 3 : i32}
tt.func @carried(%base: !tt.ptr<f32>, %n: i64, %i: i32, %j: i32, %t: tensor<8xf32>) {
  %first = tt.make_tensor_ptr %base, [%n], [%n], [%i] {order = array<i32: 0>} : <tensor<8xf32>>
  scf.for %k = %i to %j step %j iter_args(%w = %first) -> !tt.ptr<tensor<8xf32>> : i32 {
    tt.store %w, %t {boundaryCheck = array<i32: 0>} : !tt.ptr<tensor<8xf32>>
    %next = tt.advance %w, [%j] : <tensor<8xf32>>
    scf.yield %next : !tt.ptr<tensor<8xf32>>
  } {tt.num_stages = 3 : i32}
  tt.return
}

// CHECK-LABEL: @unchecked
// CHECK: tt.load %{{[0-9]+}} evictionPolicy = evict_last : tensor<8x!tt.ptr<f32>>
tt.func @unchecked(%base: !tt.ptr<f32>, %n: i64, %i: i32) -> tensor<8xf32> {
  %w = tt.make_tensor_ptr %base, [%n], [%n], [%i] {order = array<i32: 0>} : <tensor<8xf32>>
  %0 = tt.load %w evictionPolicy = evict_last : !tt.ptr<tensor<8xf32>>
  tt.return %0 : tensor<8xf32>
}

// CHECK-LABEL: @options
// CHECK-SAME: %[[PADS:[^:]*]]: i32 {tt.param = "pads_with_nan(0)"},
// CHECK-SAME: %[[ROUNDS:[^:]*]]: i32 {tt.param = "rounds_to_tf32(0)"},
// CHECK: %[[IS_NAN:.*]] = arith.cmpi ne, %[[PADS]]
// CHECK: %[[IS_TF32:.*]] = arith.cmpi ne, %[[ROUNDS]]
// CHECK: %[[OTHER:.*]] = arith.select %[[IS_NAN]]
// CHECK: %[[BLOCK:.*]] = tt.load %{{.*}}, %{{.*}}, %[[OTHER]]
// CHECK: arith.select %[[IS_TF32]], %{{.*}}, %[[BLOCK]]
tt.func @options(%d: !tt.tensordesc<tensor<8xf32>>, %i: i32) -> tensor<8xf32> {
  %0 = tt.descriptor_load %d[%i] : !tt.tensordesc<tensor<8xf32>> -> tensor<8xf32>
  tt.return %0 : tensor<8xf32>
}

// CHECK-LABEL: @argument
// CHECK-SAME: %arg0: i32 {tt.param = "arg(0)"},
// CHECK-SAME: %arg1: !tt.ptr<i32> {tt.divisibility = 16 : i32, tt.param = "arg(1)"},
// CHECK-SAME: %arg2: i32 {tt.param = "shape(1,0)"},
// CHECK-SAME: %arg3: i64 {tt.param = "stride(1,0)"},
// CHECK-SAME: %arg4: tensor<8xi32> {tt.param = "arg(2)"})
// CHECK: tt.atomic_rmw umax, relaxed, gpu
tt.func @argument(%i: i32, %d: !tt.tensordesc<tensor<8xui32>>, %t: tensor<8xi32>) {
  tt.descriptor_reduce max, %d[%i], %t : !tt.tensordesc<tensor<8xui32>>, tensor<8xi32>
  tt.return
}

// -----

// expected-error @+1 {{a block pointer cannot be a kernel's argument}}
tt.func @block_argument(%w: !tt.ptr<tensor<8xf32>>) {
  tt.return
}

// -----

tt.func @counter(%i: i32, %d: !tt.tensordesc<tensor<8xui32>>, %t: tensor<8xi32>) {
  // expected-error @+1 {{there is no atomic 'inc' to compile to}}
  tt.descriptor_reduce inc, %d[%i], %t : !tt.tensordesc<tensor<8xui32>>, tensor<8xi32>
  tt.return
}
