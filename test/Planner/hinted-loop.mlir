// A loop without dots is pipelined only if it has `tt.num_stages`, which `--num-stages` overrides,
// or if the plan asks for prefetching.

// DEFINE: %{remarks} = kiln compile - --target sm_80 --num-warps 4 --plain-abi --emit gpu --remarks -o /dev/null 2>&1
// RUN: %{remarks} < %s --request 'stage_loads = true' | grep 'remark: is pipelined through 4 stages'
// RUN: %{remarks} < %s --request 'stage_loads = true' --num-stages 2 | grep 'remark: is pipelined through 2 stages'
// RUN: %{remarks} < %s --request 'stage_loads = false, prefetch_loads = true' | grep 'remark: is prefetched'
// RUN: sed 's/{tt.num_stages.*}//' %s | %{remarks} --request 'prefetch_loads = true' | grep 'remark: is p'
// RUN: sed 's/{tt.num_stages.*}//' %s | %{remarks} --request 'stage_loads = true' \
// RUN:   | FileCheck %s --implicit-check-not='remark: is p'
// CHECK: remark: loads 16 bytes at a time

!ints = tensor<512xi32>
!ptrs = tensor<512x!tt.ptr<i32>>

tt.func @copy(%x: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %y: !tt.ptr<i32> {tt.divisibility = 16 : i32}, %n: i32) {
  %0 = arith.constant 0 : i32
  %512 = arith.constant 512 : i32
  %range = tt.make_range {start = 0 : i32, end = 512 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  %ys = tt.splat %y : !tt.ptr<i32> -> !ptrs
  scf.for %at = %0 to %n step %512 : i32 {
    %ats = tt.splat %at : i32 -> !ints
    %i = arith.addi %ats, %range : !ints
    %p = tt.addptr %xs, %i : !ptrs, !ints
    %q = tt.addptr %ys, %i : !ptrs, !ints
    %v = tt.load %p : !ptrs
    tt.store %q, %v : !ptrs
  } {tt.num_stages = 4 : i32}
  tt.return
}
