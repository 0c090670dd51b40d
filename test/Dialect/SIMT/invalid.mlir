// RUN: kiln-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{unknown target 'h100'}}
module attributes {simt.chip = "h100"} {}

// -----

// expected-error @+1 {{"simt.chip" must be a string}}
module attributes {simt.chip = 90} {}

// -----

// expected-error @+1 {{"simt.shared_bytes" is not an attribute of this op}}
module attributes {simt.shared_bytes = 0} {}

// -----

gpu.module @m {
  // expected-error @+1 {{"simt.min_blocks" must be an integer from 1 to}}
  gpu.func @f() attributes {simt.min_blocks = 0} {
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @+1 {{"simt.warps" is not an attribute of a function}}
  gpu.func @f() attributes {simt.warps = 4} {
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @+1 {{"simt.guard" is not an attribute of an argument}}
  gpu.func @f(%x: i32 {simt.guard = "1"}) {
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @f(%g: !llvm.ptr<1>) {
    // expected-error @+1 {{must access 1, 2, 4, 8 or 16 bytes, not 32}}
    %0 = simt.load %g : !llvm.ptr<1> -> vector<8xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @f(%g: !llvm.ptr<1>, %v: vector<3xf32>) {
    // expected-error @+1 {{must access 1, 2, 4, 8 or 16 bytes, not 12}}
    simt.store %g, %v : !llvm.ptr<1>, vector<3xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @f(%g: !llvm.ptr<1>, %p: i1) {
    // expected-error @+1 {{needs both a predicate and another value, or neither}}
    %0 = simt.load %g if %p : !llvm.ptr<1> -> f32
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @f(%g: !llvm.ptr<1>) {
    // expected-error @+1 {{cannot take a store's cache hint}}
    %0 = simt.load %g cache wb : !llvm.ptr<1> -> f32
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @f(%g: !llvm.ptr<1>, %x: f32) {
    // expected-error @+1 {{cannot take a load's cache hint}}
    simt.store %g, %x cache cv : !llvm.ptr<1>, f32
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @f(%p: !llvm.ptr) {
    // expected-error @+1 {{must be global pointer or shared pointer}}
    %0 = simt.load %p : !llvm.ptr -> f32
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @f(%g: !llvm.ptr<1>, %x: f32) {
    // expected-error @+1 {{of kind 'max' cannot take 'f32'}}
    %0 = simt.atomic_rmw max relaxed device %g, %x : !llvm.ptr<1>, f32
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @f(%g: !llvm.ptr<1>, %s: !llvm.ptr<3>) {
    // expected-error @+1 {{must copy 4, 8 or 16 bytes, not 2}}
    simt.copy_async 2, %g to %s
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @f(%x: f32) {
    // expected-error @+1 {{needs operands of its result's length}}
    %0 = simt.math "tanhf"(%x) : (f32) -> vector<2xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @f(%x: i32) {
    // expected-error @+1 {{has constraints for 1 results and 2 operands, but 1 results and 1 operands}}
    %0 = simt.inline_asm "", "=r,r,r"(%x) : (i32) -> i32
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @f(%x: i32) {
    // expected-error @+1 {{has a format for 2 values, but is given 1}}
    simt.print "%d %d"(%x : i32)
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "gfx942"} {
  gpu.func @f(%g: !llvm.ptr<1>, %s: !llvm.ptr<3>) {
    // expected-error @+1 {{is not a direct load of gfx942}}
    simt.copy_async direct 16, %g to %s
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "gfx942"} {
  gpu.func @f(%g: !llvm.ptr<1>, %s: !llvm.ptr<3>, %on: i1) {
    // expected-error @+1 {{needs `fill` to be direct under a predicate}}
    simt.copy_async direct 4, %g to %s if %on
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "gfx942"} {
  gpu.func @f(%s: !llvm.ptr<3>) {
    // expected-error @+1 {{is not an instruction of gfx942}}
    %0 = simt.load_columns %s : vector<4xf16>
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "gfx950"} {
  gpu.func @f(%s: !llvm.ptr<3>) {
    // expected-error @+1 {{must give four 16-bit elements, or eight bytes}}
    %0 = simt.load_columns %s : vector<2xf32>
    gpu.return
  }
}
