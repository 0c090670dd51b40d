// RUN: kiln-opt %s --tile-forward-loads | FileCheck %s --implicit-check-not=tt.load

!ptrs = tensor<64x!tt.ptr<f32>>
!mask = tensor<64xi1>
!tile = tensor<64xf32>

// CHECK-LABEL: @narrower(
// CHECK: %[[BOTH:.*]] = arith.andi
// CHECK: %[[X:.*]] = tt.load %arg0, %arg1 :
// CHECK: %[[Y:.*]] = arith.select %[[BOTH]], %[[X]], %arg3
// CHECK: tt.return %[[X]], %[[Y]]
tt.func @narrower(%p: !ptrs, %inside: !mask, %left: !mask, %other: !tile) -> (!tile, !tile) {
  %both = arith.andi %inside, %left : !mask
  %y = tt.load %p, %both, %other : !ptrs
  %x = tt.load %p, %inside : !ptrs
  tt.return %x, %y : !tile, !tile
}

// CHECK-LABEL: @dropped_elsewhere(
// CHECK: %[[X:.*]] = tt.load %arg0, %arg1 :
// CHECK-NEXT: math.exp %[[X]]
tt.func @dropped_elsewhere(%p: !ptrs, %inside: !mask, %left: !mask) -> !tile {
  %both = arith.andi %inside, %left : !mask
  %x = tt.load %p, %inside : !ptrs
  %y = tt.load %p, %both : !ptrs
  %e = math.exp %y : !tile
  %0 = arith.select %left, %e, %x : !mask, !tile
  tt.return %0 : !tile
}

// CHECK-LABEL: @unrelated_masks(
// CHECK-COUNT-2: tt.load
tt.func @unrelated_masks(%p: !ptrs, %left: !mask, %right: !mask) -> (!tile, !tile) {
  %x = tt.load %p, %left : !ptrs
  %y = tt.load %p, %right : !ptrs
  tt.return %x, %y : !tile, !tile
}

// CHECK-LABEL: @store_between(
// CHECK-COUNT-2: tt.load
tt.func @store_between(%p: !ptrs, %q: !ptrs, %left: !mask) -> !tile {
  %x = tt.load %p : !ptrs
  tt.store %q, %x : !ptrs
  %y = tt.load %p, %left : !ptrs
  tt.return %y : !tile
}

// CHECK-LABEL: @volatile(
// CHECK-COUNT-2: tt.load
tt.func @volatile(%p: !ptrs, %left: !mask) -> (!tile, !tile) {
  %x = tt.load %p : !ptrs
  %y = tt.load %p, %left {isVolatile = true} : !ptrs
  tt.return %x, %y : !tile, !tile
}
