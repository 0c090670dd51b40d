// RUN: kiln-opt %s --convert-tile-to-gpu --split-input-file --verify-diagnostics

// expected-error @+1 {{no enclosing module has a 'simt.chip' attribute}}
module {
  tt.func @f() {
    tt.return
  }
}

// -----

module attributes {simt.chip = "sm_80"} {
  // expected-error @+1 {{the kernel's plan has no warps}}
  tt.func @f() {
    tt.return
  }
}

// -----

module attributes {simt.chip = "gfx942"} {
  tt.func @f(%x: f32) attributes {tile.plan = #tile.plan<warps = 1>} {
    // expected-error @+1 {{has a tile without a layout for 1 subgroups of 64 lanes}}
    %t = tt.splat %x : f32 -> tensor<32xf32, #tile.layout<registers [], lanes [1, 2, 4, 8, 16], subgroups []>>
    tt.return
  }
}
