// RUN: kiln-opt %s --simt-legalize | FileCheck %s

gpu.module @old attributes {simt.chip = "sm_75"} {
  // CHECK-LABEL: @library_functions_work_in_f32
  // CHECK-NEXT: %[[WIDE:.*]] = arith.extf %arg0 : f16 to f32
  // CHECK-NEXT: %[[EXP:.*]] = math.exp %[[WIDE]] : f32
  // CHECK-NEXT: %[[NARROW:.*]] = arith.truncf %[[EXP]] : f32 to f16
  // CHECK-NEXT: arith.addf %[[NARROW]], %arg0 : f16
  gpu.func @library_functions_work_in_f32(%x: f16) -> f16 {
    %0 = math.exp %x : f16
    %1 = arith.addf %0, %x : f16
    gpu.return %1 : f16
  }

  // CHECK-LABEL: @copies_become_synchronous
  // CHECK-NEXT: %[[WORDS:.*]] = simt.load %arg0 : !llvm.ptr<1> -> vector<2xi32>
  // CHECK-NEXT: simt.store %arg1, %[[WORDS]]
  // CHECK-NEXT: gpu.return
  gpu.func @copies_become_synchronous(%g: !llvm.ptr<1>, %s: !llvm.ptr<3>) {
    simt.copy_async 8, %g to %s
    simt.await_copies
    gpu.return
  }

  // CHECK-LABEL: @shuffles_carry_words
  // CHECK-COUNT-2: gpu.shuffle down {{.*}} : i32
  // CHECK: arith.cmpi ult, %{{.*}}, %arg2
  gpu.func @shuffles_carry_words(%x: f64, %offset: i32, %width: i32) -> (f64, i1) {
    %0, %valid = gpu.shuffle down %x, %offset, %width : f64
    gpu.return %0, %valid : f64, i1
  }

  // CHECK-LABEL: @ids_get_ranges
  // CHECK-DAG: gpu.thread_id y upper_bound 2
  // CHECK-DAG: gpu.block_id z upper_bound 65535
  // CHECK-DAG: arith.constant 96 : index
  gpu.func @ids_get_ranges() -> (index, index, index) attributes {known_block_size = array<i32: 96, 2, 1>} {
    %0 = gpu.thread_id y
    %1 = gpu.block_id z
    %2 = gpu.block_dim x
    gpu.return %0, %1, %2 : index, index, index
  }
}

gpu.module @new attributes {simt.chip = "sm_89"} {
  // CHECK-LABEL: @only_the_chips_formats_stay
  // CHECK: arith.truncf %arg0 : f32 to f8E4M3FN{{$}}
  // CHECK-NOT: arith.truncf
  // CHECK: arith.bitcast %{{.*}} : i8 to f8E4M3FNUZ
  gpu.func @only_the_chips_formats_stay(%x: f32) -> (f8E4M3FN, f8E4M3FNUZ) {
    %0 = arith.truncf %x : f32 to f8E4M3FN
    %1 = arith.truncf %x : f32 to f8E4M3FNUZ
    gpu.return %0, %1 : f8E4M3FN, f8E4M3FNUZ
  }

  // CHECK-LABEL: @reductions_are_promoted_too
  // CHECK: arith.addf {{.*}} : f32
  // CHECK-NEXT: arith.truncf {{.*}} : f32 to f8E4M3FN
  // CHECK-NEXT: gpu.return
  gpu.func @reductions_are_promoted_too(%x: vector<2xf8E4M3FN>) -> f8E4M3FN {
    %0 = vector.reduction <add>, %x : vector<2xf8E4M3FN> into f8E4M3FN
    gpu.return %0 : f8E4M3FN
  }
}

gpu.module @subnormals attributes {simt.chip = "sm_90a"} {
  // CHECK-LABEL: @long_vectors_test_for_them
  // CHECK: scf.if
  // CHECK: simt.approximate exp2 %
  // CHECK: else
  // CHECK: simt.approximate exp2 ftz
  gpu.func @long_vectors_test_for_them(%x: vector<8xf32>) -> vector<8xf32> {
    %0 = simt.approximate exp2 %x : vector<8xf32>
    gpu.return %0 : vector<8xf32>
  }

  // CHECK-LABEL: @short_ones_do_not
  // CHECK-NOT: scf.if
  gpu.func @short_ones_do_not(%x: vector<4xf32>) -> vector<4xf32> {
    %0 = simt.approximate exp2 %x : vector<4xf32>
    gpu.return %0 : vector<4xf32>
  }
}
