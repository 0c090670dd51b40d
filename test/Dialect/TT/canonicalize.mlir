// RUN: kiln-opt %s --canonicalize --cse | FileCheck %s

// CHECK-LABEL: @constant_splat
// CHECK-NEXT: arith.constant dense<3> : tensor<4x8xi32>
// CHECK-NEXT: tt.return
tt.func @constant_splat() -> tensor<4x8xi32> {
  %0 = tt.make_range {start = 3 : i32, end = 4 : i32} : tensor<1xi32>
  %1 = tt.unsplat %0 : tensor<1xi32>
  %2 = tt.splat %1 : i32 -> tensor<4x1xi32>
  %3 = tt.broadcast %2 : tensor<4x1xi32> -> tensor<4x8xi32>
  tt.return %3 : tensor<4x8xi32>
}

// CHECK-LABEL: @rearranged_splat
// CHECK-NEXT: tt.splat %arg0 : f32 -> tensor<32xf32>
// CHECK-NEXT: tt.return
tt.func @rearranged_splat(%x: f32) -> tensor<32xf32> {
  %0 = tt.splat %x : f32 -> tensor<4xf32>
  %1 = tt.expand_dims %0 {axis = 1 : i32} : tensor<4xf32> -> tensor<4x1xf32>
  %2 = tt.broadcast %1 : tensor<4x1xf32> -> tensor<4x8xf32>
  %3 = tt.trans %2 {order = array<i32: 1, 0>} : tensor<4x8xf32> -> tensor<8x4xf32>
  %4 = tt.reshape %3 : tensor<8x4xf32> -> tensor<32xf32>
  tt.return %4 : tensor<32xf32>
}

// CHECK-LABEL: @round_trips
// CHECK-NEXT: tt.return %arg0
tt.func @round_trips(%t: tensor<4xf32>, %u: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tt.reshape %t : tensor<4xf32> -> tensor<2x2xf32>
  %1 = tt.reshape %0 : tensor<2x2xf32> -> tensor<4xf32>
  %2 = tt.bitcast %1 : tensor<4xf32> -> tensor<4xi32>
  %3 = tt.bitcast %2 : tensor<4xi32> -> tensor<4xf32>
  %4 = tt.join %u, %3 : tensor<4xf32> -> tensor<4x2xf32>
  %5, %6 = tt.split %4 : tensor<4x2xf32> -> tensor<4xf32>
  tt.return %6 : tensor<4xf32>
}

// CHECK-LABEL: @two_transpositions
// CHECK-NEXT: tt.trans %arg0 {order = array<i32: 2, 1, 0>}
// CHECK-NEXT: tt.return
tt.func @two_transpositions(%t: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %0 = tt.trans %t {order = array<i32: 1, 2, 0>} : tensor<2x2x2xf32> -> tensor<2x2x2xf32>
  %1 = tt.trans %0 {order = array<i32: 1, 0, 2>} : tensor<2x2x2xf32> -> tensor<2x2x2xf32>
  tt.return %1 : tensor<2x2x2xf32>
}

// CHECK-LABEL: @same_pointer
// CHECK-NEXT: tt.return %arg0
tt.func @same_pointer(%p: !tt.ptr<f32>) -> !tt.ptr<f32> {
  %zero = arith.constant 0 : i32
  %0 = tt.addptr %p, %zero : !tt.ptr<f32>, i32
  %1 = tt.ptr_to_int %0 : !tt.ptr<f32> -> i64
  %2 = tt.int_to_ptr %1 : i64 -> !tt.ptr<f32>
  tt.return %2 : !tt.ptr<f32>
}

// CHECK-LABEL: @true_masks
// CHECK-NEXT: %[[X:.*]] = tt.load %arg0 :
// CHECK-NEXT: tt.store %arg0, %[[X]] :
// CHECK-NEXT: tt.atomic_rmw fadd, relaxed, gpu, %arg0, %[[X]] :
// CHECK-NEXT: tt.return
tt.func @true_masks(%p: !tt.ptr<f32>, %other: f32) {
  %true = arith.constant true
  %0 = tt.load %p, %true, %other : !tt.ptr<f32>
  tt.store %p, %0, %true : !tt.ptr<f32>
  %1 = tt.atomic_rmw fadd, relaxed, gpu, %p, %0, %true : (!tt.ptr<f32>, f32, i1) -> f32
  tt.assert %true, "holds" : i1
  tt.return
}

// CHECK-LABEL: @false_masks
// CHECK-NEXT: %[[ZERO:.*]] = arith.constant 0.0
// CHECK-NEXT: tt.return %arg1, %[[ZERO]]
tt.func @false_masks(%p: !tt.ptr<f32>, %other: f32) -> (f32, f32) {
  %false = arith.constant false
  %0 = tt.load %p, %false, %other : !tt.ptr<f32>
  %1 = tt.load %p, %false : !tt.ptr<f32>
  tt.store %p, %0, %false : !tt.ptr<f32>
  tt.return %0, %1 : f32, f32
}

// CHECK-LABEL: @only_effects_stay
// CHECK-NEXT: isVolatile
// CHECK-NEXT: isVolatile
// CHECK-NEXT: "impure"
// CHECK-NEXT: tt.assert
// CHECK-NEXT: tt.print
// CHECK-NEXT: tt.return
tt.func @only_effects_stay(%p: !tt.ptr<f32>, %c: i1) {
  %0 = tt.load %p : !tt.ptr<f32>
  %1 = tt.load %p {isVolatile = true} : !tt.ptr<f32>
  %2 = tt.load %p {isVolatile = true} : !tt.ptr<f32>
  %3 = tt.elementwise_inline_asm "pure" {constraints = "=r", packed_element = 1 : i32, pure = true} -> i32
  %4 = tt.elementwise_inline_asm "impure" {constraints = "=r", packed_element = 1 : i32, pure = false} -> i32
  tt.assert %c, "message" : i1
  tt.print "text" {hex = false, isSigned = array<i32>}
  tt.return
}
