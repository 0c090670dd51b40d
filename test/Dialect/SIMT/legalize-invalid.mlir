// RUN: kiln-opt %s --simt-legalize --split-input-file --verify-diagnostics

gpu.module @m attributes {simt.chip = "gfx942"} {
  // expected-error @+1 {{kernels cannot use the type 'memref<f32, 7>'}}
  gpu.func @f(%p: memref<f32, 7>) {
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "gfx942"} {
  // expected-error @+1 {{kernels cannot use the type '!llvm.ptr<9>'}}
  gpu.func @f(%p: !llvm.ptr<9>) {
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "sm_80"} {
  gpu.func @f(%x: f32) {
    // expected-error @+1 {{kernels cannot use 'vector.print'}}
    vector.print %x : f32
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "sm_80"} {
  gpu.func @f(%p: memref<4xi1>, %i: index) {
    // expected-error @+1 {{kernels cannot access vectors of 'i1'}}
    %0 = vector.load %p[%i] : memref<4xi1>, vector<4xi1>
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "sm_80"} {
  gpu.func @f(%p: memref<i1>, %x: i1) {
    // expected-error @+1 {{kernels cannot use 'memref.atomic_rmw' on 'i1'}}
    %0 = memref.atomic_rmw ori %x, %p[] : (i1, memref<i1>) -> i1
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "sm_80"} {
  gpu.func @f(%p: memref<f8E5M2>, %x: f8E5M2) {
    // expected-error @+1 {{kernels cannot use 'memref.atomic_rmw' on 'f8E5M2'}}
    %0 = memref.atomic_rmw addf %x, %p[] : (f8E5M2, memref<f8E5M2>) -> f8E5M2
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "sm_80"} {
  gpu.func @f(%p: memref<f32>) {
    // expected-error @+1 {{kernels cannot use 'memref.generic_atomic_rmw' on 'f32'}}
    %0 = memref.generic_atomic_rmw %p[] : memref<f32> {
    ^bb0(%old: f32):
      memref.atomic_yield %old : f32
    }
    gpu.return
  }
}
