// RUN: kiln-opt %s --set-target=chip=sm_80 --finish-gpu --split-input-file --verify-diagnostics | FileCheck %s

!shared = !llvm.ptr<3>
gpu.module @m {
  // CHECK-LABEL: @live_together
  // CHECK-SAME: simt.shared_bytes = 12304
  gpu.func @live_together(%x: i32) kernel {
    // CHECK: simt.shared_alloc 4100 at 8192
    // CHECK: simt.shared_alloc 8192 at 0
    // CHECK-NOT: gpu.barrier
    %a = simt.shared_alloc 4100
    %b = simt.shared_alloc 8192
    simt.store %a, %x : !shared, i32
    simt.store %b, %x : !shared, i32
    gpu.return
  }

  // CHECK-LABEL: @reuse
  // CHECK-SAME: simt.shared_bytes = 4096
  gpu.func @reuse(%x: i32) kernel {
    // CHECK: simt.store
    // CHECK-NEXT: gpu.barrier
    // CHECK-NEXT: simt.shared_alloc 4096 at 0
    %a = simt.shared_alloc 4096
    simt.store %a, %x : !shared, i32
    %b = simt.shared_alloc 4096
    simt.store %b, %x : !shared, i32
    gpu.return
  }

  // CHECK-LABEL: @reuse_after_a_barrier
  // CHECK-SAME: simt.shared_bytes = 4096
  gpu.func @reuse_after_a_barrier(%x: i32) kernel {
    // CHECK: gpu.barrier
    // CHECK-NOT: gpu.barrier
    %a = simt.shared_alloc 4096
    simt.store %a, %x : !shared, i32
    gpu.barrier
    %b = simt.shared_alloc 4096
    simt.store %b, %x : !shared, i32
    gpu.return
  }

  // CHECK-LABEL: @too_small_for_a_barrier
  // CHECK-SAME: simt.shared_bytes = 128
  gpu.func @too_small_for_a_barrier(%x: i32) kernel {
    // CHECK-NOT: gpu.barrier
    %a = simt.shared_alloc 64
    simt.store %a, %x : !shared, i32
    %b = simt.shared_alloc 64
    simt.store %b, %x : !shared, i32
    gpu.return
  }

  // The next iteration takes over the bytes of this one.
  // CHECK-LABEL: @reuse_by_a_loop
  gpu.func @reuse_by_a_loop(%x: i32) kernel {
    // CHECK: scf.for
    // CHECK-NEXT: gpu.barrier
    // CHECK-NEXT: simt.shared_alloc
    scf.for %i = %x to %x step %x : i32 {
      %a = simt.shared_alloc 4096
      simt.store %a, %x : !shared, i32
    }
    gpu.return
  }

  // CHECK-LABEL: @live_through_a_loop
  // CHECK-SAME: simt.shared_bytes = 8192
  gpu.func @live_through_a_loop(%x: i32) kernel {
    %a = simt.shared_alloc 4096
    scf.for %i = %x to %x step %x : i32 {
      simt.store %a, %x : !shared, i32
      %b = simt.shared_alloc 4096
      simt.store %b, %x : !shared, i32
    }
    gpu.return
  }

  // CHECK-LABEL: @live_through_a_result
  // CHECK-SAME: simt.shared_bytes = 8192
  gpu.func @live_through_a_result(%x: i32, %p: i1) kernel {
    %a = simt.shared_alloc 4096
    %chosen = scf.if %p -> !shared {
      scf.yield %a : !shared
    } else {
      %next = llvm.getelementptr %a[1] : (!shared) -> !shared, i32
      scf.yield %next : !shared
    }
    %b = simt.shared_alloc 4096
    simt.store %b, %x : !shared, i32
    simt.store %chosen, %x : !shared, i32
    gpu.return
  }

  // This is how a tile of pointers changes its layout.
  // CHECK-LABEL: @live_through_memory
  // CHECK-SAME: simt.shared_bytes = 8192
  gpu.func @live_through_memory(%x: i32) kernel {
    %a = simt.shared_alloc 4096
    %address = llvm.ptrtoint %a : !shared to i64
    %b = simt.shared_alloc 4096
    simt.store %b, %address : !shared, i64
    %loaded = simt.load %b : !shared -> i64
    %again = llvm.inttoptr %loaded : i64 to !shared
    simt.store %again, %x : !shared, i32
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @too_much() kernel {
    // expected-error @+1 {{the kernel needs 200000 bytes of shared memory, most of them here, and sm_80 has 166912}}
    %a = simt.shared_alloc 200000
    gpu.return
  }
}

// -----

// CHECK-NOT: @too_large
// CHECK: @general
gpu.module @m {
  gpu.func @too_large(%x: i32) kernel attributes {simt.kernel = "general", simt.guard = "arg(0) > 0"} {
    %0 = simt.shared_alloc 200000
    simt.store %0, %x : !llvm.ptr<3>, i32
    gpu.return
  }
  gpu.func @general(%x: i32) kernel {
    gpu.return
  }
}
