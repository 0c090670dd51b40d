// DEFINE: %{ids} = s/ROWS/x/; s/COLUMNS/y/
// DEFINE: %{plan} = sed '%{ids}' %s \
// DEFINE:   | kiln-opt --set-target=chip=sm_90a --tile-plan-variants --canonicalize | FileCheck %s
// RUN: %{plan} -DALONG=1
// REDEFINE: %{ids} = s/ROWS/y/; s/COLUMNS/x/
// RUN: %{plan} -DALONG=0

// Short rows that may be misaligned get longer, along whichever axis of the grid they run.
// CHECK: tt.func @fill_guarded{{.*}}simt.blocks = "{{.*}}ceildiv(grid([[ALONG]]), [[#FACTOR:]])
// CHECK: tt.store %{{.*}}, %{{.*}}, %{{.*}} : tensor<16x[[#mul(FACTOR, 32)]]x!tt.ptr<i16>>
// CHECK: tt.func @fill(
// CHECK: tt.store %{{[0-9]+}}, %cst : tensor<16x32x!tt.ptr<i16>>

// A request can forbid that.
// RUN: sed '%{ids}' %s | kiln compile - --target sm_90a --request coarsen=1 --emit gpu -o - | not grep simt.blocks

!ints = tensor<16x32xi32>
!ptrs = tensor<16x32x!tt.ptr<i16>>

tt.func @fill(%x: !tt.ptr<i16> {tt.divisibility = 16 : i32}, %stride: i32) {
  %16 = arith.constant 16 : i32
  %32 = arith.constant 32 : i32
  %ones = arith.constant dense<1> : tensor<16x32xi16>
  %down = tt.get_program_id ROWS : i32
  %top = arith.muli %down, %16 : i32
  %tops = tt.splat %top : i32 -> tensor<16xi32>
  %r = tt.make_range {start = 0 : i32, end = 16 : i32} : tensor<16xi32>
  %row = arith.addi %tops, %r : tensor<16xi32>
  %across = tt.get_program_id COLUMNS : i32
  %left = arith.muli %across, %32 : i32
  %lefts = tt.splat %left : i32 -> tensor<32xi32>
  %c = tt.make_range {start = 0 : i32, end = 32 : i32} : tensor<32xi32>
  %column = arith.addi %lefts, %c : tensor<32xi32>
  %row2 = tt.expand_dims %row {axis = 1 : i32} : tensor<16xi32> -> tensor<16x1xi32>
  %column2 = tt.expand_dims %column {axis = 0 : i32} : tensor<32xi32> -> tensor<1x32xi32>
  %rows = tt.broadcast %row2 : tensor<16x1xi32> -> !ints
  %columns = tt.broadcast %column2 : tensor<1x32xi32> -> !ints
  %strides = tt.splat %stride : i32 -> !ints
  %starts = arith.muli %rows, %strides : !ints
  %offsets = arith.addi %starts, %columns : !ints
  %xs = tt.splat %x : !tt.ptr<i16> -> !ptrs
  %p = tt.addptr %xs, %offsets : !ptrs, !ints
  tt.store %p, %ones : !ptrs
  tt.return
}
