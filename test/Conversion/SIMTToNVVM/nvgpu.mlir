// RUN: kiln-opt %s | kiln-opt --convert-nv-gpu-to-llvm | FileCheck %s

// Old files have typed pointers, and layouts that nothing uses.
#unused = #ttg.swizzled_shared<{vec = 1, order = [0]}>

// CHECK-LABEL: func @loads(
// CHECK-SAME: %[[TO:[^:]*]]: !llvm.ptr<3>, %[[FULL:[^:]*]]: !llvm.ptr<3>, %[[MAP:[^:]*]]: !llvm.ptr, %[[GLOBAL:[^:]*]]: !llvm.ptr<1>,
// CHECK-SAME: %[[POLICY:[^:]*]]: i64, %[[IF:[^:]*]]: i1, %[[X:[^:]*]]: i32, %[[Y:[^:]*]]: i32, %[[MASK:[^:]*]]: i16
func.func @loads(%to: !llvm.ptr<array<4 x ptr<f16, 1>>, 3>, %full: !llvm.ptr<3>, %map: !llvm.ptr<i8>,
                 %global: !llvm.ptr<1>, %policy: i64, %if: i1, %x: i32, %y: i32, %mask: i16) {
  // CHECK: "@$5 cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint [$0], [$1, {$2}], [$3], $4;"
  // CHECK-SAME: "r,l,r,r,l,b,~{memory}" %[[TO]], %[[MAP]], %[[X]], %[[FULL]], %[[POLICY]], %[[IF]] :
  nvgpu.tma_load_tiled %to, %full, %map, %policy, %if, %x
      {operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 1, 0>}
      : !llvm.ptr<3>, !llvm.ptr<3>, !llvm.ptr, i64, i1, i32

  // CHECK: %[[GENERIC:.*]] = llvm.addrspacecast %[[GLOBAL]] : !llvm.ptr<1> to !llvm.ptr
  // CHECK: "@$10 cp.async.bulk.tensor.5d.{{.*}}bytes.multicast::cluster.L2::cache_hint [$0], [$1, {$2, $3, $4, $5, $6}], [$7], $8, $9;"
  // CHECK-SAME: "r,l,r,r,r,r,r,r,h,l,b,~{memory}" %[[TO]], %[[GENERIC]], %[[X]], %[[Y]], %[[Y]], %[[Y]], %[[X]], %[[FULL]], %[[MASK]], %[[POLICY]], %[[IF]] :
  nvgpu.tma_load_tiled %to, %full, %global, %policy, %if, %x, %y, %y, %y, %x, %mask
      {operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 5, 1>}
      : !llvm.ptr<3>, !llvm.ptr<3>, !llvm.ptr<1>, i64, i1, i32, i32, i32, i32, i32, i16
  // CHECK-NEXT: return
  return
}
