// DEFINE: %{maximized} = x
// DEFINE: %{returned} = x
// DEFINE: %{flush} = sed 's/MAXIMIZED/%{maximized}/; s/RETURNED/%{returned}/' %s | kiln-opt --tile-flush-small-terms
// RUN: %{flush} | FileCheck %s --check-prefix=FLUSHED
// FLUSHED: math.exp {{.*}} fastmath<afn>

// Another tile's maximum gives the sum no term of one.
// REDEFINE: %{maximized} = y
// RUN: %{flush} | FileCheck %s --check-prefix=KEPT
// KEPT: math.exp %{{[0-9]+}} :

// The terms themselves show their subnormal values.
// REDEFINE: %{maximized} = x
// REDEFINE: %{returned} = powers
// RUN: %{flush} | FileCheck %s --check-prefix=KEPT

!row = tensor<64xf32>

tt.func @denominator(%x: !row, %y: !row) -> (f32, !row) {
  %peak = "tt.reduce"(%MAXIMIZED) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %c = arith.maxnumf %a, %b : f32
    tt.reduce.return %c : f32
  }) : (!row) -> f32
  %peaks = tt.splat %peak : f32 -> !row
  %below = arith.subf %x, %peaks : !row
  %powers = math.exp %below : !row
  %sum = "tt.reduce"(%powers) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tt.reduce.return %c : f32
  }) : (!row) -> f32
  tt.return %sum, %RETURNED : f32, !row
}
