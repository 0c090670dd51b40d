// DEFINE: %{convert} = kiln-opt --tile-convert-small-integers --canonicalize
// RUN: sed 's/MASK/15/; s/FLOAT/f16/' %s | %{convert} | FileCheck %s -DBIAS=25600 --implicit-check-not=sitofp
// RUN: sed 's/MASK/127/; s/FLOAT/bf16/' %s | %{convert} | FileCheck %s -DBIAS=17152 --implicit-check-not=sitofp
// RUN: sed 's/MASK/255/; s/FLOAT/bf16/' %s | %{convert} | grep arith.sitofp

// CHECK: %[[EXPONENT:.*]] = arith.constant dense<[[BIAS]]> : tensor<32xi16>
// CHECK-COUNT-2: arith.ori %{{.*}}, %[[EXPONENT]]
// CHECK: arith.subf

!words = tensor<32xi32>
!floats = tensor<32xFLOAT>

tt.func @dequantize(%packed: !words, %zeros: !words, %out: tensor<32x!tt.ptr<FLOAT>>) {
  %mask = arith.constant dense<MASK> : !words
  %x = arith.andi %packed, %mask : !words
  %zero = arith.andi %zeros, %mask : !words
  %centred = arith.subi %x, %zero : !words
  %w = arith.sitofp %centred : !words to !floats
  tt.store %out, %w : tensor<32x!tt.ptr<FLOAT>>
  tt.return
}
