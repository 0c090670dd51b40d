// DEFINE: %{wrap} = arith.remsi %%i, %%ms : !line
// DEFINE: %{bound} = %%m
// DEFINE: %{operand} = %%rows
// DEFINE: %{variants} = sed 's/WRAP/%{wrap}/; s/BOUND/%{bound}/; s/OPERAND/%{operand}/' %s \
// DEFINE:   | kiln-opt --set-target=chip=sm_80 --tile-plan-variants
// RUN: %{variants} | FileCheck %s --check-prefix=MASKED

// REDEFINE: %{wrap} = arith.select %%below, %%i, %%ms : tensor<16x1xi1>, !line
// RUN: %{variants} | FileCheck %s --check-prefix=MASKED

// The wrapped rows are stored.
// REDEFINE: %{bound} = %%n
// RUN: %{variants} | FileCheck %s --check-prefix=KEPT

// They are summed over.
// REDEFINE: %{bound} = %%m
// REDEFINE: %{operand} = %%columns
// RUN: %{variants} | FileCheck %s --check-prefix=KEPT

// MASKED: tt.func @product_guarded
// MASKED-SAME: simt.guard = "{{.*}}arg(2) >= 0
// MASKED-NOT: {{arith.remsi|arith.select}}
// MASKED: tt.load %{{[0-9]+}}, %{{[0-9]+}} :
// MASKED: tt.func @product(

// KEPT-NOT: tt.load %{{[0-9]+}},

!line = tensor<16x1xi32>
!ints = tensor<16x16xi32>
!ptrs = tensor<16x16x!tt.ptr<f32>>
!tile = tensor<16x16xf32>

tt.func @product(%a: !tt.ptr<f32>, %c: !tt.ptr<f32>, %m: i32, %n: i32) {
  %range = tt.make_range {start = 0 : i32, end = 16 : i32} : tensor<16xi32>
  %i = tt.expand_dims %range {axis = 1 : i32} : tensor<16xi32> -> !line
  %ms = tt.splat %m : i32 -> !line
  %below = arith.cmpi slt, %i, %ms : !line
  %wrapped = WRAP
  %offsets = tt.broadcast %wrapped : !line -> !ints
  %as = tt.splat %a : !tt.ptr<f32> -> !ptrs
  %from = tt.addptr %as, %offsets : !ptrs, !ints
  %rows = tt.load %from : !ptrs
  %columns = tt.trans %rows {order = array<i32: 1, 0>} : !tile -> !tile
  %ones = arith.constant dense<1.0> : !tile
  %sums = tt.dot OPERAND, %ones, %ones : !tile * !tile -> !tile

  %is = tt.broadcast %i : !line -> !ints
  %bounds = tt.splat BOUND : i32 -> !ints
  %mask = arith.cmpi slt, %is, %bounds : !ints
  %cs = tt.splat %c : !tt.ptr<f32> -> !ptrs
  %to = tt.addptr %cs, %is : !ptrs, !ints
  tt.store %to, %sums, %mask : !ptrs
  tt.return
}
