// RUN: kiln-opt %s --tile-specialize-warps --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=tile.tma_load --implicit-check-not=tt.store \
// RUN:       --implicit-check-not=simt.set_registers

#map = #simt.tensor_map<"arg(0)" of 2 sizes ["64", "4096"] strides ["128"] box [64, 64] swizzle 128>

// The producer's loop carries only the value that its coordinates need.
// CHECK-LABEL: @loop
// CHECK: tile.pipeline
// CHECK-NEXT: %[[CONSUMER:.*]], %[[PRODUCER:.*]] = tile.specialize_warps
// CHECK-NEXT: scf.if %[[CONSUMER]]
// CHECK-NEXT: simt.set_registers {{.*}}232
// CHECK: tile.consumer_release
// CHECK: tt.store
// CHECK: } else {
// CHECK-NEXT: simt.set_registers {{.*}}40
// CHECK-NEXT: scf.if %[[PRODUCER]]
// CHECK-NEXT: scf.for %[[I:.*]] = {{.*}} iter_args(%[[ROW:arg[0-9]+]] = %arg2) -> (i32)
// CHECK-NEXT: tile.tma_load %arg0[%[[I]], %[[ROW]]]
// CHECK-NEXT: arith.addi
// CHECK-NEXT: scf.yield
tt.func @loop(%map: !llvm.ptr {simt.tensor_map = #map}, %y: !tt.ptr<i32>, %from: i32, %to: i32, %step: i32)
    attributes {tile.plan = #tile.plan<producer_warps = 4, producer_registers = 40, consumer_registers = 232>} {
  %pipeline = tile.pipeline 2 of 8192
  %last, %total = scf.for %i = %from to %to step %step iter_args(%row = %from, %product = %to) -> (i32, i32) : i32 {
    tile.tma_load %map[%i, %row] extent [64, 64] to %pipeline
    tile.consumer_release %pipeline
    %next = arith.addi %row, %step : i32
    %more = arith.muli %product, %i : i32
    scf.yield %next, %more : i32, i32
  }
  tt.store %y, %total : !tt.ptr<i32>
  tt.return
}

// A search for the program's tile runs on both sides.
// CHECK-LABEL: @search
// CHECK: scf.while
// CHECK: tt.store
// CHECK: } else {
// CHECK: %[[FOUND:.*]] = scf.while
// CHECK: tt.load
// CHECK: scf.if %arg3
// CHECK-NEXT: tile.tma_load %arg0[%arg2, %[[FOUND]]]
tt.func @search(%map: !llvm.ptr {simt.tensor_map = #map}, %ends: !tt.ptr<i32>, %start: i32, %loads: i1,
                %y: !tt.ptr<i32>) attributes {tile.plan = #tile.plan<producer_warps = 1>} {
  %pipeline = tile.pipeline 2 of 8192
  %found = scf.while (%at = %start) : (i32) -> i32 {
    %p = tt.addptr %ends, %at : !tt.ptr<i32>, i32
    %end = tt.load %p : !tt.ptr<i32>
    %goes_on = arith.cmpi sgt, %end, %at : i32
    scf.condition(%goes_on) %end : i32
  } do {
  ^bb0(%at: i32):
    scf.yield %at : i32
  }
  scf.if %loads {
    tile.tma_load %map[%start, %found] extent [64, 64] to %pipeline
  }
  tt.store %y, %found : !tt.ptr<i32>
  tt.return
}

// CHECK-LABEL: @unplanned
// CHECK-NEXT: tile.pipeline
// CHECK-NEXT: tile.tma_load
tt.func @unplanned(%map: !llvm.ptr {simt.tensor_map = #map}, %row: i32) {
  %pipeline = tile.pipeline 2 of 8192
  tile.tma_load %map[%row, %row] extent [64, 64] to %pipeline
  tt.return
}

// -----

#map = #simt.tensor_map<"arg(0)" of 2 sizes ["64", "4096"] strides ["128"] box [64, 64] swizzle 128>

// expected-error @+1 {{a producer warp cannot compute the coordinates}}
tt.func @polls(%map: !llvm.ptr {simt.tensor_map = #map}, %x: !tt.ptr<i32>)
    attributes {tile.plan = #tile.plan<producer_warps = 1>} {
  %pipeline = tile.pipeline 2 of 8192
  %row = tt.load %x {isVolatile = true} : !tt.ptr<i32>
  tile.tma_load %map[%row, %row] extent [64, 64] to %pipeline
  tt.return
}
