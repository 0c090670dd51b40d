// RUN: kiln-opt %s | kiln-opt --emit-bytecode | kiln-opt | FileCheck %s

// Fields print in one order, whichever they were written in.
// CHECK-LABEL: @kernel
// CHECK-SAME: #tile.plan<warps = 8, blocks = 2, compact, strip_above = 5000, strip_to = 512, widen, persistent,
// CHECK-SAME: shared_bytes = 3000, scratch_bytes = 1024, transfer = tma, stages = 3, stage_loads = false,
// CHECK-SAME: prefetch_loads = true, producer_warps = 4, producer_registers = 40, consumer_registers = 232>
tt.func @kernel() attributes {tile.plan = #tile.plan<
    consumer_registers = 232, producer_registers = 40, producer_warps = 4, prefetch_loads = true, stage_loads = false,
    stages = 3, transfer = tma, scratch_bytes = 1024, shared_bytes = 3000, persistent, widen, strip_to = 512,
    strip_above = 5000, compact, blocks = 2, warps = 8>} {
  // CHECK: #tile.op_plan<promote = 100, priority = 4, peel, version, transfer = registers, stages = 2,
  // CHECK-SAME: k_steps = 4, left_in_registers, unroll = 3, overlap>
  tt.return {tile.plan = #tile.op_plan<overlap, unroll = 3, left_in_registers, k_steps = 4, stages = 2,
                                       transfer = registers, version, peel, priority = 4, promote = 100>}
}

// CHECK-LABEL: @empty
// CHECK-SAME: #tile.plan<>
tt.func @empty() attributes {tile.plan = #tile.plan<>} {
  tt.return
}
