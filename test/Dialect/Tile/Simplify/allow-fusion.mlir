// RUN: kiln-opt %s --tile-allow-fusion | FileCheck %s

// CHECK-LABEL: @plain
// CHECK: arith.addf {{.*}} fastmath<contract>
tt.func @plain(%x: f32, %y: f32) -> f32 {
  %0 = arith.mulf %x, %y : f32
  %1 = arith.addf %0, %y : f32
  tt.return %1 : f32
}

// The maximum may come from memory, and reach the exponential by any way.
// CHECK-LABEL: @exponent
// CHECK: arith.subf %{{[^ ]+}}, %{{[^ ]+}} : f32
// CHECK: arith.addf %{{[^ ]+}}, %{{[^ ]+}} : f32
// CHECK: math.exp
// CHECK: arith.addf {{.*}} fastmath<contract>
tt.func @exponent(%x: f32, %s: f32, %max: f32, %c: i1) -> f32 {
  %0 = arith.mulf %x, %s : f32
  %1 = arith.subf %0, %max fastmath<contract> : f32
  %2 = scf.if %c -> f32 {
    %sum = arith.addf %1, %x : f32
    scf.yield %sum : f32
  } else {
    scf.yield %x : f32
  }
  %3 = math.exp %2 : f32
  %4 = arith.addf %3, %x : f32
  tt.return %4 : f32
}

// Another kernel may take the exponential.
// CHECK-LABEL: @after_a_maximum
// CHECK: arith.subf %{{[^ ]+}}, %{{[^ ]+}} : f32
tt.func @after_a_maximum(%row: tensor<8xf32>, %x: f32, %s: f32) -> f32 {
  %max = "tt.reduce"(%row) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %c = arith.maxnumf %a, %b : f32
    tt.reduce.return %c : f32
  }) : (tensor<8xf32>) -> f32
  %0 = arith.mulf %x, %s : f32
  %1 = arith.subf %0, %max : f32
  tt.return %1 : f32
}

// CHECK-LABEL: @constant_mask
// CHECK: arith.addf {{.*}} fastmath<contract>
tt.func @constant_mask(%x: f32, %s: f32, %seen: i1) -> f32 {
  %zero = arith.constant 0.0 : f32
  %huge = arith.constant -1.0e30 : f32
  %mask = arith.select %seen, %zero, %huge : f32
  %0 = arith.mulf %x, %s : f32
  %1 = arith.addf %0, %mask : f32
  %2 = math.exp2 %1 : f32
  tt.return %2 : f32
}

// CHECK-LABEL: @summed_scores
// CHECK: arith.addf {{.*}} fastmath<contract>
tt.func @summed_scores(%q: tensor<8xf32>, %k: tensor<8xf32>) -> f32 {
  %0 = arith.mulf %q, %k : tensor<8xf32>
  %1 = "tt.reduce"(%0) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tt.reduce.return %c : f32
  }) : (tensor<8xf32>) -> f32
  %2 = math.exp2 %1 : f32
  tt.return %2 : f32
}

// Another pass may compute the same sum for its exponent.
// CHECK-LABEL: @before_a_maximum
// CHECK: arith.addf %{{[^ ]+}}, %{{[^ ]+}} : tensor
tt.func @before_a_maximum(%row: tensor<8xf32>, %s: tensor<8xf32>) -> f32 {
  %huge = arith.constant dense<-1.0e30> : tensor<8xf32>
  %0 = arith.mulf %row, %s : tensor<8xf32>
  %1 = arith.addf %0, %huge : tensor<8xf32>
  %max = "tt.reduce"(%1) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %c = arith.maxnumf %a, %b : f32
    tt.reduce.return %c : f32
  }) : (tensor<8xf32>) -> f32
  tt.return %max : f32
}

// CHECK-LABEL: @constant_before_a_cancellation
// CHECK-NOT: fastmath
// CHECK: tt.return
tt.func @constant_before_a_cancellation(%x: f32, %s: f32, %max: f32) -> f32 {
  %huge = arith.constant -1.0e30 : f32
  %0 = arith.mulf %x, %s : f32
  %1 = arith.addf %0, %huge : f32
  %2 = arith.subf %1, %max : f32
  %3 = math.exp2 %2 : f32
  tt.return %3 : f32
}

// CHECK-LABEL: @through_memory
// CHECK-NOT: fastmath
// CHECK: tt.return
tt.func @through_memory(%buffer: !tt.ptr<f32>, %i: i32, %j: i32, %x: f32, %max: f32) -> f32 {
  %to = tt.addptr %buffer, %i : !tt.ptr<f32>, i32
  %from = tt.addptr %buffer, %j : !tt.ptr<f32>, i32
  %0 = arith.mulf %x, %x : f32
  %1 = arith.subf %0, %max : f32
  tt.store %to, %1 : !tt.ptr<f32>
  %2 = tt.load %from : !tt.ptr<f32>
  %3 = math.exp2 %2 : f32
  tt.return %3 : f32
}

// The maximum and the exponential may both be in other kernels.
// CHECK-LABEL: @stored_difference
// CHECK: arith.subf %{{[^ ]+}}, %{{[^ ]+}} : f32
tt.func @stored_difference(%p: !tt.ptr<f32>, %x: f32, %s: f32) {
  %max = tt.load %p : !tt.ptr<f32>
  %0 = arith.mulf %x, %s : f32
  %1 = arith.subf %0, %max : f32
  tt.store %p, %1 : !tt.ptr<f32>
  tt.return
}

// CHECK-LABEL: @stored_sum
// CHECK: arith.addf {{.*}} fastmath<contract>
tt.func @stored_sum(%p: !tt.ptr<f32>, %x: f32, %s: f32) {
  %y = tt.load %p : !tt.ptr<f32>
  %0 = arith.mulf %x, %s : f32
  %1 = arith.addf %0, %y : f32
  tt.store %p, %1 : !tt.ptr<f32>
  tt.return
}

// CHECK-LABEL: @stored_rotation
// CHECK: arith.subf {{.*}} fastmath<contract>
tt.func @stored_rotation(%p: tensor<8x!tt.ptr<f32>>, %cos: tensor<8xf32>, %sin: tensor<8xf32>) {
  %x = tt.load %p : tensor<8x!tt.ptr<f32>>
  %0 = arith.mulf %x, %cos : tensor<8xf32>
  %1 = arith.mulf %x, %sin : tensor<8xf32>
  %2 = arith.subf %0, %1 : tensor<8xf32>
  tt.store %p, %2 : tensor<8x!tt.ptr<f32>>
  tt.return
}

// A sigmoid stays finite whatever its exponent.
// CHECK-LABEL: @sigmoid
// CHECK: arith.addf {{.*}}, %arg2 fastmath<contract>
tt.func @sigmoid(%x: f32, %s: f32, %bias: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %0 = arith.mulf %x, %s : f32
  %1 = arith.addf %0, %bias : f32
  %2 = math.exp %1 : f32
  %3 = arith.addf %2, %one : f32
  %4 = arith.divf %one, %3 : f32
  tt.return %4 : f32
}
