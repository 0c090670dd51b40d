// RUN: kiln-opt %s --simt-lower-to-rocdl --split-input-file --verify-diagnostics

// expected-error @+1 {{this conversion is for another vendor's chips, not for sm_90a}}
gpu.module @m attributes {simt.chip = "sm_90a"} {}

// -----

gpu.module @m attributes {simt.chip = "gfx942"} {
  gpu.func @f(%x: f32) {
    // expected-error @+1 {{cannot compile the inline assembly 'tanh.approx.f32 $0, $1;' for gfx942}}
    %0 = simt.inline_asm "tanh.approx.f32 $0, $1;", "=f,f"(%x) : (f32) -> f32
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "gfx942"} {
  gpu.func @f(%x: f32, %g: !llvm.ptr<1>) {
    // expected-error @+1 {{math function 'fadd_rz' is not available on gfx942}}
    %0 = simt.math "fadd_rz"(%x, %x) : (f32, f32) -> f32
    simt.store %g, %0 : !llvm.ptr<1>, f32
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "gfx942"} {
  // expected-error @+1 {{'__ocml_tanh_f32' cannot name a function on gfx942}}
  gpu.func @__ocml_tanh_f32() kernel {
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "gfx942"} {
  // expected-error @+1 {{a block must have 1 to 1024 threads on gfx942}}
  gpu.func @f() kernel attributes {known_block_size = array<i32: 64, 32, 1>} {
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "gfx942"} {
  // expected-error @+1 {{a kernel cannot take 'vector<4xi1>'}}
  gpu.func @f(%x: vector<4xi1>) kernel {
    gpu.return
  }
}
