// RUN: kiln-opt %s --split-input-file --verify-diagnostics

tt.func @copied() attributes {tile.plan = #tile.plan<multicast = 2>} {
  // expected-error @+1 {{cannot be copied for other blocks}}
  %pipeline = tile.pipeline copied 2 of 1024 across 2
  tt.return
}

// -----

tt.func @too_many() attributes {tile.plan = #tile.plan<multicast = 16>} {
  // expected-error @+1 {{cannot span more than 8 blocks}}
  %pipeline = tile.pipeline 2 of 1024 across 16
  tt.return
}

// -----

tt.func @unplanned() attributes {tile.plan = #tile.plan<multicast = 4>} {
  // expected-error @+1 {{needs a plan with multicast = 2}}
  %pipeline = tile.pipeline 2 of 1024 across 2
  tt.return
}

// -----

tt.func @clustered() attributes {tile.plan = #tile.plan<cluster = 4, multicast = 2>} {
  // expected-error @+1 {{with no cluster or accumulator_stages}}
  %pipeline = tile.pipeline 2 of 1024 across 2
  tt.return
}

// -----

tt.func @decoupled() attributes {tile.plan = #tile.plan<multicast = 2, accumulator_stages = 2>} {
  // expected-error @+1 {{with no cluster or accumulator_stages}}
  %pipeline = tile.pipeline 2 of 1024 across 2
  tt.return
}

// -----

!piece = !tile.shared<tensor<16x64xf16>, [1, 2, 4, 8, 16, 32, 72, 144, 288, 512]>

tt.func @shared_buffers(%tile: tensor<64x64xf16>, %map: !llvm.ptr, %at: i32)
    attributes {tile.plan = #tile.plan<warps = 4>} {
  %staging = tile.alloc 4 : !piece
  // expected-error @+1 {{two or more for each subgroup}}
  tile.tma_store %tile through %staging to %map[%at, %at] : tensor<64x64xf16>, !piece
  tt.return
}
