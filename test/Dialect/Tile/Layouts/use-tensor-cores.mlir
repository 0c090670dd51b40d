// DEFINE: %{use} = --tile-use-tensor-cores | FileCheck %s
// RUN: kiln-opt %s --set-target="chip=sm_80 num-warps=4" %{use} -DSHAPE='16, 8, 16' --implicit-check-not=tile.write
// RUN: kiln-opt %s --set-target="chip=sm_90a num-warps=4" %{use} -DSHAPE='64, 64, 16' --implicit-check-not=tile.write
// RUN: kiln-opt %s --set-target="chip=sm_60 num-warps=4" %{use} --check-prefix=NONE --implicit-check-not=tile.mma
// NONE: tt.dot

!ptrs = tensor<64x64x!tt.ptr<f16>>
!halves = tensor<64x64xf16>
!floats = tensor<64x64xf32>

// Operands go straight to shared memory, where a transpose is only a view.
// CHECK-LABEL: @loaded
// CHECK-NOT: tt.load
// CHECK: tile.async_load %arg0 to %[[A:[0-9]+]] if %arg2
// CHECK: tile.async_load %arg1 to %[[B:[0-9]+]] :
// CHECK: %[[VIEW:.*]] = tile.view %[[B]]
// CHECK: tile.mma [[[SHAPE]]] {{.*}} %[[A]], %[[VIEW]], %arg3
tt.func @loaded(%p: !ptrs, %q: !ptrs, %mask: tensor<64x64xi1>, %c: !floats) -> !floats {
  %a = tt.load %p, %mask : !ptrs
  %rows = tt.load %q : !ptrs
  %b = tt.trans %rows {order = array<i32: 1, 0>} : !halves -> !halves
  %d = tt.dot %a, %b, %c : !halves * !halves -> !floats
  tt.return %d : !floats
}

// Two dots share a computed operand, and what comes from a dot stays in registers.
// CHECK-LABEL: @chained
// CHECK: tile.write %arg0 to
// CHECK: tile.write %arg1 to %[[B:[0-9]+]]
// CHECK: %[[P:.*]] = arith.truncf
// CHECK: tile.mma {{.*}} %[[P]], %[[B]], %arg2
tt.func @chained(%a: !halves, %b: !halves, %c: !floats) -> !floats {
  %s = tt.dot %a, %b, %c : !halves * !halves -> !floats
  %p = arith.truncf %s : !floats to !halves
  %d = tt.dot %p, %b, %c : !halves * !halves -> !floats
  tt.return %d : !floats
}

// CHECK-LABEL: @left_in_registers
// CHECK: tile.write %arg1 to %[[B:[0-9]+]]
// CHECK: tile.mma {{.*}} %arg0, %[[B]], %arg2
tt.func @left_in_registers(%a: !halves, %b: !halves, %c: !floats) -> !floats {
  %d = tt.dot %a, %b, %c {tile.plan = #tile.op_plan<left_in_registers>} : !halves * !halves -> !floats
  tt.return %d : !floats
}

// Operands that are ready are written together, behind one barrier, until they
// would take too much shared memory.
// CHECK-LABEL: @ready_together
// CHECK-COUNT-3: tile.write
// CHECK-NEXT: tile.mma
// CHECK-COUNT-3: tile.write
// CHECK-NEXT: tile.mma
// CHECK-NEXT: tile.mma
tt.func @ready_together(%a: !halves, %b: !halves, %c: !halves, %d: !halves, %e: !halves, %f: !halves, %sum: !floats) -> !floats {
  %0 = tt.dot %a, %b, %sum : !halves * !halves -> !floats
  %1 = tt.dot %c, %d, %0 : !halves * !halves -> !floats
  %2 = tt.dot %e, %f, %1 : !halves * !halves -> !floats
  tt.return %2 : !floats
}
