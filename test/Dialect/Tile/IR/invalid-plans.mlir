// RUN: kiln-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{expected a field of the plan}}
#plan = #tile.plan<colour = 1>

// -----

// expected-error @+1 {{expected a field of the plan}}
#plan = #tile.op_plan<warps = 4>

// -----

// expected-error @+1 {{expected '='}}
#plan = #tile.plan<warps>

// -----

// expected-error @+1 {{expected '>'}}
#plan = #tile.plan<widen = true>

// -----

// expected-error @+1 {{expected one of [registers, async, tma, blocks, producer]}}
#plan = #tile.plan<transfer = post>

// -----

// expected-error @+1 {{stages must be from 1 to 268435456}}
#plan = #tile.plan<stages = 0>

// -----

// expected-error @+1 {{blocks must be from 1 to 268435456}}
#plan = #tile.plan<blocks = 268435457>

// -----

// expected-error @+1 {{warps must be a power of two, up to 1024}}
#plan = #tile.plan<warps = 3>

// -----

// expected-error @+1 {{warps must be a power of two, up to 1024}}
#plan = #tile.plan<warps = 2048>

// -----

// expected-error @+1 {{producer_warps must be a power of two}}
#plan = #tile.plan<producer_warps = 3>

// -----

// expected-error @+1 {{strip_to must be a power of two}}
#plan = #tile.plan<strip_to = 1000>

// -----

// expected-error @+1 {{scratch_bytes must be a power of two}}
#plan = #tile.plan<scratch_bytes = 1000>

// -----

// expected-error @+1 {{unroll must be from 1 to 268435456}}
#plan = #tile.op_plan<unroll = 0>

// -----

// expected-error @+1 {{k_steps must be a power of two}}
#plan = #tile.op_plan<k_steps = 3>

// -----

// expected-error @+1 {{tile.plan must be a #tile.plan on a kernel}}
tt.func @f() attributes {tile.plan = #tile.op_plan<peel>} {
  tt.return
}

// -----

tt.func @f() {
  // expected-error @+1 {{a #tile.op_plan on any other op}}
  tt.return {tile.plan = #tile.plan<warps = 4>}
}
