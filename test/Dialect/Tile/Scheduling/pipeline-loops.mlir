// RUN: kiln-opt %s --set-target="chip=sm_80 num-warps=1" --tile-pipeline-loops \
// RUN:   | FileCheck %s --implicit-check-not=tt.load --implicit-check-not=tile.async_load

#lanes = #tile.layout<registers [], lanes [1, 2, 4, 8, 16], subgroups []>
!ints = tensor<32xi32, #lanes>
!ptrs = tensor<32x!tt.ptr<i32>, #lanes>
!shared = !tile.shared<tensor<32xi32>, [1, 2, 4, 8, 16]>

// Of three stages, two fill before the loop, and one stays in flight at the wait. No load passes the loop's end.
// CHECK-LABEL: @multi_buffered
// CHECK: %[[BUFFERS:.*]] = tile.alloc 3
// CHECK-COUNT-2: tile.async_load
// CHECK: scf.for {{.*}} iter_args(%[[AHEAD:[^ ]*]] = %{{[^ ]*}},
// CHECK-SAME: %[[PREVIOUS:[^ ]*]] = %c2_i32{{[^ ]*}}, %[[CURRENT:[^ ]*]] = %c0_i32
// CHECK-NEXT: tile.wait_tiles pending 1
// CHECK-NEXT: %[[MORE:.*]] = arith.cmpi slt, %[[AHEAD]], %arg2
// CHECK-NEXT: scf.if %[[MORE]]
// CHECK-NEXT: tt.addptr %arg0, %[[AHEAD]]
// CHECK: %[[FREE:.*]] = tile.view %[[BUFFERS]][%[[PREVIOUS]]]
// CHECK-NEXT: tile.async_load %{{.*}} to %[[FREE]]
// CHECK: tile.commit_loads
// CHECK: %[[FULL:.*]] = tile.view %[[BUFFERS]][%[[CURRENT]]]
// CHECK-NEXT: tile.read %[[FULL]]
tt.func @multi_buffered(%x: !tt.ptr<i32>, %from: i32, %to: i32, %step: i32, %y: !tt.ptr<i32>) {
  %q = tt.splat %y : !tt.ptr<i32> -> !ptrs
  scf.for %i = %from to %to step %step : i32 {
    %row = tt.addptr %x, %i : !tt.ptr<i32>, i32
    %p = tt.splat %row : !tt.ptr<i32> -> !ptrs
    %tile = tile.alloc 1 : !shared
    tile.async_load %p to %tile {tile.plan = #tile.op_plan<stages = 3>} : !ptrs, !shared
    %v = tile.read %tile : !shared -> !ints
    tt.store %q, %v : !ptrs
  }
  tt.return
}

// CHECK-LABEL: @into_registers
// CHECK: %[[FIRST:[0-9]+]]:3 = scf.if
// CHECK-NEXT: tt.addptr %arg0
// CHECK: tt.load %arg0
// CHECK: scf.for {{.*}}, %[[V:[^ ]*]] = %[[FIRST]]#2)
// CHECK: %[[NEXT:[0-9]+]]:3 = scf.if
// CHECK: tt.load
// CHECK: tt.store %arg4, %[[V]]
// CHECK: scf.yield {{.*}}, %[[NEXT]]#2 :
tt.func @into_registers(%x: !tt.ptr<i32>, %from: i32, %to: i32, %step: i32, %y: !tt.ptr<i32>) {
  %end = scf.for %i = %from to %to step %step iter_args(%p = %x) -> !tt.ptr<i32> : i32 {
    %v = tt.load %p {tile.plan = #tile.op_plan<stages = 2>} : !tt.ptr<i32>
    tt.store %y, %v : !tt.ptr<i32>
    %next = tt.addptr %p, %step : !tt.ptr<i32>, i32
    scf.yield %next : !tt.ptr<i32>
  }
  tt.return
}

// The copy takes an index that was loaded an iteration earlier.
// CHECK-LABEL: @index_further_ahead
// CHECK: tt.load
// CHECK: tile.async_load
// CHECK: tt.load
// CHECK: scf.for
// CHECK: tt.addptr %arg0, %arg{{[0-9]+}}
// CHECK: tile.async_load
// CHECK: tt.load
tt.func @index_further_ahead(%x: !tt.ptr<i32>, %from: i32, %to: i32, %step: i32, %pages: !tt.ptr<i32>,
                             %y: !tt.ptr<i32>) {
  %q = tt.splat %y : !tt.ptr<i32> -> !ptrs
  scf.for %i = %from to %to step %step : i32 {
    %entry = tt.addptr %pages, %i : !tt.ptr<i32>, i32
    %page = tt.load %entry {tile.plan = #tile.op_plan<stages = 2>} : !tt.ptr<i32>
    %row = tt.addptr %x, %page : !tt.ptr<i32>, i32
    %p = tt.splat %row : !tt.ptr<i32> -> !ptrs
    %tile = tile.alloc 1 : !shared
    tile.async_load %p to %tile {tile.plan = #tile.op_plan<stages = 2>} : !ptrs, !shared
    %v = tile.read %tile : !shared -> !ints
    tt.store %q, %v : !ptrs
  }
  tt.return
}

// Each iteration reads what the third before it wrote.
// CHECK-LABEL: @limited_by_a_store
// CHECK: tile.alloc 3
// CHECK-COUNT-2: tile.async_load
// CHECK: scf.for
// CHECK: tile.async_load
tt.func @limited_by_a_store(%x: !tt.ptr<i32>) {
  %0 = arith.constant 0 : i32
  %32 = arith.constant 32 : i32
  %1024 = arith.constant 1024 : i32
  %96 = arith.constant dense<96> : !ints
  %range = tt.make_range {start = 0 : i32, end = 32 : i32} : !ints
  scf.for %i = %0 to %1024 step %32 : i32 {
    %row = tt.addptr %x, %i : !tt.ptr<i32>, i32
    %rows = tt.splat %row : !tt.ptr<i32> -> !ptrs
    %p = tt.addptr %rows, %range : !ptrs, !ints
    %tile = tile.alloc 1 : !shared
    tile.async_load %p to %tile {tile.plan = #tile.op_plan<stages = 8>} : !ptrs, !shared
    %v = tile.read %tile : !shared -> !ints
    %q = tt.addptr %p, %96 : !ptrs, !ints
    tt.store %q, %v : !ptrs
  }
  tt.return
}

// CHECK-LABEL: @left_alone
// CHECK-NEXT: scf.for
// CHECK-COUNT-3: tt.load
// CHECK-NOT: scf.if
tt.func @left_alone(%x: !tt.ptr<i32>, %y: !tt.ptr<i32>, %from: i32, %to: i32, %step: i32) {
  scf.for %i = %from to %to step %step : i32 {
    %rewritten = tt.load %x {tile.plan = #tile.op_plan<stages = 2>} : !tt.ptr<i32>
    %polled = tt.load %y {isVolatile = true, tile.plan = #tile.op_plan<stages = 2>} : !tt.ptr<i32>
    %unplanned = tt.load %y : !tt.ptr<i32>
    %some = arith.addi %rewritten, %polled : i32
    %all = arith.addi %some, %unplanned : i32
    tt.store %x, %all : !tt.ptr<i32>
  }
  tt.return
}

// CHECK-LABEL: @after_an_assertion
// CHECK-NEXT: scf.for
// CHECK-NEXT: tt.load
// CHECK-NEXT: tt.assert
tt.func @after_an_assertion(%x: !tt.ptr<i1>, %from: i32, %to: i32, %step: i32) {
  scf.for %i = %from to %to step %step : i32 {
    %holds = tt.load %x {tile.plan = #tile.op_plan<stages = 2>} : !tt.ptr<i1>
    tt.assert %holds, "no further load is safe" : i1
  }
  tt.return
}
