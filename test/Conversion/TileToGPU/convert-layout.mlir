// RUN: kiln-opt %s --set-target="chip=sm_80 num-warps=2" --convert-tile-to-gpu \
// RUN:   | FileCheck %s --implicit-check-not=gpu.shuffle --implicit-check-not=simt.shared_alloc

!source = tensor<256xf32, #tile.layout<registers [1, 2], lanes [4, 8, 16, 32, 64], subgroups [128]>>

// CHECK-LABEL: @between_registers
tt.func @between_registers(%x: f32) {
  %t = tt.splat %x : f32 -> !source
  %0 = tile.convert_layout %t
      : !source -> tensor<256xf32, #tile.layout<registers [2, 1], lanes [4, 8, 16, 32, 64], subgroups [128]>>
  tt.return
}

// CHECK-LABEL: @between_lanes
// CHECK-COUNT-4: gpu.shuffle idx
tt.func @between_lanes(%x: f32) {
  %t = tt.splat %x : f32 -> !source
  %0 = tile.convert_layout %t
      : !source -> tensor<256xf32, #tile.layout<registers [1, 2], lanes [8, 4, 16, 32, 64], subgroups [128]>>
  tt.return
}

// CHECK-LABEL: @between_subgroups
// CHECK: simt.shared_alloc 1024
// CHECK: simt.store {{.*}} : !llvm.ptr<3>, vector<4xf32>
// CHECK-NEXT: gpu.barrier
// CHECK: simt.load {{.*}} : !llvm.ptr<3> -> vector<4xf32>
tt.func @between_subgroups(%x: f32) {
  %t = tt.splat %x : f32 -> !source
  %0 = tile.convert_layout %t
      : !source -> tensor<256xf32, #tile.layout<registers [1, 2], lanes [128, 8, 16, 32, 64], subgroups [4]>>
  tt.return
}

// Each subgroup keeps its elements, so only its own lanes meet. That makes rounds cheap, and the buffer takes half the tile.
// CHECK-LABEL: @within_subgroups
// CHECK: simt.shared_alloc 4096
// CHECK-NOT: gpu.barrier
// CHECK-COUNT-3: simt.subgroup_barrier
// CHECK-NOT: barrier
tt.func @within_subgroups(%x: f32) {
  %t = tt.splat %x : f32
      -> tensor<32x64xf32, #tile.layout<registers [1, 8, 16, 32, 512], lanes [2, 4, 64, 128, 256], subgroups [1024]>>
  %0 = tile.convert_layout %t
      : tensor<32x64xf32, #tile.layout<registers [1, 8, 16, 32, 512], lanes [2, 4, 64, 128, 256], subgroups [1024]>>
      -> tensor<32x64xf32, #tile.layout<registers [1, 2, 32, 256, 512], lanes [4, 8, 16, 64, 128], subgroups [1024]>>
  tt.return
}
