// RUN: kiln-opt %s --set-target="chip=sm_80 num-warps=2" --tile-rematerialize-tiles | FileCheck %s

#one_each = #tile.layout<registers [], lanes [1, 2, 4, 8, 16], subgroups [32]>
#swapped = #tile.layout<registers [], lanes [32, 2, 4, 8, 16], subgroups [1]>
!loaded = tensor<64xf32, #one_each>
!wanted = tensor<64xf32, #swapped>
!places = tensor<64x!tt.ptr<f32>, #one_each>
!out = tensor<64x!tt.ptr<f32>, #swapped>

// The second load stays before the store, as the first is.
// CHECK-LABEL: @small_load
// CHECK: %[[AGAIN:.*]] = tt.load
// CHECK: %[[POWER:.*]] = math.exp2 %[[AGAIN]]
// CHECK-NOT: tt.load
// CHECK: tt.store
// CHECK-NOT: tile.convert_layout
// CHECK: tt.store %{{.*}}, %[[POWER]]
tt.func @small_load(%x: !tt.ptr<f32>, %y: !tt.ptr<f32>) {
  %p = tt.splat %x : !tt.ptr<f32> -> !places
  %q = tt.splat %y : !tt.ptr<f32> -> !out
  %g = tt.load %p : !places
  %e = math.exp2 %g : !loaded
  %zeros = arith.constant dense<0.0> : !loaded
  tt.store %p, %zeros : !places
  %c = tile.convert_layout %e : !loaded -> !wanted
  tt.store %q, %c : !out
  tt.return
}

// CHECK-LABEL: @both_layouts
// CHECK-COUNT-2: tt.load {{.*}}kiln.repeated
tt.func @both_layouts(%x: !tt.ptr<f32>, %y: !tt.ptr<f32>) {
  %p = tt.splat %x : !tt.ptr<f32> -> !places
  %q = tt.splat %y : !tt.ptr<f32> -> !out
  %g = tt.load %p : !places
  %c = tile.convert_layout %g : !loaded -> !wanted
  tt.store %p, %g : !places
  tt.store %q, %c : !out
  tt.return
}

// CHECK-LABEL: @volatile_load
// CHECK: tile.convert_layout
tt.func @volatile_load(%x: !tt.ptr<f32>, %y: !tt.ptr<f32>) {
  %p = tt.splat %x : !tt.ptr<f32> -> !places
  %q = tt.splat %y : !tt.ptr<f32> -> !out
  %g = tt.load %p {isVolatile = true} : !places
  %c = tile.convert_layout %g : !loaded -> !wanted
  tt.store %q, %c : !out
  tt.return
}
