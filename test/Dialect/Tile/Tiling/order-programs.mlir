// RUN: kiln-opt %s --tile-order-programs | FileCheck %s

// CHECK-LABEL: @descending
// CHECK: %[[WIDTH:.*]] = tt.get_num_programs x
// CHECK: %[[IDS:.*]]:3 = scf.if
// CHECK: %[[LAST:.*]] = arith.subi %[[WIDTH]],
// CHECK: %[[X:.*]] = arith.subi %[[LAST]],
// CHECK: scf.yield %[[X]],
// CHECK: %[[BOUNDED:.*]] = arith.maxsi %[[IDS]]#0
// CHECK: %[[ID:.*]] = arith.minsi %[[BOUNDED]]
// CHECK: tt.store %arg0, %[[ID]]
tt.func @descending(%out: !tt.ptr<i32>) attributes {tile.plan = #tile.plan<window = 64, descending>} {
  %id = tt.get_program_id x : i32
  tt.store %out, %id : !tt.ptr<i32>
  tt.return
}

// CHECK-LABEL: @unplanned
// CHECK-NOT: scf.if
tt.func @unplanned(%out: !tt.ptr<i32>) {
  %id = tt.get_program_id x : i32
  tt.store %out, %id : !tt.ptr<i32>
  tt.return
}
