// RUN: kiln-opt %s --set-target="chip=sm_80 num-warps=1" --convert-tile-to-gpu --canonicalize | FileCheck %s

#l = #tile.layout<registers [1, 2], lanes [4, 8, 16, 32, 64], subgroups []>
!ints = tensor<128xi32, #l>
!ptrs = tensor<128x!tt.ptr<i32>, #l>

// Against a multiple of two, a thread's four neighbours compare in pairs.
// CHECK-LABEL: @aligned_bound
// CHECK: %[[ALL:.*]] = arith.cmpi slt, {{.*}} : vector<4xi32>
// CHECK: %[[EACH:.*]]:4 = vector.to_elements %[[ALL]]
// CHECK: vector.from_elements %[[EACH]]#0, %[[EACH]]#0, %[[EACH]]#2, %[[EACH]]#2
tt.func @aligned_bound(%x: !tt.ptr<i32>, %n: i32 {tt.divisibility = 2 : i32}) {
  %i = tt.make_range {start = 0 : i32, end = 128 : i32} : !ints
  %bound = tt.splat %n : i32 -> !ints
  %inside = arith.cmpi slt, %i, %bound : !ints
  %least = arith.select %inside, %i, %bound : tensor<128xi1, #l>, !ints
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %xs, %i : !ptrs, !ints
  tt.store %p, %least : !ptrs
  tt.return
}
