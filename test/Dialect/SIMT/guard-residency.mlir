// RUN: kiln-opt %s --simt-guard-residency | FileCheck %s

gpu.module @kernels attributes {simt.chip = "sm_90a"} {
  // CHECK: @alone() {{.*}}simt.guard = "grid(0) <= units()", simt.kernel = "k", simt.occupancy = 1 :
  gpu.func @alone() kernel attributes {known_block_size = array<i32: 1024, 1, 1>, simt.kernel = "k",
      simt.guard = "grid(0) <= units()", simt.occupancy = 1} {
    gpu.return
  }

  // Shared memory holds seven of these.
  // CHECK: @eight() {{.*}}"grid(0) > 1 && [[ALL:grid.0. . grid.1. . grid.2.]] > units() * 3 && [[ALL]] <= units() * 7"
  // CHECK-SAME: simt.min_blocks = 7 :
  gpu.func @eight() kernel attributes {known_block_size = array<i32: 128, 1, 1>, simt.kernel = "k",
      simt.guard = "grid(0) > 1", simt.occupancy = 8, simt.shared_bytes = 28672} {
    gpu.return
  }

  // CHECK: @general_eight() {{.*}} <= units() * 7"
  gpu.func @general_eight() kernel attributes {known_block_size = array<i32: 128, 1, 1>, simt.kernel = "k",
      simt.occupancy = 8, simt.shared_bytes = 28672} {
    gpu.return
  }

  // It would hold no more.
  // CHECK-NOT: @sixteen
  gpu.func @sixteen() kernel attributes {known_block_size = array<i32: 64, 1, 1>, simt.kernel = "k",
      simt.occupancy = 16, simt.shared_bytes = 28672} {
    gpu.return
  }

  // CHECK: @k() kernel attributes {known_block_size = array<i32: 256, 1, 1>, simt.min_blocks = 3 :
  gpu.func @k() kernel attributes {known_block_size = array<i32: 256, 1, 1>,
      simt.occupancy = 4, simt.shared_bytes = 58368} {
    gpu.return
  }
}
