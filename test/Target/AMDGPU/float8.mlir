// RUN: kiln compile %s --target gfx942 --emit amdgcn -o - | FileCheck %s --check-prefix=FNUZ
// RUN: kiln compile %s --target gfx950 --emit amdgcn -o - | FileCheck %s --check-prefix=OCP
// RUN: kiln compile %s --target gfx1201 --emit amdgcn -o - | FileCheck %s --check-prefix=OCP
// RUN: kiln compile %s --target gfx9-4-generic --emit amdgcn -o - | not grep '_[bf][fp]8'

// An instruction serves only the chip's own formats, and only after saturation.
gpu.module @m {
  // FNUZ-LABEL: {{^}}ocp:
  // FNUZ-NOT: {{_[bf][fp]8}}
  // OCP-LABEL: {{^}}ocp:
  // OCP-DAG: v_cvt_pk_f32_bf8
  // OCP-DAG: 0x43e00000
  // OCP-DAG: v_med3_{{.*}}f32
  // OCP-DAG: v_cvt_pk_fp8_f32
  gpu.func @ocp(%p: !llvm.ptr<1>, %q: !llvm.ptr<1>) kernel {
    %0 = simt.load %p : !llvm.ptr<1> -> vector<4xf8E5M2>
    %1 = arith.extf %0 : vector<4xf8E5M2> to vector<4xf32>
    %2 = arith.truncf %1 : vector<4xf32> to vector<4xf8E4M3FN>
    simt.store %q, %2 : !llvm.ptr<1>, vector<4xf8E4M3FN>
    gpu.return
  }

  // OCP-LABEL: {{^}}fnuz:
  // OCP-NOT: {{_[bf][fp]8}}
  // FNUZ-LABEL: {{^}}fnuz:
  // FNUZ-DAG: v_cvt_pk_f32_fp8
  // FNUZ-DAG: 0x47600000
  // FNUZ-DAG: v_med3_f32
  // FNUZ-DAG: v_cvt_pk_bf8_f32
  gpu.func @fnuz(%p: !llvm.ptr<1>, %q: !llvm.ptr<1>) kernel {
    %0 = simt.load %p : !llvm.ptr<1> -> vector<4xf8E4M3FNUZ>
    %1 = arith.extf %0 : vector<4xf8E4M3FNUZ> to vector<4xf32>
    %2 = arith.truncf %1 : vector<4xf32> to vector<4xf8E5M2FNUZ>
    simt.store %q, %2 : !llvm.ptr<1>, vector<4xf8E5M2FNUZ>
    gpu.return
  }
}
