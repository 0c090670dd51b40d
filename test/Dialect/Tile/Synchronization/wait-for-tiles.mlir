// RUN: kiln-opt %s --set-target=chip=sm_80 --tile-wait-for-tiles \
// RUN:   | FileCheck %s --implicit-check-not=tile.wait_tiles --implicit-check-not=tile.commit_loads

!floats = tensor<4xf32>
!ptrs = tensor<4x!tt.ptr<f32>>
!shared = !tile.shared<!floats, [1, 2]>

// CHECK-LABEL: @one_wait_for_both
// CHECK: tile.write
// CHECK-NEXT: tile.commit_loads
// CHECK-NEXT: tile.wait_tiles pending 0
// CHECK-NEXT: tile.read
tt.func @one_wait_for_both(%p: !ptrs, %v: !floats) {
  %a = tile.alloc 1 : !shared
  %b = tile.alloc 1 : !shared
  tile.async_load %p to %a : !ptrs, !shared
  tile.write %v to %b : !floats, !shared
  %x = tile.read %a : !shared -> !floats
  %y = tile.read %b : !shared -> !floats
  tt.return
}

// A write waits for no load, and at once.
// CHECK-LABEL: @write
// CHECK: tile.write
// CHECK-NEXT: tile.wait_tiles{{$}}
// CHECK-NEXT: math.exp
tt.func @write(%v: !floats) {
  %a = tile.alloc 1 : !shared
  tile.write %v to %a : !floats, !shared
  %e = math.exp %v : !floats
  %x = tile.read %a : !shared -> !floats
  tt.return
}

// CHECK-LABEL: @source_overwritten
// CHECK: math.exp
// CHECK-NEXT: tile.commit_loads
// CHECK-NEXT: tile.wait_tiles pending 0
// CHECK-NEXT: tt.store
tt.func @source_overwritten(%x: !tt.ptr<f32>, %v: !floats) {
  %p = tt.splat %x : !tt.ptr<f32> -> !ptrs
  %a = tile.alloc 1 : !shared
  tile.async_load %p to %a : !ptrs, !shared
  %e = math.exp %v : !floats
  tt.store %p, %e : !ptrs
  %old = tile.read %a : !shared -> !floats
  tt.return
}

// Whoever has multi-buffered a tile waits for it.
// CHECK-LABEL: @pipelined
tt.func @pipelined(%p: !ptrs, %stage: i32) {
  %buffers = tile.alloc 2 : !shared
  %a = tile.view %buffers[%stage] : !shared -> !shared
  tile.async_load %p to %a : !ptrs, !shared
  %x = tile.read %a : !shared -> !floats
  tt.return
}
