// ptxas would unroll this loop as if its counter could not overflow.
// RUN: kiln compile %s --target sm_80 --emit ptx -o - | FileCheck %s
// RUN: sed 's/1342177287/64/' %s | kiln compile - --target sm_80 --emit ptx -o - | not grep nounroll

// It would also merge the results of a loop's wgmmas.
// RUN: kiln compile %S/../../../benchmarks/cases/attention-2048x32-64x64/kernel.ttir \
// RUN:   --target sm_90a --emit ptx -o - | grep nounroll

// CHECK: .pragma "nounroll"
// CHECK: 1342177287
tt.func @count(%out: !tt.ptr<i32>, %start: i32, %end: i32) {
  %step = arith.constant 1342177287 : i32
  %last:2 = scf.while (%at = %start, %total = %start) : (i32, i32) -> (i32, i32) {
    %more = arith.cmpi slt, %at, %end : i32
    scf.condition(%more) %at, %total : i32, i32
  } do {
  ^bb0(%at: i32, %total: i32):
    %next = arith.addi %at, %step : i32
    %product = arith.muli %total, %at : i32
    scf.yield %next, %product : i32, i32
  }
  tt.store %out, %last#1 : !tt.ptr<i32>
  tt.return
}
