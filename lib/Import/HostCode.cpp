//===- HostCode.cpp - The code that launches kernels ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HostCode.h"

#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/TT/IR/TT.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace kiln;

LogicalResult kiln::verifyWithoutTargets(ModuleOp root) {
  root.walk([](gpu::GPUModuleOp module) { module.removeTargetsAttr(); });
  // A module's verifier reads its launches before they have been verified.
  auto check = [](gpu::LaunchFuncOp launch) -> WalkResult {
    return launch->getName().verifyInvariants(launch);
  };
  return failure(root.walk(check).wasInterrupted() || failed(verify(root)));
}

static bool isDeviceCode(Operation *op) {
  return isa<gpu::GPUModuleOp, tt::FuncOp>(op);
}

/// The outermost ops of type `OpTy` that are not within device code.
template <typename OpTy>
static SmallVector<OpTy> findOnHost(ModuleOp root) {
  SmallVector<OpTy> found;
  root.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<OpTy>(op))
      found.push_back(cast<OpTy>(op));
    return isa<OpTy>(op) || isDeviceCode(op) ? WalkResult::skip()
                                             : WalkResult::advance();
  });
  return found;
}

/// Copies the functions and globals that `user` needs from `host` to `device`.
static LogicalResult copySymbols(Operation *user, const SymbolTable &host,
                                 SymbolTable &device) {
  SmallVector<Operation *> pending = {user};
  auto copy = [&](Operation *op) -> WalkResult {
    StringAttr name;
    if (auto call = dyn_cast<func::CallOp>(op))
      name = call.getCalleeAttr().getAttr();
    else if (auto global = dyn_cast<memref::GetGlobalOp>(op))
      name = global.getNameAttr().getAttr();
    if (!name)
      return success();
    Operation *symbol = host.lookup(name), *known = device.lookup(name);
    if (!symbol || (known && known->getName() != symbol->getName()))
      return op->emitError("cannot move ")
             << name << " into the kernel's module";
    if (!known)
      device.insert(pending.emplace_back(symbol->clone()));
    return success();
  };
  while (!pending.empty())
    if (pending.pop_back_val()->walk(copy).wasInterrupted())
      return failure();
  return success();
}

/// Gives the kernel the name and the arguments that `gpu-kernel-outlining`
/// would, so that one launch file serves before and after that pass. The pass
/// itself crashes on launches that it does not expect.
static FailureOr<gpu::GPUFuncOp> outline(gpu::LaunchOp launch,
                                         SymbolTableCollection &tables) {
  auto caller = launch->getParentOfType<FunctionOpInterface>();
  std::string name = caller ? (caller.getName() + "_kernel").str() : "kernel";
  name = launch.getFunction().value_or(name).str();
  SmallVector<Value> captured;
  gpu::GPUFuncOp kernel = outlineKernelFunc(launch, name, captured);

  SymbolTable &host =
      tables.getSymbolTable(launch->getParentOfType<ModuleOp>());
  gpu::GPUModuleOp module;
  if (launch.getModule())
    module = host.lookup<gpu::GPUModuleOp>(*launch.getModule());
  if (!module) {
    OpBuilder detached(launch.getContext());
    module = gpu::GPUModuleOp::create(detached, launch.getLoc(),
                                      launch.getModule().value_or(name));
    host.insert(module);
  }
  SymbolTable &device = tables.getSymbolTable(module);
  device.insert(kernel);
  if (failed(copySymbols(kernel, host, device)))
    return failure();
  return kernel;
}

static LogicalResult keepCluster(Operation *launch, gpu::KernelDim3 cluster,
                                 gpu::GPUFuncOp kernel) {
  SmallVector<int32_t> sizes;
  for (Value size : {cluster.x, cluster.y, cluster.z}) {
    std::optional<int64_t> constant = getConstantIntValue(size);
    if (!constant && kernel.getKnownClusterSize())
      return success();
    if (!constant || *constant < 1 || !llvm::isInt<32>(*constant))
      return launch->emitError("a cluster's size must be a positive constant");
    sizes.push_back(static_cast<int32_t>(*constant));
  }
  if (kernel.getKnownClusterSize().value_or(sizes) != ArrayRef(sizes))
    return launch->emitError("kernel '")
           << kernel.getName() << "' also runs in clusters of another size";
  kernel.setKnownClusterSize(ArrayRef(sizes));
  return success();
}

/// A kernel gets the most that any launch asks for.
static LogicalResult keepSharedMemory(Operation *launch, Value bytes,
                                      gpu::GPUFuncOp kernel) {
  auto stop = [](gpu::DynamicSharedMemoryOp) {
    return WalkResult::interrupt();
  };
  if (!kernel->getParentOp()->walk(stop).wasInterrupted())
    return success();
  std::optional<int64_t> constant = getConstantIntValue(bytes);
  if (!constant && simt::getSharedBytes(kernel) != 0)
    return success();
  if (!constant || *constant < 0)
    return launch->emitError(
        "the size of dynamic shared memory must be a constant, unless the "
        "kernel has the most that it can need as 'simt.shared_bytes'");
  kernel.getContext()->loadDialect<simt::SIMTDialect>();
  simt::setSharedBytes(
      kernel, std::max<uint64_t>(*constant, simt::getSharedBytes(kernel)));
  return success();
}

static LogicalResult keepConfiguration(auto launch, gpu::GPUFuncOp kernel) {
  if (launch.hasClusterSize() &&
      failed(keepCluster(launch,
                         {launch.getClusterSizeX(), launch.getClusterSizeY(),
                          launch.getClusterSizeZ()},
                         kernel)))
    return failure();
  Value bytes = launch.getDynamicSharedMemorySize();
  return bytes ? keepSharedMemory(launch, bytes, kernel) : success();
}

LogicalResult kiln::dropHostCode(ModuleOp root) {
  SymbolTableCollection tables;
  for (gpu::LaunchFuncOp launch : findOnHost<gpu::LaunchFuncOp>(root)) {
    auto kernel = tables.lookupNearestSymbolFrom<gpu::GPUFuncOp>(
        launch, launch.getKernel());
    if (kernel && failed(keepConfiguration(launch, kernel)))
      return failure();
  }
  for (gpu::LaunchOp launch : findOnHost<gpu::LaunchOp>(root)) {
    FailureOr<gpu::GPUFuncOp> kernel = outline(launch, tables);
    if (failed(kernel) || failed(keepConfiguration(launch, *kernel)))
      return failure();
  }

  SymbolTable &symbols = tables.getSymbolTable(root);
  for (gpu::GPUModuleOp module : findOnHost<gpu::GPUModuleOp>(root)) {
    if (module->getParentOp() == root)
      continue;
    module->remove();
    symbols.insert(module);
  }
  for (Operation &op : llvm::make_early_inc_range(root.getOps())) {
    if (isDeviceCode(&op))
      continue;
    op.dropAllUses();
    op.erase();
  }
  return success();
}
