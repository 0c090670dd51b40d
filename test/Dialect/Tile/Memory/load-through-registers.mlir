// RUN: kiln-opt %s --tile-load-through-registers | FileCheck %s

!floats = tensor<4xf32>
!ptrs = tensor<4x!tt.ptr<f32>>
!shared = !tile.shared<!floats, [1, 2]>

// Both loads start before either is waited for, and they keep their plans.
// CHECK-LABEL: @two
// CHECK-NEXT: %[[A:.*]] = tile.alloc
// CHECK-NEXT: %[[B:.*]] = tile.alloc
// CHECK-NEXT: %[[X:.*]] = tt.load %arg0, %arg1 {{.*}}stages = 2
// CHECK-NEXT: %[[Y:.*]] = tt.load %arg0 {
// CHECK-NEXT: tile.write %[[X]] to %[[A]]
// CHECK-NEXT: tile.read %[[A]]
// CHECK-NEXT: tile.write %[[Y]] to %[[B]]
// CHECK-NEXT: tile.read %[[B]]
tt.func @two(%p: !ptrs, %mask: tensor<4xi1>) {
  %a = tile.alloc 1 : !shared
  %b = tile.alloc 1 : !shared
  tile.async_load %p to %a if %mask {tile.plan = #tile.op_plan<transfer = registers, stages = 2>} : !ptrs, !shared
  tile.async_load %p to %b {tile.plan = #tile.op_plan<transfer = registers>} : !ptrs, !shared
  %x = tile.read %a : !shared -> !floats
  %y = tile.read %b : !shared -> !floats
  tt.return
}

// CHECK-LABEL: @left_alone
// CHECK-COUNT-2: tile.async_load
tt.func @left_alone(%p: !ptrs, %a: !shared) {
  tile.async_load %p to %a {tile.plan = #tile.op_plan<transfer = async>} : !ptrs, !shared
  tile.async_load %p to %a : !ptrs, !shared
  tt.return
}
