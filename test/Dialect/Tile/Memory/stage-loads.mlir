// RUN: kiln-opt %s --set-target=chip=sm_80 --tile-stage-loads \
// RUN:   | FileCheck %s --implicit-check-not=tt.load --implicit-check-not=arith.select

!floats = tensor<64xf32>
!ptrs = tensor<64x!tt.ptr<f32>>
!mask = tensor<64xi1>

// CHECK-LABEL: @read_at_first_use
// CHECK-NEXT: %[[TILE:.*]] = tile.alloc 1
// CHECK-NEXT: tile.async_load %arg0 to %[[TILE]] if %arg1
// CHECK-NEXT: math.exp
// CHECK-NEXT: %[[V:.*]] = tile.read %[[TILE]]
// CHECK-NEXT: scf.if
// CHECK-NEXT: tt.store %arg0, %[[V]]
tt.func @read_at_first_use(%p: !ptrs, %mask: !mask, %x: !floats, %stores: i1) -> !floats {
  %v = tt.load %p, %mask {tile.plan = #tile.op_plan<transfer = async>} : !ptrs
  %e = math.exp %x : !floats
  scf.if %stores {
    tt.store %p, %v : !ptrs
  }
  %sum = arith.addf %v, %e : !floats
  tt.return %sum : !floats
}

// The copy fills with zero bits, which any other value has to replace.
// CHECK-LABEL: @other
// CHECK: %[[MINUS:.*]] = arith.constant dense<-0.0
// CHECK: %[[A:.*]] = tile.read
// CHECK: %[[READ:.*]] = tile.read
// CHECK: %[[B:.*]] = arith.select %arg1, %[[READ]], %[[MINUS]]
// CHECK: tt.return %[[A]], %[[B]]
tt.func @other(%p: !ptrs, %mask: !mask) -> (!floats, !floats) {
  %plus = arith.constant dense<0.0> : !floats
  %minus = arith.constant dense<-0.0> : !floats
  %a = tt.load %p, %mask, %plus {tile.plan = #tile.op_plan<transfer = async>} : !ptrs
  tt.store %p, %a : !ptrs
  %b = tt.load %p, %mask, %minus {tile.plan = #tile.op_plan<transfer = async>} : !ptrs
  tt.return %a, %b : !floats, !floats
}

// CHECK-LABEL: @left_alone
// CHECK-COUNT-2: tt.load
tt.func @left_alone(%p: !ptrs) {
  %a = tt.load %p : !ptrs
  %b = tt.load %p {tile.plan = #tile.op_plan<transfer = registers>} : !ptrs
  tt.return
}
