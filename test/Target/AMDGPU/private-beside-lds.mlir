// RUN: kiln compile %s --target gfx942 --emit amdgcn -o - | FileCheck %s

// A private array does not move into LDS that the dynamic array has.
// CHECK: .amdhsa_group_segment_fixed_size 0
gpu.module @m {
  gpu.func @k(%out: memref<64xf32>, %i: index)
      private(%store: memref<16xi8, #gpu.address_space<private>>)
      kernel attributes {known_block_size = array<i32: 64, 1, 1>, simt.shared_bytes = 256 : i64} {
    %c0 = arith.constant 0 : index
    %c63 = arith.constant 63 : index
    %t = gpu.thread_id x
    %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    %shared = memref.view %bytes[%c0][] : memref<?xi8, #gpu.address_space<workgroup>> to memref<64xf32, #gpu.address_space<workgroup>>
    %x = memref.load %out[%t] : memref<64xf32>
    memref.store %x, %shared[%t] : memref<64xf32, #gpu.address_space<workgroup>>
    %own = memref.view %store[%c0][] : memref<16xi8, #gpu.address_space<private>> to memref<4xf32, #gpu.address_space<private>>
    %four = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : vector<4xf32>
    vector.store %four, %own[%c0] : memref<4xf32, #gpu.address_space<private>>, vector<4xf32>
    gpu.barrier
    %u = arith.subi %c63, %t : index
    %y = memref.load %shared[%u] : memref<64xf32, #gpu.address_space<workgroup>>
    %z = memref.load %own[%i] : memref<4xf32, #gpu.address_space<private>>
    %s = arith.addf %y, %z : f32
    memref.store %s, %out[%t] : memref<64xf32>
    gpu.return
  }
}
