// RUN: kiln-opt %s --simt-expand-reductions --split-input-file --verify-diagnostics

gpu.module @m {
  gpu.func @f(%x: f32) {
    // expected-error @+1 {{no enclosing module has a 'simt.chip' attribute}}
    %0 = gpu.all_reduce add %x {} : (f32) -> f32
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "sm_90a"} {
  gpu.func @f(%x: i128) {
    // expected-error @+1 {{cannot reduce values of type 'i128'}}
    %0 = gpu.all_reduce add %x {} : (i128) -> i128
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "sm_90a"} {
  gpu.func @f(%x: f32) {
    // expected-error @+1 {{the cluster spans 64 lanes, but a subgroup of sm_90a has 32}}
    %0 = gpu.subgroup_reduce add %x cluster(size = 16, stride = 4) : (f32) -> f32
    gpu.return
  }
}
