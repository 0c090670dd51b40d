// RUN: kiln-opt %s --tile-recognize-extremes | FileCheck %s

// CHECK-LABEL: @propagates_nan
// CHECK: %[[MAX:.*]] = arith.maximumf
// CHECK: tt.reduce.return %[[MAX]]
tt.func @propagates_nan(%t: tensor<64xf32>) -> f32 {
  %0 = "tt.reduce"(%t) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %greater = arith.cmpf ogt, %a, %b : f32
    %nan = arith.cmpf une, %a, %a : f32
    %wins = arith.ori %greater, %nan : i1
    %max = arith.select %wins, %a, %b : f32
    tt.reduce.return %max : f32
  }) : (tensor<64xf32>) -> f32
  tt.return %0 : f32
}

// The sign of a zero could be seen here.
// CHECK-LABEL: @outside_a_reduction
// CHECK-NOT: arith.maximumf
tt.func @outside_a_reduction(%a: f32, %b: f32) -> f32 {
  %greater = arith.cmpf ogt, %a, %b : f32
  %nan = arith.cmpf une, %a, %a : f32
  %wins = arith.ori %greater, %nan : i1
  %max = arith.select %wins, %a, %b : f32
  tt.return %max : f32
}

// CHECK-LABEL: @scaled(
// CHECK-SAME: %[[T:.*]]: tensor
// CHECK: %[[MAX:.*]] = "tt.reduce"(%[[T]])
// CHECK: %[[SCALED:.*]] = arith.mulf %[[MAX]]
// CHECK: tt.return %[[SCALED]]
tt.func @scaled(%t: tensor<4x64xf32>) -> tensor<4xf32> {
  %scale = arith.constant dense<0.125> : tensor<4x64xf32>
  %scaled = arith.mulf %t, %scale : tensor<4x64xf32>
  %0 = "tt.reduce"(%scaled) <{axis = 1 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %max = arith.maxnumf %a, %b : f32
    tt.reduce.return %max : f32
  }) : (tensor<4x64xf32>) -> tensor<4xf32>
  tt.return %0 : tensor<4xf32>
}

// CHECK-LABEL: @scaled_twice(
// CHECK: "tt.reduce"(%arg0)
// CHECK-COUNT-2: arith.mulf {{.*}} : f32
tt.func @scaled_twice(%t: tensor<64xf32>) -> f32 {
  %scale = arith.constant dense<0.125> : tensor<64xf32>
  %log2e = arith.constant dense<1.442695> : tensor<64xf32>
  %scaled = arith.mulf %t, %scale : tensor<64xf32>
  %exponents = arith.mulf %scaled, %log2e : tensor<64xf32>
  %0 = "tt.reduce"(%exponents) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %max = arith.maxnumf %a, %b : f32
    tt.reduce.return %max : f32
  }) : (tensor<64xf32>) -> f32
  tt.return %0 : f32
}

// CHECK-LABEL: @scaled_by_a_negative
// CHECK: %[[SCALED:.*]] = arith.mulf
// CHECK: "tt.reduce"(%[[SCALED]])
tt.func @scaled_by_a_negative(%t: tensor<64xf32>) -> f32 {
  %scale = arith.constant dense<-0.125> : tensor<64xf32>
  %scaled = arith.mulf %t, %scale : tensor<64xf32>
  %0 = "tt.reduce"(%scaled) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %max = arith.maxnumf %a, %b : f32
    tt.reduce.return %max : f32
  }) : (tensor<64xf32>) -> f32
  tt.return %0 : f32
}

// An argmax keeps the earlier of equal values, and of two NaNs.
// CHECK-LABEL: @first_largest(
// CHECK-SAME: %[[A:.*]]: f32, %[[B:.*]]: f32, %[[I:.*]]: i32, %[[J:.*]]: i32)
// CHECK: %[[ORDER:.*]] = arith.cmpf oge, %[[A]], %[[B]]
// CHECK: %[[NAN:.*]] = arith.cmpf uno, %[[A]], %[[A]]
// CHECK: %[[WINS:.*]] = arith.ori %[[ORDER]], %[[NAN]]
// CHECK: arith.select %[[WINS]], %[[A]], %[[B]]
// CHECK: arith.select %[[WINS]], %[[I]], %[[J]]
tt.func @first_largest(%a: f32, %b: f32, %i: i32, %j: i32) -> (f32, i32) {
  %greater = arith.cmpf ogt, %a, %b : f32
  %equal = arith.cmpf oeq, %a, %b : f32
  %a_nan = arith.cmpf une, %a, %a : f32
  %b_nan = arith.cmpf une, %b, %b : f32
  %only_a = arith.cmpi ugt, %a_nan, %b_nan : i1
  %both = arith.andi %a_nan, %b_nan : i1
  %above = arith.ori %greater, %only_a : i1
  %level = arith.ori %equal, %both : i1
  %wins = arith.ori %above, %level : i1
  %value = arith.select %wins, %a, %b : f32
  %index = arith.select %wins, %i, %j : i32
  tt.return %value, %index : f32, i32
}

// Of two NaNs, this keeps the later.
// CHECK-LABEL: @only_one_nan(
// CHECK-SAME: %[[A:.*]]: f32, %[[B:.*]]: f32)
// CHECK: %[[ORDER:.*]] = arith.cmpf ult, %[[A]], %[[B]]
// CHECK: %[[NUMBER:.*]] = arith.cmpf ord, %[[B]], %[[B]]
// CHECK: %[[WINS:.*]] = arith.andi %[[ORDER]], %[[NUMBER]]
// CHECK: arith.select %[[WINS]]
tt.func @only_one_nan(%a: f32, %b: f32) -> f32 {
  %less = arith.cmpf olt, %a, %b : f32
  %a_nan = arith.cmpf une, %a, %a : f32
  %b_nan = arith.cmpf une, %b, %b : f32
  %only_a = arith.cmpi ugt, %a_nan, %b_nan : i1
  %wins = arith.ori %less, %only_a : i1
  %value = arith.select %wins, %a, %b : f32
  tt.return %value : f32
}

// This condition comes before one of the values, and orders nothing.
// CHECK-LABEL: @replaces_nan(
// CHECK-COUNT-1: arith.cmpf
// CHECK-NOT: arith.cmpf
tt.func @replaces_nan(%a: f32, %p: !tt.ptr<f32>) -> f32 {
  %nan = arith.cmpf une, %a, %a : f32
  %b = tt.load %p : !tt.ptr<f32>
  %value = arith.select %nan, %b, %a : f32
  tt.return %value : f32
}
