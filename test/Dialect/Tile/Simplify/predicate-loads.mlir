// RUN: kiln-opt %s --tile-predicate-loads | FileCheck %s

!tile = tensor<64xf32>
!at = tensor<64x!tt.ptr<f32>>

// CHECK-LABEL: @both_sides
// CHECK-SAME: %[[FLAG:arg[0-9]]]: i1, %[[MASK:arg[0-9]]]: tensor<64xi1>
// CHECK: %[[TAKEN:.*]] = tt.splat %[[FLAG]]
// CHECK: %[[BOTH:.*]] = arith.select %[[TAKEN]], %[[MASK]]
// CHECK: %[[X:.*]] = tt.load %{{.*}}, %[[BOTH]]
// CHECK: %[[NOT:.*]] = arith.xori %[[FLAG]]
// CHECK: %[[SKIPPED:.*]] = tt.splat %[[NOT]]
// CHECK: %[[Y:.*]] = tt.load %{{.*}}, %[[SKIPPED]]
// CHECK: scf.if %[[FLAG]]
// CHECK-NEXT: math.exp %[[X]]
// CHECK: scf.yield %[[Y]]
tt.func @both_sides(%p: !at, %q: !at, %n: i32, %flag: i1, %mask: tensor<64xi1>) {
  scf.for %i = %n to %n step %n : i32 {
    %usual = tt.load %p : !at
    %chosen = scf.if %flag -> !tile {
      %x = tt.load %q, %mask : !at
      %e = math.exp %x : !tile
      scf.yield %e : !tile
    } else {
      %y = tt.load %p : !at
      scf.yield %y : !tile
    }
  }
  tt.return
}

// These are unlike the loop's own tile, follow a store, or need a division that only the branch makes safe.
// CHECK-LABEL: @kept
// CHECK: scf.if
// CHECK-NEXT: tt.load
// CHECK: scf.if
// CHECK-NEXT: tt.store
// CHECK-NEXT: tt.load
// CHECK: scf.if
// CHECK-NEXT: arith.divsi
tt.func @kept(%p: !at, %large: tensor<4096x!tt.ptr<f32>>, %n: i32, %flag: i1) {
  scf.for %i = %n to %n step %n : i32 {
    %usual = tt.load %p : !at
    scf.if %flag {
      %x = tt.load %large : tensor<4096x!tt.ptr<f32>>
    }
    scf.if %flag {
      tt.store %p, %usual : !at
      %x = tt.load %p : !at
    }
    scf.if %flag {
      %quotient = arith.divsi %n, %i : i32
      %x = tt.load %p : !at
    }
  }
  tt.return
}
