// RUN: kiln-opt %s --split-input-file --verify-diagnostics

!a = !tile.shared<tensor<16x16xf16>, [1, 2, 4, 8, 16, 32, 64, 128]>
!b = !tile.shared<tensor<16x8xf16>, [1, 2, 4, 8, 16, 32, 64]>
!s = !tile.shared<tensor<16x1xi8>, [1, 2, 4, 8]>
module attributes {simt.chip = "pvc"} {
  tt.func @f(%a: !a, %b: !b, %c: tensor<16x8xf32>, %s: !s) {
    // expected-error @+1 {{names an instruction that takes no scales}}
    %0 = tile.mma [16, 8, 16] subgroups [] %a, %b, %c : !a, !b, tensor<16x8xf32> scales %s, %s : !s, !s
    tt.return
  }
}

// -----

!a = !tile.shared<tensor<16x16xf16>, [1, 2, 4, 8, 16, 32, 64, 128]>
!b = !tile.shared<tensor<16x8xf16>, [1, 2, 4, 8, 16, 32, 64]>
!s = !tile.shared<tensor<16x1xi8>, [1, 2, 4, 8]>
module attributes {simt.chip = "xe3p"} {
  tt.func @f(%a: !a, %b: !b, %c: tensor<16x8xf32>, %s: !s) {
    // expected-error @+1 {{needs the scales 'tensor<16x1xi8>' and 'tensor<8x1xi8>'}}
    %0 = tile.mma [16, 8, 16] subgroups [] %a, %b, %c : !a, !b, tensor<16x8xf32> scales %s, %s : !s, !s
    tt.return
  }
}
