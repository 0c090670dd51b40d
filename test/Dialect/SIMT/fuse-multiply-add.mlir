// RUN: kiln-opt %s --simt-fuse-multiply-add | FileCheck %s

gpu.module @m {
  // CHECK-LABEL: @difference(
  // CHECK-SAME: %[[X:.*]]: f32, %[[Y:.*]]: f32, %[[Z:.*]]: f32
  // CHECK-NEXT: %[[MINUS:.*]] = arith.negf %[[X]]
  // CHECK-NEXT: math.fma %[[MINUS]], %[[Y]], %[[Z]]
  gpu.func @difference(%x: f32, %y: f32, %z: f32) -> f32 {
    %0 = arith.mulf %x, %y : f32
    %1 = arith.subf %z, %0 fastmath<contract> : f32
    gpu.return %1 : f32
  }

  // CHECK-LABEL: @rounded_elsewhere(
  // CHECK-NOT: math.fma
  gpu.func @rounded_elsewhere(%x: f32, %y: f32) -> (f32, f32) {
    %0 = arith.mulf %x, %y : f32
    %1 = arith.addf %0, %y fastmath<contract> : f32
    gpu.return %0, %1 : f32, f32
  }

  // CHECK-LABEL: @elements(
  // CHECK: %[[X:.*]] = vector.extract %arg0[0]
  // CHECK: %[[Y:.*]] = vector.extract %arg1[0]
  // CHECK: math.fma %[[X]], %[[Y]], %{{.*}}#1
  gpu.func @elements(%x: vector<2xf32>, %y: vector<2xf32>) -> f32 {
    %0 = arith.mulf %x, %y : vector<2xf32>
    %1:2 = vector.to_elements %0 : vector<2xf32>
    %2 = arith.addf %1#0, %1#1 fastmath<contract> : f32
    gpu.return %2 : f32
  }

  // CHECK-LABEL: @exponent(
  // CHECK: %[[HUGE:.*]] = arith.cmpf oge, {{.*}} : f32
  // CHECK: %[[FACTORS:.*]]:2 = scf.if %[[HUGE]]
  // CHECK: arith.mulf
  // CHECK: math.fma %[[FACTORS]]#0, %[[FACTORS]]#1
  gpu.func @exponent(%x: vector<16xf32>, %max: f32) -> vector<16xf32> {
    %s = arith.constant dense<0.3> : vector<16xf32>
    %maxima = vector.broadcast %max : f32 to vector<16xf32>
    %0 = arith.mulf %x, %s : vector<16xf32>
    %1 = arith.subf %0, %maxima : vector<16xf32>
    %2 = simt.approximate exp2 ftz %1 : vector<16xf32>
    gpu.return %2 : vector<16xf32>
  }

  // A huge maximum still meets the twice rounded product that it came from.
  // CHECK-LABEL: @twice_scaled_exponent(
  // CHECK: %[[BOTH:.*]] = arith.constant dense<1.500000e+00>
  // CHECK: scf.if
  // CHECK-COUNT-2: arith.mulf
  // CHECK: } else {
  // CHECK-NEXT: scf.yield %arg0, %[[BOTH]]
  gpu.func @twice_scaled_exponent(%x: vector<16xf32>, %max: f32) -> vector<16xf32> {
    %a = arith.constant dense<0.5> : vector<16xf32>
    %b = arith.constant dense<3.0> : vector<16xf32>
    %maxima = vector.broadcast %max : f32 to vector<16xf32>
    %0 = arith.mulf %x, %a : vector<16xf32>
    %1 = arith.mulf %0, %b : vector<16xf32>
    %2 = arith.subf %1, %maxima : vector<16xf32>
    %3 = simt.approximate exp2 ftz %2 : vector<16xf32>
    gpu.return %3 : vector<16xf32>
  }

  // CHECK-LABEL: @magnified_exponent(
  // CHECK-NOT: math.fma
  gpu.func @magnified_exponent(%x: vector<16xf32>, %max: f32) -> vector<16xf32> {
    %s = arith.constant dense<1.0e6> : vector<16xf32>
    %maxima = vector.broadcast %max : f32 to vector<16xf32>
    %0 = arith.mulf %x, %s : vector<16xf32>
    %1 = arith.subf %0, %maxima : vector<16xf32>
    %2 = arith.mulf %1, %s : vector<16xf32>
    %3 = simt.approximate exp2 ftz %2 : vector<16xf32>
    gpu.return %3 : vector<16xf32>
  }

  // CHECK-LABEL: @two_scales(
  // CHECK: %[[FACTORS:.*]]:2 = scf.if
  // CHECK-NEXT: arith.mulf %arg0, %[[A:.*]] :
  // CHECK: } else {
  // CHECK-NEXT: %[[BOTH:.*]] = arith.mulf %[[A]],
  // CHECK-NEXT: scf.yield %arg0, %[[BOTH]]
  // CHECK: math.fma %[[FACTORS]]#0, %[[FACTORS]]#1, %arg3
  gpu.func @two_scales(%x: vector<16xf32>, %a: f32, %b: f32, %sum: vector<16xf32>) -> vector<16xf32> {
    %as = vector.broadcast %a : f32 to vector<16xf32>
    %bs = vector.broadcast %b : f32 to vector<16xf32>
    %0 = arith.mulf %x, %as : vector<16xf32>
    %1 = arith.mulf %0, %bs : vector<16xf32>
    %2 = arith.addf %1, %sum fastmath<contract> : vector<16xf32>
    gpu.return %2 : vector<16xf32>
  }
}
