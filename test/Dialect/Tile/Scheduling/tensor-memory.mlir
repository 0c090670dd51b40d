// RUN: kiln-opt %s --tile-decouple-mmas --tile-use-tensor-memory | FileCheck %s --implicit-check-not=tile.mma

#sums = #tile.layout<registers [1, 8, 128], lanes [2, 4, 16, 32, 64], subgroups [256, 512]>
!operand = !tile.shared<tensor<64x16xf16>, [1, 2, 4, 8, 16, 32, 72, 128, 256, 512]>
!right = !tile.shared<tensor<16x16xf16>, [1, 2, 4, 8, 16, 32, 72, 128]>
!sums = tensor<64x16xf32, #sums>

module attributes {simt.chip = "sm_100a"} {

// CHECK-LABEL: @alone
// CHECK: %[[EMPTY:.*]] = tile.handoff 1
// CHECK-NEXT: %[[FULL:.*]] = tile.handoff 1 by_mma
// CHECK-NEXT: tile.tmem_alloc 32
// CHECK: tile.tmem_write
// CHECK: tile.handoff_signal %[[EMPTY]]
// CHECK-NEXT: scf.if
// CHECK-NEXT: tile.handoff_wait %[[EMPTY]]
// CHECK: tile.tmem_mma {{.*}} plus if %true
// CHECK-NEXT: tile.handoff_signal %[[FULL]]
// CHECK: tile.handoff_wait %[[FULL]]
// CHECK: tile.tmem_read
// CHECK: tile.tmem_free
tt.func @alone(%a: !operand, %b: !right) attributes {tile.plan = #tile.plan<warps = 4>} {
  %one = arith.constant dense<1.0> : !sums
  %d = tile.mma [64, 16, 16] subgroups [256, 512] %a, %b, %one : !operand, !right, !sums
  tt.return
}

// The loop's accumulator stays below the columns of the other dot, and the loop carries whether it has been written.
// CHECK-LABEL: @resident
// CHECK: %[[RAN:.*]] = scf.for {{.*}} iter_args(%[[LATER:.*]] = %false) -> (i1)
// CHECK: tile.tmem_view %{{.*}} at 16
// CHECK: tile.tmem_read
// CHECK: tile.tmem_view %{{.*}} at 0
// CHECK-NEXT: tile.tmem_mma {{.*}} plus if %[[LATER]]
// CHECK-NOT: tile.tmem_read
// CHECK: scf.yield %true
// CHECK: %[[SUMS:.*]] = tile.tmem_read
// CHECK-NEXT: arith.select %[[RAN]], %[[SUMS]]
tt.func @resident(%a: !operand, %b: !right, %n: i32) attributes {tile.plan = #tile.plan<warps = 4>} {
  %zero = arith.constant dense<0.0> : !sums
  %d = scf.for %i = %n to %n step %n iter_args(%c = %zero) -> (!sums) : i32 {
    %other = tile.mma [64, 16, 16] subgroups [256, 512] %a, %b, %zero : !operand, !right, !sums
    %next = tile.mma [64, 16, 16] subgroups [256, 512] %a, %b, %c : !operand, !right, !sums
    scf.yield %next : !sums
  }
  tt.print "" {hex = false, isSigned = array<i32: 0>} : %d : !sums
  tt.return
}

// The issuer starts with both stages, and gets each back as soon as it has been read.
// CHECK-LABEL: @decoupled
// CHECK: %[[EMPTY:.*]] = tile.handoff 2
// CHECK-NEXT: %[[FULL:.*]] = tile.handoff 2 by_mma
// CHECK-COUNT-2: tile.handoff_signal %[[EMPTY]]
// CHECK-NEXT: %[[STAGE:.*]] = tile.handoff_wait %[[EMPTY]]
// CHECK: scf.for
// CHECK-NEXT: tile.tmem_view %{{.*}} at 0 [%[[STAGE]]]
// CHECK-NEXT: tile.tmem_mma
// CHECK: tile.handoff_signal %[[FULL]]
// CHECK-NEXT: tile.handoff_wait %[[FULL]]
// CHECK: tile.tmem_read
// CHECK-NEXT: tile.handoff_signal %[[EMPTY]]
tt.func @decoupled(%a: !operand, %b: !right, %n: i32)
    attributes {tile.plan = #tile.plan<warps = 4, accumulator_stages = 2>} {
  %zero = arith.constant dense<0.0> : !sums
  %d = scf.for %i = %n to %n step %n iter_args(%c = %zero) -> (!sums) : i32 {
    %next = tile.mma [64, 16, 16] subgroups [256, 512] %a, %b, %c : !operand, !right, !sums
    scf.yield %next : !sums
  }
  tt.return
}

}
