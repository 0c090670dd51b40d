// RUN: kiln-opt %s --split-input-file --verify-diagnostics

gpu.module @m {
  gpu.func @f(%at: i32) {
    // expected-error @+1 {{must move at least two runs}}
    %0 = simt.tmem_load %at run 2 : vector<2xi32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @f(%at: i32, %b: !llvm.ptr<3>, %p: i1) {
    // expected-error @+1 {{needs `a` in tensor memory, or with a descriptor}}
    simt.tmem_mma f16 0 (%b, %b as 0) into %at plus if %p : !llvm.ptr<3>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @f(%at: i32, %b: !llvm.ptr<3>, %p: i1) {
    // expected-error @+1 {{needs two scales if its kind has any}}
    simt.tmem_mma mxf4 0 (%at, %b as 0) into %at plus if %p : i32
    gpu.return
  }
}
