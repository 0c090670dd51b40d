// RUN: kiln-opt %s --tile-make-persistent | FileCheck %s

// CHECK-LABEL: @ids
// CHECK-SAME: %[[X:arg[0-9]]]: i32 {tt.param = "grid(0)"}, %[[Y:arg[0-9]]]: i32 {tt.param = "grid(1)"}
// CHECK-SAME: simt.blocks = "min(grid(0) * grid(1) * grid(2), units() * 2)"
// CHECK-SAME: simt.guard = "grid(0) * grid(1) * grid(2) <= 1073741824"
// CHECK: scf.for
// CHECK-NOT: tt.get_
// CHECK: %[[ROWS:.*]] = arith.divui %{{.*}}, %[[X]]
// CHECK: %[[ROW:.*]] = arith.remui %[[ROWS]], %[[Y]]
// CHECK: %[[BOUNDED:.*]] = arith.maxsi %[[ROW]]
// CHECK: %[[ID:.*]] = arith.minsi %[[BOUNDED]]
// CHECK: %[[P:.*]] = tt.addptr %arg0, %[[ID]]
// CHECK: tt.store %[[P]], %[[X]]
tt.func @ids(%x: !tt.ptr<i32>) attributes {tile.plan = #tile.plan<blocks = 2, persistent>} {
  %id = tt.get_program_id y : i32
  %count = tt.get_num_programs x : i32
  %p = tt.addptr %x, %id : !tt.ptr<i32>, i32
  tt.store %p, %count : !tt.ptr<i32>
  tt.return
}

// A block keeps its pipelines, and waits for its TMA stores once.
// CHECK-LABEL: @block_wide
// CHECK: tile.pipeline
// CHECK: scf.for
// CHECK: tile.consumer_release
// CHECK-NEXT: }
// CHECK-NEXT: simt.await_boxes 0
tt.func @block_wide() attributes {tile.plan = #tile.plan<persistent>} {
  %pipeline = tile.pipeline 2 of 1024
  tile.consumer_release %pipeline
  simt.await_boxes 0
  tt.return
}

// CHECK-LABEL: @unplanned(%arg0: !tt.ptr<i32>) {
// CHECK-NOT: scf.for
tt.func @unplanned(%x: !tt.ptr<i32>) {
  %id = tt.get_program_id x : i32
  tt.store %x, %id : !tt.ptr<i32>
  tt.return
}

// The grid has whole clusters, and no more than fit at once.
// CHECK-LABEL: @pairs
// CHECK-SAME: simt.blocks = "ceildiv({{.*}}, max(units() / 2, 1))) * 2"
tt.func @pairs() attributes {tile.plan = #tile.plan<multicast = 2, persistent>} {
  tt.return
}
