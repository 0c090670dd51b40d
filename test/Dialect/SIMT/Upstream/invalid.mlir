// RUN: kiln-opt %s --set-target=chip=pvc --gpu-to-simt --split-input-file --verify-diagnostics -o /dev/null

gpu.module @m {
  gpu.func @k(%x: i32) kernel {
    // expected-error @+1 {{rotates 32 lanes, but a subgroup of pvc has 16}}
    %y, %valid = gpu.rotate %x, 1, 32 : i32
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%p: memref<f32>) kernel {
    // expected-error @+1 {{cannot move a value of type 'memref<f32>'}}
    %q = gpu.subgroup_broadcast %p, first_active_lane : memref<f32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%x: f16) kernel {
    // expected-error @+1 {{must be powers of two, up to 64}}
    %m = gpu.subgroup_mma_constant_matrix %x : !gpu.mma_matrix<16x12xf16, "COp">
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%x: f16) kernel attributes {known_block_size = array<i32: 24, 1, 1>} {
    // expected-error @+1 {{matrices need whole subgroups, of 16 threads on pvc, but the block has 24}}
    %m = gpu.subgroup_mma_constant_matrix %x : !gpu.mma_matrix<16x16xf16, "COp">
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%p: memref<64xf32>, %i: index) kernel {
    // expected-error @+1 {{needs a memref of 'f16'}}
    %m = gpu.subgroup_mma_load_matrix %p[%i] {leadDimension = 8 : index} : memref<64xf32> -> !gpu.mma_matrix<8x8xf16, "AOp">
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%p: memref<8x8xf16>, %i: index) kernel {
    // expected-error @+1 {{needs an index for each dimension}}
    %m = gpu.subgroup_mma_load_matrix %p[%i] {leadDimension = 8 : index} : memref<8x8xf16> -> !gpu.mma_matrix<8x8xf16, "AOp">
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%x: f16) kernel {
    %m = gpu.subgroup_mma_constant_matrix %x : !gpu.mma_matrix<8x8xf16, "COp">
    // expected-error @+1 {{expected 2 operands}}
    %n = gpu.subgroup_mma_elementwise addf %m : (!gpu.mma_matrix<8x8xf16, "COp">) -> !gpu.mma_matrix<8x8xf16, "COp">
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%n: index) kernel {
    // expected-error @+1 {{a buffer that a kernel allocates needs a static shape}}
    %p = memref.alloc(%n) : memref<?xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k() kernel {
    // expected-error @+1 {{the size of dynamic shared memory is unknown}}
    %p = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%p: memref<8xf32, affine_map<(i) -> (i mod 4)>>, %i: index) kernel {
    // expected-error @+1 {{is not strided; run mlir-opt --normalize-memrefs}}
    %x = memref.load %p[%i] : memref<8xf32, affine_map<(i) -> (i mod 4)>>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k() kernel {
    // expected-warning @+1 {{ignoring the mapping of this loop}}
    scf.forall (%i) in (4) {} {mapping = [#gpu.thread<x>]}
    gpu.return
  }
}
