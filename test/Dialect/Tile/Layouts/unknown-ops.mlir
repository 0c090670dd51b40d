// RUN: kiln-opt %s --set-target="chip=sm_80 num-warps=2" --tile-assign-layouts --split-input-file --verify-diagnostics

// Ops that tt-normalize would have replaced stand for ones that are new.

tt.func @moves() {
  %i = tt.make_range {start = 0 : i32, end = 64 : i32} : tensor<64xi32>
  // expected-error @+1 {{has tiles of several sizes, and no rule for layouts}}
  %0 = tt.cat %i, %i : tensor<64xi32> -> tensor<128xi32>
  tt.return
}

// -----

tt.func @accesses(%p: !tt.ptr<i32>, %x: i32) {
  // expected-error @+1 {{accesses memory in a way that Kiln cannot order}}
  tt.atomic_store release, gpu, %p, %x : !tt.ptr<i32>
  tt.return
}
