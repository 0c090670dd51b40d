// RUN: kiln-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{an instruction takes 64 or 128 rows}}
!t = !tile.tmem<tensor<64x16xf32>, 32>

// -----

// expected-error @+1 {{holds numbers of 8, 16 or 32 bits}}
!t = !tile.tmem<tensor<64x16xf64>, 64>

// -----

// expected-error @+1 {{holds matrices of at least 128 rows}}
!t = !tile.tmem<tensor<64x16xf32>, 128>

// -----

!c = !tile.tmem<tensor<64x16xf32>, 64>
module attributes {simt.chip = "sm_100a"} {
  tt.func @f(%c: !c) {
    // expected-error @+1 {{must keep the tile's type}}
    %0 = tile.tmem_read %c : !c -> tensor<64x32xf32>
    tt.return
  }
}

// -----

!c = !tile.tmem<tensor<64x16xf32>, 64>
#rows = #tile.layout<registers [1, 2, 4], lanes [16, 32, 64, 128, 8], subgroups [256, 512]>
module attributes {simt.chip = "sm_100a"} {
  tt.func @f(%c: !c) {
    // expected-error @+1 {{has a layout that cannot reach tensor memory}}
    %0 = tile.tmem_read %c : !c -> tensor<64x16xf32, #rows>
    tt.return
  }
}

// -----

!a = !tile.tmem<tensor<64x16xf16>, 64>
!b = !tile.shared<tensor<16x16xf16>, [1, 2, 4, 8, 16, 32, 72, 128]>
!c = !tile.tmem<tensor<64x16xf32>, 64>
module attributes {simt.chip = "sm_100a"} {
  tt.func @f(%a: !a, %b: !b, %c: !c, %p: i1) {
    // expected-error @+1 {{names an instruction without tensor memory}}
    tile.tmem_mma [16, 8, 16] %a, %b into %c plus if %p : !a, !b, !c
    tt.return
  }
}

// -----

!a = !tile.tmem<tensor<64x32xf16>, 64>
!b = !tile.shared<tensor<16x16xf16>, [1, 2, 4, 8, 16, 32, 72, 128]>
!c = !tile.tmem<tensor<64x16xf32>, 64>
module attributes {simt.chip = "sm_100a"} {
  tt.func @f(%a: !a, %b: !b, %c: !c, %p: i1) {
    // expected-error @+1 {{has operands whose shapes do not give its result's}}
    tile.tmem_mma [64, 16, 16] %a, %b into %c plus if %p : !a, !b, !c
    tt.return
  }
}

// -----

!a = !tile.tmem<tensor<64x16xf16>, 64>
!b = !tile.shared<tensor<16x16xf16>, [1, 2, 4, 8, 16, 32, 72, 128]>
!c = !tile.tmem<tensor<64x16xf32>, 64>
module attributes {simt.chip = "sm_100a"} {
  tt.func @f(%a: !a, %b: !b, %c: !c, %p: i1) {
    // expected-error @+1 {{is smaller than its instruction}}
    tile.tmem_mma [64, 32, 16] %a, %b into %c plus if %p : !a, !b, !c
    tt.return
  }
}

// -----

!a = !tile.tmem<tensor<64x16xf16>, 64>
!b = !tile.shared<tensor<16x16xf16>, [1, 2, 4, 8, 16, 32, 64, 128]>
!c = !tile.tmem<tensor<64x16xf32>, 64>
module attributes {simt.chip = "sm_100a"} {
  tt.func @f(%a: !a, %b: !b, %c: !c, %p: i1) {
    // expected-error @+1 {{has an operand that its instruction cannot read}}
    tile.tmem_mma [64, 16, 16] %a, %b into %c plus if %p : !a, !b, !c
    tt.return
  }
}

// -----

!a = !tile.tmem<tensor<64x16xf16>, 64>
!b = !tile.shared<tensor<16x16xf16>, [1, 2, 4, 8, 16, 32, 72, 128]>
!c = !tile.tmem<tensor<64x16xf32>, 64>
module attributes {simt.chip = "sm_100a"} {
  tt.func @f(%a: !a, %b: !b, %c: !c, %p: i1, %at: i32) {
    // expected-error @+1 {{needs a word of scales for both operands}}
    tile.tmem_mma [64, 16, 16] %a, %b into %c plus if %p : !a, !b, !c scales %b, %b through %at : !b, !b
    tt.return
  }
}

// -----

module attributes {simt.chip = "sm_100a"} {
  tt.func @f(%handoff: !tile.handoff) {
    // expected-error @+1 {{must take the result of a 'tile.handoff'}}
    tile.handoff_signal %handoff
    tt.return
  }
}
