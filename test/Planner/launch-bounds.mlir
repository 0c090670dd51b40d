// DEFINE: %{plan} = kiln-opt --set-target="chip=sm_90a num-warps=4" --tile-assign-layouts --tile-plan-schedule

// A thread holds 96 words across the reduction. The assembler could take more registers than three blocks have, and gain nothing.
// RUN: cat %s | %{plan} | grep 'warps = 4, blocks = 3'

// Half as many need no bound, and twice as many would spill under it.
// RUN: sed 's/8192/4096/g' %s | %{plan} | grep 'plan<warps = 4>'
// RUN: sed 's/8192/16384/g' %s | %{plan} | grep 'plan<warps = 4>'

tt.func @hold(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<f16> {tt.divisibility = 16 : i32}) {
  %range = tt.make_range {start = 0 : i32, end = 8192 : i32} : tensor<8192xi32>
  %xs = tt.splat %x : !tt.ptr<f32> -> tensor<8192x!tt.ptr<f32>>
  %ys = tt.splat %y : !tt.ptr<f16> -> tensor<8192x!tt.ptr<f16>>
  %first = tt.addptr %xs, %range : tensor<8192x!tt.ptr<f32>>, tensor<8192xi32>
  %second = tt.addptr %ys, %range : tensor<8192x!tt.ptr<f16>>, tensor<8192xi32>
  %a = tt.load %first : tensor<8192x!tt.ptr<f32>>
  %b = tt.load %second : tensor<8192x!tt.ptr<f16>>
  %sum = "tt.reduce"(%a) <{axis = 0 : i32}> ({
  ^bb0(%p: f32, %q: f32):
    %r = arith.addf %p, %q : f32
    tt.reduce.return %r : f32
  }) : (tensor<8192xf32>) -> f32
  %sums = tt.splat %sum : f32 -> tensor<8192xf32>
  %weights = arith.extf %b : tensor<8192xf16> to tensor<8192xf32>
  %shares = arith.divf %a, %sums : tensor<8192xf32>
  %result = arith.mulf %shares, %weights : tensor<8192xf32>
  tt.store %first, %result : tensor<8192x!tt.ptr<f32>>
  tt.return
}
