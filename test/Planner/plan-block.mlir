// RUN: kiln-opt %s --set-target=chip=sm_80 --tile-plan-block | FileCheck %s -DMOST=32
// RUN: kiln-opt %s --set-target=chip=gfx942 --tile-plan-block | FileCheck %s -DMOST=16
// RUN: not kiln-opt %s --set-target="chip=gfx942 num-warps=32" --tile-plan-block 2>&1 | FileCheck %s --check-prefix=MANY
// MANY: error: cannot run with 32 warps: a block on gfx942 has at most 16

// CHECK: @scalars{{.*}}warps = 1,
tt.func @scalars() {
  tt.return
}

// The tiles did not decide the block's size, so they follow it.
// CHECK: @requested{{.*}}warps = 8, blocks = 2, widen
tt.func @requested() attributes {tile.plan = #tile.plan<warps = 8, blocks = 2>} {
  tt.return
}

// No more blocks are planned than a compute unit holds.
// CHECK: @crowded{{.*}}warps = 16, blocks = {{[24]}},
tt.func @crowded() attributes {tile.plan = #tile.plan<warps = 16, blocks = 1000>} {
  tt.return
}

// CHECK: @huge{{.*}}warps = [[MOST]], strip_above = {{[0-9]+}}, strip_to =
tt.func @huge() {
  %0 = tt.make_range {start = 0 : i32, end = 1048576 : i32} : tensor<1048576xi32>
  tt.return
}

// Each operand takes 16 KiB.
!halves = tensor<64x128xf16>
!turned = tensor<128x64xf16>
!floats = tensor<64x64xf32>

// CHECK-LABEL: @both_operands_fit
// CHECK-NOT: op_plan
tt.func @both_operands_fit(%a: !halves, %b: !turned, %c: !floats) {
  %d = tt.dot %a, %b, %c : !halves * !turned -> !floats
  tt.return
}

// CHECK-LABEL: @one_operand_fits
// CHECK-NEXT: #tile.op_plan<left_in_registers>
tt.func @one_operand_fits(%a: !halves, %b: !turned, %c: !floats)
    attributes {tile.plan = #tile.plan<shared_bytes = 16384>} {
  %d = tt.dot %a, %b, %c : !halves * !turned -> !floats
  tt.return
}

// CHECK-LABEL: @neither_fits
// CHECK-NEXT: #tile.op_plan<k_steps = 4, left_in_registers>
tt.func @neither_fits(%a: !halves, %b: !turned, %c: !floats) attributes {tile.plan = #tile.plan<shared_bytes = 5000>} {
  %d = tt.dot %a, %b, %c : !halves * !turned -> !floats
  tt.return
}

!ints = tensor<1024xi32>
!ptrs = tensor<1024x!tt.ptr<i32>>

// CHECK-LABEL: @row_read_twice
// CHECK: tt.load {{.*}}op_plan<promote = 4096, priority =
// CHECK: tt.load {{.*}}op_plan<priority =
tt.func @row_read_twice(%x: !tt.ptr<i32> {tt.divisibility = 16 : i32}) {
  %0 = arith.constant 0 : i32
  %1024 = arith.constant 1024 : i32
  %4096 = arith.constant 4096 : i32
  %range = tt.make_range {start = 0 : i32, end = 1024 : i32} : !ints
  %program = tt.get_program_id x : i32
  %start = arith.muli %program, %4096 : i32
  %row = tt.addptr %x, %start : !tt.ptr<i32>, i32
  %xs = tt.splat %row : !tt.ptr<i32> -> !ptrs
  scf.for %at = %0 to %4096 step %1024 : i32 {
    %ats = tt.splat %at : i32 -> !ints
    %i = arith.addi %ats, %range : !ints
    %p = tt.addptr %xs, %i : !ptrs, !ints
    %v = tt.load %p : !ptrs
  }
  scf.for %at = %0 to %4096 step %1024 : i32 {
    %ats = tt.splat %at : i32 -> !ints
    %i = arith.addi %ats, %range : !ints
    %p = tt.addptr %xs, %i : !ptrs, !ints
    %v = tt.load %p : !ptrs
  }
  tt.return
}

// The cache holds a row that every program reads.
// CHECK-LABEL: @common_row
// CHECK-NOT: promote
tt.func @common_row(%x: !tt.ptr<i32> {tt.divisibility = 16 : i32}) {
  %0 = arith.constant 0 : i32
  %1024 = arith.constant 1024 : i32
  %4096 = arith.constant 4096 : i32
  %range = tt.make_range {start = 0 : i32, end = 1024 : i32} : !ints
  %xs = tt.splat %x : !tt.ptr<i32> -> !ptrs
  scf.for %at = %0 to %4096 step %1024 : i32 {
    %ats = tt.splat %at : i32 -> !ints
    %i = arith.addi %ats, %range : !ints
    %p = tt.addptr %xs, %i : !ptrs, !ints
    %v = tt.load %p : !ptrs
  }
  scf.for %at = %0 to %4096 step %1024 : i32 {
    %ats = tt.splat %at : i32 -> !ints
    %i = arith.addi %ats, %range : !ints
    %p = tt.addptr %xs, %i : !ptrs, !ints
    %v = tt.load %p : !ptrs
  }
  tt.return
}

// Sines run one after another in a thread, so each gets few.
// CHECK: @sines{{.*}}warps = [[#SINES:]],
// CHECK: @exponentials{{.*}}warps = [[#div(SINES,2)]],
tt.func @sines(%x: tensor<1024xf32>) {
  %0 = math.sin %x : tensor<1024xf32>
  tt.return
}

tt.func @exponentials(%x: tensor<1024xf32>) {
  %0 = math.exp %x : tensor<1024xf32>
  tt.return
}
