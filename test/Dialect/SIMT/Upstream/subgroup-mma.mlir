// A product takes the chip's own instructions, with no shuffle between them and the loads.

// DEFINE: %{chip} = sm_80
// DEFINE: %{lower} = kiln-opt %s --set-target=chip=%{chip} --gpu-to-simt
// RUN: %{lower} | FileCheck %s --check-prefix=NVIDIA --implicit-check-not=gpu.shuffle --implicit-check-not=simt.mma
// REDEFINE: %{chip} = gfx942
// RUN: %{lower} | FileCheck %s --check-prefix=AMD --implicit-check-not=gpu.shuffle --implicit-check-not=simt.mma
// REDEFINE: %{chip} = gfx1100
// RUN: %{lower} | FileCheck %s --check-prefix=AMD --implicit-check-not=gpu.shuffle --implicit-check-not=simt.mma
// REDEFINE: %{chip} = pvc
// RUN: %{lower} | FileCheck %s --check-prefix=INTEL --implicit-check-not=gpu.shuffle --implicit-check-not=simt.mma
// REDEFINE: %{chip} = sm_52
// RUN: %{lower} | FileCheck %s --check-prefix=NONE --implicit-check-not=simt.mma

// NVIDIA-COUNT-2: simt.mma [16, 8, 16]
// AMD: simt.mma [16, 16, 16]
// INTEL-COUNT-2: simt.mma [16, 8, 16]
// NONE-COUNT-16: math.fma {{.*}} : vector<8xf32>

!a = !gpu.mma_matrix<16x16xf16, "AOp">
!b = !gpu.mma_matrix<16x16xf16, "BOp">
!c = !gpu.mma_matrix<16x16xf16, "COp">
gpu.module @m {
  gpu.func @k(%p: memref<256xf16>, %i: index, %x: f16) kernel {
    %a = gpu.subgroup_mma_load_matrix %p[%i] {leadDimension = 16 : index} : memref<256xf16> -> !a
    %b = gpu.subgroup_mma_load_matrix %p[%i] {leadDimension = 16 : index} : memref<256xf16> -> !b
    %c = gpu.subgroup_mma_constant_matrix %x : !c
    %d = gpu.subgroup_mma_compute %a, %b, %c : !a, !b -> !c
    gpu.subgroup_mma_store_matrix %d, %p[%i] {leadDimension = 16 : index} : !c, memref<256xf16>
    gpu.return
  }
}
