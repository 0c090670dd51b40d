//===- NVGPU.cpp - Kiln's ops in the nvgpu dialect ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/NVGPU/IR/NVGPU.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using kiln::nvgpu::TMALoadTiledOp;

#define GET_OP_CLASSES
#include "kiln/Dialect/NVGPU/IR/NVGPUOps.cpp.inc"

void kiln::nvgpu::registerExtendedDialect(DialectRegistry &registry) {
  using mlir::nvgpu::NVGPUDialect;
  registry.insert<NVGPUDialect>();
  registry.addExtension(+[](MLIRContext *context, NVGPUDialect *dialect) {
    if (!context->isOperationRegistered(TMALoadTiledOp::getOperationName()))
      RegisteredOperationName::insert<TMALoadTiledOp>(*dialect);
  });
}

/// A launch plan makes only the clusters that the kernel declares.
static LogicalResult verifyMulticast(TMALoadTiledOp op) {
  auto kernel = op->getParentOfType<gpu::GPUFuncOp>();
  if (!kernel || !op.getMulticast())
    return success();
  std::optional<ArrayRef<int32_t>> sizes = kernel.getKnownClusterSize();
  if (!sizes)
    return op.emitOpError("multicasts in a kernel without a ")
           << kernel.getKnownClusterSizeAttrName();
  double blocks = 1;
  for (int32_t size : *sizes)
    blocks *= size;
  APInt mask;
  if (matchPattern(op.getMulticast(), m_ConstantInt(&mask)) &&
      mask.getActiveBits() > blocks)
    return op.emitOpError("multicasts to block ")
           << mask.getActiveBits() - 1 << ", which is outside the cluster";
  return success();
}

LogicalResult TMALoadTiledOp::verify() {
  if (getCoordinates().empty() || getCoordinates().size() > TensorMap::maxRank)
    return emitOpError("needs 1 to ") << TensorMap::maxRank << " coordinates";
  if (simt::getTensorMap(getMap()) &&
      failed(simt::verifyCoordinates(*this, getMap(), getCoordinates())))
    return failure();
  return verifyMulticast(*this);
}
