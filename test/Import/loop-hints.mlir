// Triton writes a hint on a loop's carried value on the loop itself.
// RUN: kiln compile %s --target sm_80 --emit gpu -o %t 2>&1 | not grep warning

tt.func public @carried(%p: !tt.ptr<i32>, %n: i32) {
  %1 = arith.constant 1 : i32
  %last = scf.for %i = %1 to %n step %1 iter_args(%at = %p) -> !tt.ptr<i32> : i32 {
    tt.store %at, %i : !tt.ptr<i32>
    %next = tt.addptr %at, %1 : !tt.ptr<i32>, i32
    scf.yield %next : !tt.ptr<i32>
  } {tt.divisibility_arg1 = dense<4> : tensor<1xi32>}
  tt.return
}
