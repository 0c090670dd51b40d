// RUN: kiln-opt %s --simt-legalize | FileCheck %s
// RUN: sed s/gfx942/sm_90a/ %s | kiln-opt --simt-legalize | FileCheck %s

// The tile interleaves two loads, and the loop carries them as they came.
// CHECK: scf.for {{.*}} -> (vector<2xi32>)
// CHECK: vector.bitcast {{.*}} to vector<4xf16>
// CHECK: simt.store
// CHECK: %[[NEXT:.*]] = vector.from_elements
// CHECK: %[[E:.*]]:4 = vector.to_elements %[[NEXT]]
// CHECK: vector.from_elements %[[E]]#0, %[[E]]#2, %[[E]]#1, %[[E]]#3
gpu.module @m attributes {simt.chip = "gfx942"} {
  gpu.func @f(%p: !llvm.ptr<1>, %q: !llvm.ptr<1>, %s: !llvm.ptr<3>, %n: i32, %first: vector<4xf16>) {
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    %last = scf.for %i = %c0 to %n step %c1 iter_args(%tile = %first) -> vector<4xf16> : i32 {
      simt.store %s, %tile : !llvm.ptr<3>, vector<4xf16>
      %x = simt.load %p : !llvm.ptr<1> -> vector<2xf16>
      %y = simt.load %q : !llvm.ptr<1> -> vector<2xf16>
      %a:2 = vector.to_elements %x : vector<2xf16>
      %b:2 = vector.to_elements %y : vector<2xf16>
      %next = vector.from_elements %a#0, %b#0, %a#1, %b#1 : vector<4xf16>
      scf.yield %next : vector<4xf16>
    }
    gpu.return
  }
}
