// RUN: kiln compile %s --target gfx942 --emit amdgcn -o - | FileCheck %s --check-prefixes=CHECK,FUSED
// RUN: kiln compile %s --target gfx942 --emit amdgcn --no-fma -o - | FileCheck %s --check-prefixes=CHECK,UNFUSED

gpu.module @m {
  // CHECK-LABEL: multiply_add:
  // FUSED: v_fma
  // UNFUSED: v_mul_f32
  // UNFUSED: v_add_f32
  gpu.func @multiply_add(%p: memref<f32>, %x: f32, %y: f32, %z: f32) kernel {
    %0 = arith.mulf %x, %y : f32
    %1 = arith.addf %0, %z : f32
    memref.store %1, %p[] : memref<f32>
    gpu.return
  }

  // CHECK-LABEL: rounds_alone:
  // CHECK-NOT: v_fma
  // CHECK: v_mul_f32
  // CHECK: v_add_f32
  gpu.func @rounds_alone(%p: memref<f32>, %x: f32, %y: f32, %z: f32) kernel {
    %0 = simt.math "fmul_rn"(%x, %y) : (f32, f32) -> f32
    %1 = arith.addf %0, %z : f32
    memref.store %1, %p[] : memref<f32>
    gpu.return
  }

  // CHECK-LABEL: approximate:
  // CHECK-NOT: v_cmp
  // CHECK: v_exp_f32
  // CHECK: v_sqrt_f32
  // CHECK: v_rsq_f32
  // CHECK-NOT: v_cmp
  // CHECK: s_endpgm
  gpu.func @approximate(%p: memref<f32>, %x: f32) kernel {
    %0 = math.exp2 %x : f32
    %1 = math.sqrt %0 : f32
    %2 = math.rsqrt %1 : f32
    memref.store %2, %p[] : memref<f32>
    gpu.return
  }

  // CHECK-LABEL: precise_division:
  // CHECK: v_div_fixup_f32
  gpu.func @precise_division(%p: memref<f32>, %x: f32, %y: f32) kernel {
    %0 = simt.math "fdiv_rn"(%x, %y) : (f32, f32) -> f32
    memref.store %0, %p[] : memref<f32>
    gpu.return
  }
}
