// RUN: kiln-opt %s --set-target=chip=sm_80 --tile-specialize | FileCheck %s --implicit-check-not=tt.func

!ints = tensor<512xi32>
!ptrs = tensor<512x!tt.ptr<i32>>

// CHECK: tt.func @unhinted_guarded(%arg0: !tt.ptr<i32> {tt.divisibility = 16 : i32})
// CHECK-SAME: simt.guard = "{{.*}}arg(0) % 16 == 0{{.*}}", simt.kernel = "unhinted"
// CHECK: tt.func @unhinted(%arg0: !tt.ptr<i32>)
tt.func @unhinted(%x: !tt.ptr<i32>) {
  %i = tt.make_range {start = 0 : i32, end = 512 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %xs, %i : !ptrs, !ints
  tt.store %p, %i : !ptrs
  tt.return
}

// CHECK: tt.func @hinted(
tt.func @hinted(%x: !tt.ptr<i32> {tt.divisibility = 16 : i32}) {
  %i = tt.make_range {start = 0 : i32, end = 512 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %xs, %i : !ptrs, !ints
  tt.store %p, %i : !ptrs
  tt.return
}

// CHECK: tt.func @scalar(
tt.func @scalar(%x: !tt.ptr<i32>, %v: i32) {
  tt.store %x, %v : !tt.ptr<i32>
  tt.return
}
