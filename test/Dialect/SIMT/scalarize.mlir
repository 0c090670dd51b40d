// RUN: kiln-opt %s --simt-scalarize | FileCheck %s

gpu.module @m {
  // CHECK-LABEL: @moves_vanish
  // CHECK-NEXT: %[[FIRST:.*]] = arith.subf %arg1, %arg2 : f32
  // CHECK-NEXT: %[[SECOND:.*]] = arith.subf %arg0, %arg2 : f32
  // CHECK-NEXT: arith.addf %[[FIRST]], %[[SECOND]] : f32
  gpu.func @moves_vanish(%a: f32, %b: f32, %c: f32) -> f32 {
    %ab = vector.from_elements %a, %b : vector<2xf32>
    %cc = vector.broadcast %c : f32 to vector<2xf32>
    %all = vector.shuffle %ab, %cc [2, 3, 1, 0] : vector<2xf32>, vector<2xf32>
    %ba = vector.extract_strided_slice %all {offsets = [2], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
    %difference = arith.subf %ba, %cc : vector<2xf32>
    %parts:2 = vector.to_elements %difference : vector<2xf32>
    %sum = arith.addf %parts#0, %parts#1 : f32
    gpu.return %sum : f32
  }

  // CHECK-LABEL: @halves_stay_in_pairs
  // CHECK: vector.bitcast %arg0 : vector<4xf16> to vector<2xi32>
  // CHECK-COUNT-2: arith.mulf {{.*}} : vector<2xf16>
  // CHECK: vector.bitcast {{.*}} : vector<2xi32> to vector<4xf16>
  gpu.func @halves_stay_in_pairs(%x: vector<4xf16>) -> vector<4xf16> {
    %0 = arith.mulf %x, %x : vector<4xf16>
    gpu.return %0 : vector<4xf16>
  }

  // CHECK-LABEL: @branches_pass_registers
  // CHECK: ^bb1(%[[I:.*]]: i32, %[[A:.*]]: f32, %[[B:.*]]: f32):
  // CHECK-NEXT: cf.br ^bb1(%[[I]], %[[B]], %[[A]] : i32, f32, f32)
  gpu.func @branches_pass_registers(%x: vector<2xf32>, %n: i32) {
    cf.br ^loop(%x, %n : vector<2xf32>, i32)
  ^loop(%v: vector<2xf32>, %i: i32):
    %swapped = vector.shuffle %v, %v [1, 0] : vector<2xf32>, vector<2xf32>
    cf.br ^loop(%swapped, %i : vector<2xf32>, i32)
  }

  // CHECK-LABEL: @pointers
  // CHECK: %[[INDEX:.*]]:2 = vector.to_elements %arg1
  // CHECK-NEXT: llvm.getelementptr %arg0[%[[INDEX]]#1] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, f32
  gpu.func @pointers(%base: !llvm.ptr<1>, %indices: vector<2xi32>) -> !llvm.ptr<1> {
    %all = llvm.getelementptr %base[%indices] : (!llvm.ptr<1>, vector<2xi32>) -> vector<2x!llvm.ptr<1>>, f32
    %one = vector.extract %all[1] : !llvm.ptr<1> from vector<2x!llvm.ptr<1>>
    gpu.return %one : !llvm.ptr<1>
  }
}
