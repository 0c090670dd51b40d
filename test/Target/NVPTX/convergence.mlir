// LLVM must not change which lanes execute inline assembly together, be it Kiln's or the user's.

// RUN: kiln compile %s --target sm_90a --emit llvm -o - | FileCheck %s

gpu.module @m {
  // The vote's one use is in the branch, where LLVM would sink any other pure call.
  // CHECK: asm "vote.sync.ballot.b32 {{.*}} #[[PURE:[0-9]+]]
  // CHECK: br i1
  // CHECK: asm sideeffect "bar.warp.sync -1;"{{.*}} #[[IMPURE:[0-9]+]]
  // CHECK-DAG: attributes #[[PURE]] = { convergent nounwind willreturn memory(none) }
  // CHECK-DAG: attributes #[[IMPURE]] = { convergent nounwind }
  gpu.func @vote(%p: !llvm.ptr<1>, %yes: i1) kernel {
    %votes = simt.inline_asm pure "vote.sync.ballot.b32 $0, $1, -1;", "=r,b"(%yes) : (i1) -> i32
    scf.if %yes {
      simt.store %p, %votes : !llvm.ptr<1>, i32
    }
    simt.subgroup_barrier
    gpu.return
  }
}
