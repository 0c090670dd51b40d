// RUN: kiln-opt %s --set-target="chip=sm_80 num-warps=2" --convert-tile-to-gpu | FileCheck %s
// RUN: kiln-opt %s --set-target="chip=gfx942 num-warps=2" --convert-tile-to-gpu=plain-abi | FileCheck %s --check-prefix=PLAIN

// CHECK: gpu.func @any_grid(%arg0: !llvm.ptr<1> {simt.param = "arg(0)"}, %[[ORIGIN:.*]]: i32 {simt.param = "origin(1)"}
// CHECK-SAME: known_block_size = array<i32: 64, 1, 1>
// CHECK: gpu.block_id y
// CHECK: arith.addi %{{.*}}, %[[ORIGIN]]
// PLAIN: gpu.func @any_grid(%arg0: !llvm.ptr<1> {simt.param = "arg(0)"}) kernel
// PLAIN-SAME: known_block_size = array<i32: 128, 1, 1>
tt.func @any_grid(%x: !tt.ptr<i32>) {
  %y = tt.get_program_id y : i32
  tt.store %x, %y : !tt.ptr<i32>
  tt.return
}

// CHECK: gpu.func @small_grid() kernel
tt.func @small_grid() attributes {tile.max_programs = array<i64: 8, 8, 8>} {
  tt.return
}
