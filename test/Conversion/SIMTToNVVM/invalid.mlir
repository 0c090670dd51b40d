// RUN: kiln-opt %s --simt-lower-to-nvvm --split-input-file --verify-diagnostics

// expected-error @+1 {{this conversion is for another vendor's chips, not for gfx942}}
gpu.module @m attributes {simt.chip = "gfx942"} {}

// -----

gpu.module @m attributes {simt.chip = "sm_80"} {
  gpu.func @scaled(%x: f16, %scale: f32) kernel {
    // expected-error @+1 {{kernels cannot use 'arith.scaling_extf'}}
    %0 = arith.scaling_extf %x, %scale : f16, f32 to f32
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "sm_90a"} {
  // expected-error @+1 {{kernels cannot use the type 'f128'}}
  gpu.func @f(%x: f128) kernel {
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "sm_90a"} {
  // expected-error @+1 {{needs a static shape and layout}}
  gpu.func @f(%x: memref<?xf32>) kernel {
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "sm_90a"} {
  // expected-error @+1 {{'f.g' cannot name a function in PTX}}
  gpu.func @f.g() kernel {
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "sm_90a"} {
  gpu.func @f(%x: f32) {
    // expected-error @+1 {{kernels cannot use 'llvm.intr.sin'}}
    %0 = llvm.intr.sin(%x) : (f32) -> f32
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "sm_90a"} {
  gpu.func @f(%x: f32) {
    // expected-error @+1 {{kernels cannot use the rounding mode 'upward'}}
    %0 = arith.truncf %x upward : f32 to f16
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "sm_90a"} {
  gpu.func @f(%x: f32, %g: !llvm.ptr<1>) {
    // expected-error @+1 {{unknown math function 'frobf'}}
    %0 = simt.math "frobf"(%x) : (f32) -> f32
    simt.store %g, %0 : !llvm.ptr<1>, f32
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "sm_90a"} {
  gpu.func @f(%x: f32, %g: !llvm.ptr<1>) {
    // expected-error @+1 {{math function 'tanh' has the type '(f64) -> f64', not '(f32) -> f32'}}
    %0 = simt.math "tanh"(%x) : (f32) -> f32
    simt.store %g, %0 : !llvm.ptr<1>, f32
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "sm_90a"} {
  gpu.func @f(%x: f32) {
    // expected-error @+1 {{shared memory has not been placed}}
    %0 = simt.shared_alloc 4
    simt.store %0, %x : !llvm.ptr<3>, f32
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "sm_90a"} {
  gpu.func @f(%x: i32, %g: !llvm.ptr<1>) {
    // expected-error @+1 {{cannot compile 'math.ipowi' for sm_90a}}
    %0 = math.ipowi %x, %x : i32
    simt.store %g, %0 : !llvm.ptr<1>, i32
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "sm_90a"} {
  gpu.func @f(%x: i32) {
    // expected-error @+1 {{'$2' is none of the statement's 2 results and operands}}
    %0 = simt.inline_asm "mov.b32 $0, $2;", "=r,r"(%x) : (i32) -> i32
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "sm_90a"} {
  gpu.func @f(%x: i32) {
    // expected-error @+1 {{the constraint 'v' is unknown}}
    %0 = simt.inline_asm "mov.b32 $0, $1;", "=r,v"(%x) : (i32) -> i32
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "sm_90a"} {
  gpu.func @f(%x: i32) {
    // expected-error @+1 {{the constraint 'r' is out of order}}
    %0 = simt.inline_asm "mov.b32 $1, $0;", "r,=r"(%x) : (i32) -> i32
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "sm_90a"} {
  gpu.func @f(%x: i32) {
    // expected-error @+1 {{the constraint 'n' needs a constant integer}}
    %0 = simt.inline_asm "mov.b32 $0, $1;", "=r,n"(%x) : (i32) -> i32
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "sm_90a"} {
  gpu.func @f(%x: i64) {
    // expected-error @+1 {{the constraint 'r' is for 32 bits, too few for 'i64'}}
    %0 = simt.inline_asm "mov.b32 $0, $1;", "=r,r"(%x) : (i64) -> i32
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "sm_90a"} {
  gpu.func @f(%x: i32) {
    // expected-error @+1 {{the constraint '0' is used twice}}
    %0 = simt.inline_asm "", "=r,0,0"(%x, %x) : (i32, i32) -> i32
    gpu.return
  }
}
