// RUN: kiln compile %s --target sm_80 --emit gpu --plain-abi -o - | FileCheck %s

!ints = tensor<8x32xi32>
!ptrs = tensor<8x32x!tt.ptr<i32>>

// The next program reads the next 128 bytes of each row.
// CHECK-LABEL: gpu.func @side_by_side
// CHECK: simt.load {{.*}} prefetching
tt.func @side_by_side(%x: !tt.ptr<i32>) {
  %width = arith.constant 32 : i32
  %id = tt.get_program_id x : i32
  %first = arith.muli %id, %width : i32
  tt.call @double(%x, %first) : (!tt.ptr<i32>, i32) -> ()
  tt.return
}

// No program reads those.
// CHECK-LABEL: gpu.func @one_below_another
// CHECK-NOT: prefetching
tt.func @one_below_another(%x: !tt.ptr<i32>) {
  %height = arith.constant 8192 : i32
  %id = tt.get_program_id x : i32
  %first = arith.muli %id, %height : i32
  tt.call @double(%x, %first) : (!tt.ptr<i32>, i32) -> ()
  tt.return
}

tt.func private @double(%x: !tt.ptr<i32>, %first: i32) {
  %stride = arith.constant dense<1024> : !ints
  %down = tt.make_range {start = 0 : i32, end = 8 : i32} : tensor<8xi32>
  %across = tt.make_range {start = 0 : i32, end = 32 : i32} : tensor<32xi32>
  %column = tt.expand_dims %down {axis = 1 : i32} : tensor<8xi32> -> tensor<8x1xi32>
  %row = tt.expand_dims %across {axis = 0 : i32} : tensor<32xi32> -> tensor<1x32xi32>
  %rows = tt.broadcast %column : tensor<8x1xi32> -> !ints
  %columns = tt.broadcast %row : tensor<1x32xi32> -> !ints
  %starts = arith.muli %rows, %stride : !ints
  %offsets = arith.addi %starts, %columns : !ints
  %corner = tt.addptr %x, %first : !tt.ptr<i32>, i32
  %corners = tt.splat %corner : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %corners, %offsets : !ptrs, !ints
  %v = tt.load %p : !ptrs
  %twice = arith.addi %v, %v : !ints
  tt.store %p, %twice : !ptrs
  tt.return
}
