// RUN: kiln-opt %s --tt-normalize --set-target=chip=sm_90a --tile-plan-residency=plain-abi \
// RUN:   | FileCheck %s --implicit-check-not=simt.occupancy

// CHECK: @lock({{.*}}simt.occupancy
tt.func @lock(%lock: !tt.ptr<i32>, %free: i32, %held: i32) {
  scf.while : () -> () {
    %old = tt.atomic_cas acquire, gpu, %lock, %free, %held : (!tt.ptr<i32>, i32, i32) -> i32
    %again = arith.cmpi ne, %old, %free : i32
    scf.condition(%again)
  } do {
    scf.yield
  }
  tt.return
}

tt.func private @lowest(%flags: !tt.ptr<i32>) -> i32 attributes {noinline = true} {
  %i = tt.make_range {start = 0 : i32, end = 8 : i32} : tensor<8xi32>
  %first = tt.splat %flags : !tt.ptr<i32> -> tensor<8x!tt.ptr<i32>>
  %all = tt.addptr %first, %i : tensor<8x!tt.ptr<i32>>, tensor<8xi32>
  %seen = tt.load %all {isVolatile = true} : tensor<8x!tt.ptr<i32>>
  %lowest = "tt.reduce"(%seen) <{axis = 0 : i32}> ({
  ^bb0(%a: i32, %b: i32):
    %min = arith.minsi %a, %b : i32
    tt.reduce.return %min : i32
  }) : (tensor<8xi32>) -> i32
  tt.return %lowest : i32
}

// CHECK: @through_branches_call_and_reduction({{.*}}simt.occupancy
tt.func @through_branches_call_and_reduction(%flags: !tt.ptr<i32>, %start: i32, %goal: i32) {
  cf.br ^test(%start : i32)
^test(%seen: i32):
  %again = arith.cmpi slt, %seen, %goal : i32
  cf.cond_br %again, ^poll, ^done
^poll:
  %next = tt.call @lowest(%flags) : (!tt.ptr<i32>) -> i32
  cf.br ^test(%next : i32)
^done:
  tt.return
}

// CHECK: @through_control_flow_and_memory({{.*}}simt.occupancy
tt.func @through_control_flow_and_memory(%flag: !tt.ptr<i32>, %own: !tt.ptr<i32>, %zero: i32, %goal: i32) {
  scf.while : () -> () {
    %noted = tt.load %own : !tt.ptr<i32>
    %again = arith.cmpi ne, %noted, %goal : i32
    scf.condition(%again)
  } do {
    %seen = tt.atomic_rmw add, acquire, gpu, %flag, %zero : (!tt.ptr<i32>, i32) -> i32
    %is_set = arith.cmpi eq, %seen, %goal : i32
    scf.if %is_set {
      tt.store %own, %goal : !tt.ptr<i32>
    }
    scf.yield
  }
  tt.return
}

// CHECK: @assembly({{.*}}simt.occupancy
tt.func @assembly(%flag: i64, %goal: i32) {
  scf.while : () -> () {
    %seen = tt.elementwise_inline_asm "ld.acquire.gpu.b32 $0, [$1];"
        {constraints = "=r,l", packed_element = 1 : i32, pure = false} %flag : i64 -> i32
    %again = arith.cmpi ne, %seen, %goal : i32
    scf.condition(%again)
  } do {
    scf.yield
  }
  tt.return
}

// CHECK: @poll({{.*}}simt.occupancy
tt.func @poll(%flag: !tt.ptr<i32>, %goal: i32) {
  %seen = tt.atomic_poll acquire, gpu, %flag, %goal : !tt.ptr<i32>, i32 -> i1
  tt.return
}

// CHECK: @bounded_attempts({{.*}}simt.occupancy
tt.func @bounded_attempts(%flag: !tt.ptr<i32>, %zero: i32, %one: i32, %attempts: i32) {
  %last = scf.for %i = %zero to %attempts step %one iter_args(%seen = %zero) -> i32 : i32 {
    %again = arith.cmpi eq, %seen, %zero : i32
    %now = tt.atomic_rmw add, acquire, gpu, %flag, %zero, %again : (!tt.ptr<i32>, i32, i1) -> i32
    %next = arith.ori %seen, %now : i32
    scf.yield %next : i32
  }
  tt.return
}

// The rest do not wait.

// CHECK: @ticket_before_the_loop
tt.func @ticket_before_the_loop(%counter: !tt.ptr<i32>, %out: !tt.ptr<i32>, %one: i32, %end: i32) {
  %ticket = tt.atomic_rmw add, relaxed, gpu, %counter, %one : (!tt.ptr<i32>, i32) -> i32
  %last = scf.while (%at = %ticket) : (i32) -> i32 {
    %again = arith.cmpi slt, %at, %end : i32
    scf.condition(%again) %at : i32
  } do {
  ^bb0(%at: i32):
    %link = tt.addptr %out, %at : !tt.ptr<i32>, i32
    %next = tt.load %link : !tt.ptr<i32>
    scf.yield %next : i32
  }
  tt.store %out, %last : !tt.ptr<i32>
  tt.return
}

// CHECK: @sum_of_old_values
tt.func @sum_of_old_values(%counter: !tt.ptr<i32>, %zero: i32, %one: i32, %end: i32) {
  %last:2 = scf.while (%i = %one, %sum = %zero) : (i32, i32) -> (i32, i32) {
    %again = arith.cmpi slt, %i, %end : i32
    scf.condition(%again) %i, %sum : i32, i32
  } do {
  ^bb0(%i: i32, %sum: i32):
    %old = tt.atomic_rmw add, relaxed, gpu, %counter, %one : (!tt.ptr<i32>, i32) -> i32
    %more = arith.addi %sum, %old : i32
    %next = arith.addi %i, %i : i32
    scf.yield %next, %more : i32, i32
  }
  tt.store %counter, %last#1 : !tt.ptr<i32>
  tt.return
}

// CHECK: @one_atomic_guards_another
tt.func @one_atomic_guards_another(%counter: !tt.ptr<i32>, %zero: i32, %one: i32, %end: i32) {
  scf.for %i = %zero to %end step %one : i32 {
    %old = tt.atomic_rmw add, relaxed, gpu, %counter, %one : (!tt.ptr<i32>, i32) -> i32
    %is_last = arith.cmpi eq, %old, %end : i32
    %full = tt.atomic_rmw exch, relaxed, gpu, %counter, %zero, %is_last : (!tt.ptr<i32>, i32, i1) -> i32
    tt.store %counter, %full, %is_last : !tt.ptr<i32>
  }
  tt.return
}

// CHECK: @lock_that_is_given_back(
tt.func @lock_that_is_given_back(%lock: !tt.ptr<i32>) {
  %free = arith.constant 0 : i32
  %held = arith.constant 1 : i32
  scf.while : () -> () {
    %old = tt.atomic_cas acquire, gpu, %lock, %free, %held : (!tt.ptr<i32>, i32, i32) -> i32
    %again = arith.cmpi ne, %old, %free : i32
    scf.condition(%again)
  } do {
    scf.yield
  }
  %0 = tt.atomic_rmw exch, release, gpu, %lock, %free : (!tt.ptr<i32>, i32) -> i32
  tt.return
}
