// RUN: kiln-opt %s --simt-lower-to-branches | FileCheck %s --implicit-check-not=scf.

gpu.module @kernels {
  // The loop that the parallel one becomes is lowered too, and all keep their order.
  // CHECK: cf.cond_br %{{.*}}, ^[[BODY:bb[0-9]+]], ^[[AFTER:bb[0-9]+]]
  // CHECK: ^[[BODY]]:
  // CHECK: cf.cond_br %arg2
  // CHECK: memref.store
  // CHECK: ^[[AFTER]]:
  // CHECK: cf.switch
  // CHECK: gpu.barrier
  // CHECK: gpu.return
  gpu.func @nested(%out: memref<8xindex>, %n: index, %condition: i1) kernel {
    scf.forall (%i) in (8) {
      scf.if %condition {
        memref.store %i, %out[%i] : memref<8xindex>
      }
    }
    scf.index_switch %n
    case 1 {
      gpu.barrier
      scf.yield
    }
    default {
    }
    gpu.return
  }
}
