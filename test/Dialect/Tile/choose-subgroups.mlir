// RUN: kiln-opt %s --set-target=chip=sm_80 --tile-choose-subgroups | FileCheck %s -DSMALL=4
// RUN: kiln-opt %s --set-target=chip=gfx942 --tile-choose-subgroups | FileCheck %s -DSMALL=2
// RUN: not kiln-opt %s --set-target="chip=gfx942 num-warps=32" --tile-choose-subgroups 2>&1 | FileCheck %s --check-prefix=MANY
// MANY: error: cannot run with 32 warps: a block on gfx942 has at most 16

// CHECK: @scalars{{.*}}tile.subgroups = 1
tt.func @scalars() {
  tt.return
}

// CHECK: @small{{.*}}tile.subgroups = [[SMALL]]
tt.func @small() {
  %0 = tt.make_range {start = 0 : i32, end = 512 : i32} : tensor<512xi32>
  tt.return
}

// CHECK: @given{{.*}}tile.subgroups = 8
tt.func @given() attributes {tile.subgroups = 8} {
  tt.return
}
