// RUN: kiln-opt %s --canonicalize | kiln-opt | FileCheck %s

// The mask and the result are derived from the pointers, encoding included.
// CHECK-LABEL: @access
// CHECK: tt.load %{{.*}} : tensor<4x!tt.ptr<f32, 3>, "a">
tt.func @access(%p: tensor<4x!tt.ptr<f32, 3>, "a">, %m: tensor<4xi1, "a">) -> tensor<4xf32, "a"> {
  %0 = tt.load %p, %m : tensor<4x!tt.ptr<f32, 3>, "a">
  tt.return %0 : tensor<4xf32, "a">
}

// CHECK-LABEL: @no_folding_across_encodings
// CHECK-NEXT: tt.reshape
// CHECK-NEXT: tt.reshape
// CHECK-NEXT: tt.trans
// CHECK-NEXT: tt.broadcast
// CHECK-NEXT: tt.join
// CHECK-NEXT: tt.split {{.*}} -> tensor<4xf32, "g">
tt.func @no_folding_across_encodings(%t: tensor<4xf32, "a">) -> tensor<4xf32, "g"> {
  %0 = tt.reshape %t : tensor<4xf32, "a"> -> tensor<4xf32, "b">
  %1 = tt.reshape %0 : tensor<4xf32, "b"> -> tensor<4xf32, "c">
  %2 = tt.trans %1 {order = array<i32: 0>} : tensor<4xf32, "c"> -> tensor<4xf32, "d">
  %3 = tt.broadcast %2 : tensor<4xf32, "d"> -> tensor<4xf32, "e">
  %4 = tt.join %3, %3 : tensor<4xf32, "e"> -> tensor<4x2xf32, "f">
  %5, %6 = tt.split %4 : tensor<4x2xf32, "f"> -> tensor<4xf32, "g">
  tt.return %5 : tensor<4xf32, "g">
}

// CHECK-LABEL: @compute
// CHECK: tensor<4x4xf32, "a"> * tensor<4x4xf32, "b"> -> tensor<4x4xf32, "c">
// CHECK: (tensor<4x4xf32, "c">) -> tensor<4xf32, "d">
tt.func @compute(%a: tensor<4x4xf32, "a">, %b: tensor<4x4xf32, "b">, %c: tensor<4x4xf32, "c">) -> tensor<4xf32, "d"> {
  %0 = tt.dot %a, %b, %c : tensor<4x4xf32, "a"> * tensor<4x4xf32, "b"> -> tensor<4x4xf32, "c">
  %1 = "tt.reduce"(%0) <{axis = 0 : i32}> ({
  ^bb0(%x: f32, %y: f32):
    %sum = arith.addf %x, %y : f32
    tt.reduce.return %sum : f32
  }) : (tensor<4x4xf32, "c">) -> tensor<4xf32, "d">
  tt.return %1 : tensor<4xf32, "d">
}
