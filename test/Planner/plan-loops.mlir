// DEFINE: %{request} = stage_loads = true
// DEFINE: %{chip} = sm_80
// DEFINE: %{plan} = sed 's/REQUEST/%{request}/' %s \
// DEFINE:   | kiln-opt --set-target="chip=%{chip} num-warps=4" --tile-plan-loops \
// DEFINE:   | FileCheck %s --implicit-check-not=op_plan
// RUN: %{plan} --check-prefixes=CHECK,STAGED
// REDEFINE: %{chip} = sm_75
// RUN: %{plan}
// REDEFINE: %{chip} = sm_80
// REDEFINE: %{request} = stage_loads = false
// RUN: %{plan}
// REDEFINE: %{request} = stage_loads = true, transfer = registers
// RUN: %{plan}

!ints = tensor<512xi32>
!ptrs = tensor<512x!tt.ptr<i32>>

// Only the second mask can cut a vector.
// CHECK-LABEL: @masks
// CHECK: tt.store %{{.*}}, %{{.*}}, %{{[0-9]+}} :
// CHECK: tt.store {{.*}}#tile.op_plan<version>
tt.func @masks(%x: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %round: i32 {tt.divisibility = 16 : i32}, %any: i32) {
  %i = tt.make_range {start = 0 : i32, end = 512 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %xs, %i : !ptrs, !ints
  %rounds = tt.splat %round : i32 -> !ints
  %anys = tt.splat %any : i32 -> !ints
  %whole = arith.cmpi slt, %i, %rounds : !ints
  %cut = arith.cmpi slt, %i, %anys : !ints
  tt.store %p, %i, %whole : !ptrs
  tt.store %p, %i, %cut : !ptrs
  tt.return
}

// CHECK-LABEL: @compact
tt.func @compact(%x: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %any: i32)
    attributes {tile.plan = #tile.plan<compact>} {
  %i = tt.make_range {start = 0 : i32, end = 512 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %xs, %i : !ptrs, !ints
  %anys = tt.splat %any : i32 -> !ints
  %cut = arith.cmpi slt, %i, %anys : !ints
  tt.store %p, %i, %cut : !ptrs
  tt.return
}

// CHECK-LABEL: @unrolled
// CHECK: } {tile.plan = #tile.op_plan<unroll =
tt.func @unrolled(%p: !ptrs, %from: i32, %to: i32, %step: i32) {
  scf.for %i = %from to %to step %step : i32 {
    %v = tt.load %p : !ptrs
  }
  scf.for %i = %from to %to step %step : i32 {
    %v = tt.load %p : !ptrs
    tt.store %p, %v : !ptrs
  }
  tt.return
}

// A loop without dots is pipelined if it has a hint. Indices and scattered elements are not staged.
// CHECK-LABEL: @hinted
// STAGED: tt.load {{.*}}#tile.op_plan<transfer = async>} : tensor<512x!tt.ptr<f32>>
tt.func @hinted(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %indices: !tt.ptr<i32> {tt.divisibility = 16 : i32},
                %from: i32, %to: i32, %step: i32) attributes {tile.plan = #tile.plan<REQUEST>} {
  %range = tt.make_range {start = 0 : i32, end = 512 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<f32> -> tensor<512x!tt.ptr<f32>>
  %is = tt.splat %indices : !tt.ptr<i32> -> !ptrs
  %p = tt.addptr %xs, %range : tensor<512x!tt.ptr<f32>>, !ints
  %q = tt.addptr %is, %range : !ptrs, !ints
  scf.for %i = %from to %to step %step : i32 {
    %row = tt.load %p : tensor<512x!tt.ptr<f32>>
    %where = tt.load %q : !ptrs
    %r = tt.addptr %xs, %where : tensor<512x!tt.ptr<f32>>, !ints
    %scattered = tt.load %r : tensor<512x!tt.ptr<f32>>
  } {tt.num_stages = 3 : i32}
  tt.return
}
