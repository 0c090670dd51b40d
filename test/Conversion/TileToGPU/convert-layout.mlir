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
