// RUN: kiln-opt %s --split-input-file --verify-diagnostics

gpu.module @m attributes {simt.chip = "pvc"} {
  gpu.func @f(%a: vector<16xf16>, %b: vector<8xf16>, %c: vector<8xf32>, %s0: vector<1xi8>, %s1: vector<1xi8>) {
    // expected-error @+1 {{names an instruction that takes no scales}}
    %0 = simt.mma [16, 8, 16] %a, %b, %c : vector<16xf16>, vector<8xf16>, vector<8xf32>
        scales %s0, %s1 : vector<1xi8>, vector<1xi8>
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "xe3p"} {
  gpu.func @f(%a: vector<16xf16>, %b: vector<8xf16>, %c: vector<8xf32>, %s0: vector<1xi8>) {
    // expected-error @+1 {{needs scales for both operands or for neither}}
    %0 = simt.mma [16, 8, 16] %a, %b, %c : vector<16xf16>, vector<8xf16>, vector<8xf32>
        scales %s0 : vector<1xi8>
    gpu.return
  }
}

// -----

gpu.module @m attributes {simt.chip = "xe3p"} {
  gpu.func @f(%a: vector<16xf16>, %b: vector<8xf16>, %c: vector<8xf32>, %s0: vector<2xi8>, %s1: vector<2xi8>) {
    // expected-error @+1 {{needs 1 elements}}
    %0 = simt.mma [16, 8, 16] %a, %b, %c : vector<16xf16>, vector<8xf16>, vector<8xf32>
        scales %s0, %s1 : vector<2xi8>, vector<2xi8>
    gpu.return
  }
}
