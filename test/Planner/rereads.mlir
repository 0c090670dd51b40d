// DEFINE: %{plan} = kiln-opt --set-target=chip=sm_80 --tile-plan-block

// The cache must keep 32 KiB of each program between two reads that overlap. Larger blocks leave it fewer programs.
// RUN: %{plan} %s | grep 'warps = 16,'

// Not if the second read is of another array, or if all programs read the same row.
// RUN: sed 's/tt.addptr %%x, %%next/tt.addptr %%y, %%next/' %s | %{plan} | grep 'warps = 8,'
// RUN: sed 's/tt.get_program_id x/arith.constant 0/' %s | %{plan} | grep 'warps = 8,'

!pointers = tensor<8192x!tt.ptr<f32>>
tt.func @k(%x: !tt.ptr<f32>, %y: !tt.ptr<f32>, %shift: i32) {
  %id = tt.get_program_id x : i32
  %range = tt.make_range {start = 0 : i32, end = 8192 : i32} : tensor<8192xi32>
  %first = tt.addptr %x, %id : !tt.ptr<f32>, i32
  %firsts = tt.splat %first : !tt.ptr<f32> -> !pointers
  %p = tt.addptr %firsts, %range : !pointers, tensor<8192xi32>
  %a = tt.load %p : !pointers
  %sum = "tt.reduce"(%a) <{axis = 0 : i32}> ({
  ^bb0(%u: f32, %v: f32):
    %w = arith.addf %u, %v : f32
    tt.reduce.return %w : f32
  }) : (tensor<8192xf32>) -> f32
  %next = arith.addi %id, %shift : i32
  %second = tt.addptr %x, %next : !tt.ptr<f32>, i32
  %seconds = tt.splat %second : !tt.ptr<f32> -> !pointers
  %q = tt.addptr %seconds, %range : !pointers, tensor<8192xi32>
  %b = tt.load %q : !pointers
  tt.return
}
