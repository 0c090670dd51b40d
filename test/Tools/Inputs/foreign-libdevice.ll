; LLVM's code generator for NVIDIA stops the program at this intrinsic of AMD's.
define float @__nv_tanhf(float %x) {
  %y = call float @llvm.amdgcn.rcp.f32(float %x)
  ret float %y
}
