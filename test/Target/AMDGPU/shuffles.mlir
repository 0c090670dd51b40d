// LLVM's printer decodes each control, and so checks its encoding.

// RUN: sed s/LANES/64/ %s > %t.mlir
// RUN: kiln compile %t.mlir --target gfx942 --emit amdgcn -o - | FileCheck %s --check-prefixes=CHECK,CDNA
// RUN: sed s/LANES/32/ %s > %t.mlir
// RUN: kiln compile %t.mlir --target gfx1100 --emit amdgcn -o - | FileCheck %s --check-prefixes=CHECK,RDNA

gpu.module @m {
  // CHECK-LABEL: butterfly:
  // CDNA: v_add_f32_dpp {{.*}} quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf
  // CDNA: v_add_f32_dpp {{.*}} quad_perm:[2,3,0,1] row_mask:0xf bank_mask:0xf
  // CDNA: v_mov_b32_dpp [[PARTNER:v[0-9]+]], [[OWN:v[0-9]+]] row_shl:4 row_mask:0xf bank_mask:0x5
  // CDNA: v_mov_b32_dpp [[PARTNER]], [[OWN]] row_shr:4 row_mask:0xf bank_mask:0xa
  // CDNA: v_add_f32_dpp {{.*}} row_ror:8
  // CDNA: ds_swizzle_b32 {{.*}} offset:swizzle(SWAP,16)
  // CDNA: ds_bpermute_b32
  // RDNA: v_add_f32_dpp {{.*}} row_xmask:1
  // RDNA: v_add_f32_dpp {{.*}} row_xmask:2
  // RDNA: v_add_f32_dpp {{.*}} row_xmask:4
  // RDNA: v_add_f32_dpp {{.*}} row_xmask:8
  // RDNA: v_permlanex16_b32 {{.*}} 0xfedcba98
  gpu.func @butterfly(%p: memref<64xf32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %thread = gpu.thread_id x
    %x = memref.load %p[%thread] : memref<64xf32>
    %sum = gpu.subgroup_reduce add %x : (f32) -> f32
    memref.store %sum, %p[%thread] : memref<64xf32>
    gpu.return
  }

  // CHECK-LABEL: whole_subgroup:
  // CDNA: row_half_mirror
  // CDNA: row_mirror
  // CDNA: wave_shr:1 row_mask:0xf bank_mask:0xf{{$}}
  // CDNA: wave_shl:1 row_mask:0xf bank_mask:0xf{{$}}
  // RDNA: row_xmask:7
  // RDNA: row_xmask:15
  // RDNA-COUNT-2: ds_bpermute_b32
  // CHECK: v_readlane_b32 {{.*}}, 7
  gpu.func @whole_subgroup(%p: memref<64xi32>) kernel {
    %c1 = arith.constant 1 : i32
    %c7 = arith.constant 7 : i32
    %c15 = arith.constant 15 : i32
    %width = arith.constant LANES : i32
    %thread = gpu.thread_id x
    %x = memref.load %p[%thread] : memref<64xi32>
    %0:2 = gpu.shuffle xor %x, %c7, %width : i32
    %1:2 = gpu.shuffle xor %0#0, %c15, %width : i32
    %2:2 = gpu.shuffle up %1#0, %c1, %width : i32
    %3:2 = gpu.shuffle down %2#0, %c1, %width : i32
    %4:2 = gpu.shuffle idx %3#0, %c7, %width : i32
    memref.store %4#0, %p[%thread] : memref<64xi32>
    gpu.return
  }

  // A lane whose source lies beyond the width reads itself.
  // CHECK-LABEL: narrow:
  // CHECK: v_cmp_gt_u32{{.*}} 6,
  // CHECK: v_cndmask_b32
  // CHECK: ds_bpermute_b32
  gpu.func @narrow(%p: memref<64xi32>) kernel {
    %c2 = arith.constant 2 : i32
    %c6 = arith.constant 6 : i32
    %thread = gpu.thread_id x
    %x = memref.load %p[%thread] : memref<64xi32>
    %0:2 = gpu.shuffle xor %x, %c2, %c6 : i32
    memref.store %0#0, %p[%thread] : memref<64xi32>
    gpu.return
  }
}
