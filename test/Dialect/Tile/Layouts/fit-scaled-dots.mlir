// RUN: kiln-opt %s --set-target=chip=sm_80 --tile-fit-scaled-dots | FileCheck %s --check-prefixes=CHECK,PLAIN
// RUN: kiln-opt %s --set-target=chip=xe3p --tile-fit-scaled-dots | FileCheck %s --check-prefixes=CHECK,SCALED

// CHECK-LABEL: @packed
// PLAIN: tt.dot {{.*}} : tensor<16x64xbf16> * tensor<64x8xbf16>
// SCALED-NEXT: tt.dot_scaled %arg0 scale %arg1, %arg2 scale %arg3, %arg4 lhs = e2m1 rhs = e2m1
tt.func @packed(%a: tensor<16x32xi8>, %s: tensor<16x2xi8>, %b: tensor<32x8xi8>, %t: tensor<8x2xi8>, %c: tensor<16x8xf32>) -> tensor<16x8xf32> {
  %0 = tt.dot_scaled %a scale %s, %b scale %t, %c lhs = e2m1 rhs = e2m1
      : tensor<16x32xi8>, tensor<16x2xi8> * tensor<32x8xi8>, tensor<8x2xi8> -> tensor<16x8xf32>
  tt.return %0 : tensor<16x8xf32>
}

// CHECK-LABEL: @mixed
// SCALED: %[[ONE:.*]] = arith.constant dense<127> : tensor<8x2xi8>
// SCALED: tt.dot_scaled %{{.*}} scale %arg1, %arg2 scale %[[ONE]], %arg3 lhs = e4m3 rhs = e5m2
tt.func @mixed(%a: tensor<16x32xi8>, %s: tensor<16x2xi8>, %b: tensor<64x8xf8E5M2>, %c: tensor<16x8xf32>) -> tensor<16x8xf32> {
  %0 = tt.dot_scaled %a scale %s, %b, %c lhs = e2m1 rhs = e5m2
      : tensor<16x32xi8>, tensor<16x2xi8> * tensor<64x8xf8E5M2> -> tensor<16x8xf32>
  tt.return %0 : tensor<16x8xf32>
}

// bf16 would round an f16 factor. The instruction's runs are half as long as those given.
// CHECK-LABEL: @half
// PLAIN: tt.dot {{.*}} : tensor<16x64xf32> * tensor<64x8xf32>
// SCALED: tt.dot_scaled {{.*}} : tensor<16x64xf16>, tensor<16x4xi8> * tensor<64x8xf16>, tensor<8x4xi8>
tt.func @half(%a: tensor<16x32xi8>, %s: tensor<16x2xi8>, %b: tensor<64x8xf16>, %c: tensor<16x8xf32>) -> tensor<16x8xf32> {
  %0 = tt.dot_scaled %a scale %s, %b, %c lhs = e2m1 rhs = fp16
      : tensor<16x32xi8>, tensor<16x2xi8> * tensor<64x8xf16> -> tensor<16x8xf32>
  tt.return %0 : tensor<16x8xf32>
}

// CHECK-LABEL: @float_scales
// CHECK: tt.dot {{.*}} : tensor<16x64xbf16> * tensor<64x8xbf16>
tt.func @float_scales(%a: tensor<16x32xi8>, %s: tensor<16x2xf8E4M3FN>, %b: tensor<32x8xi8>, %c: tensor<16x8xf32>) -> tensor<16x8xf32> {
  %0 = tt.dot_scaled %a scale %s, %b, %c lhs = e2m1 rhs = e2m1
      : tensor<16x32xi8>, tensor<16x2xf8E4M3FN> * tensor<32x8xi8> -> tensor<16x8xf32>
  tt.return %0 : tensor<16x8xf32>
}

// CHECK-LABEL: @few_rows
// CHECK: tt.dot {{.*}} : tensor<8x64xbf16> * tensor<64x8xbf16>
tt.func @few_rows(%a: tensor<8x32xi8>, %s: tensor<8x2xi8>, %b: tensor<32x8xi8>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %0 = tt.dot_scaled %a scale %s, %b, %c lhs = e2m1 rhs = e2m1
      : tensor<8x32xi8>, tensor<8x2xi8> * tensor<32x8xi8> -> tensor<8x8xf32>
  tt.return %0 : tensor<8x8xf32>
}
