//===- ThreadKernels.cpp - Files in the gpu dialect -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ThreadKernels.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;

/// Replaces each call in `region` by a copy of its callee's body.
static LogicalResult inlineCalls(Region &region,
                                 SmallVectorImpl<Operation *> &callers) {
  SmallVector<func::CallOp> calls;
  region.walk([&](func::CallOp call) { calls.push_back(call); });
  for (func::CallOp call : calls) {
    auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
        call, call.getCalleeAttr());
    if (callee.isExternal())
      return call.emitError("cannot call a function that has no body");
    if (llvm::is_contained(callers, callee))
      return call.emitError("cannot compile a recursive call");

    IRRewriter rewriter(call);
    auto copy = scf::ExecuteRegionOp::create(rewriter, call.getLoc(),
                                             call.getResultTypes());
    IRMapping mapping;
    mapping.map(callee.getArguments(), call.getOperands());
    callee.getBody().cloneInto(&copy.getRegion(), mapping);
    copy.walk([&](func::ReturnOp exit) {
      rewriter.setInsertionPoint(exit);
      rewriter.replaceOpWithNewOp<scf::YieldOp>(exit, exit.getOperands());
    });
    rewriter.replaceOp(call, copy);

    callers.push_back(callee);
    if (failed(inlineCalls(copy.getRegion(), callers)))
      return failure();
    callers.pop_back();
  }
  return success();
}

static void foldSize(memref::DimOp size) {
  IRRewriter rewriter(size);
  SmallVector<Value> folded;
  if (succeeded(rewriter.tryFold(size, folded)) && !folded.empty())
    rewriter.replaceOp(size, folded);
}

static WalkResult checkLeftOver(Operation *op) {
  // Such as a reference to a function that is now gone.
  if (isa_and_present<func::FuncDialect>(op->getDialect()))
    return op->emitOpError("cannot be used in this kernel");
  // A resource may have been left out of the file.
  for (NamedAttribute attribute : op->getAttrDictionary())
    if (isa<DenseResourceElementsAttr>(attribute.getValue()))
      return op->emitOpError("must list its elements, as in dense<[1, 2]>");
  return WalkResult::advance();
}

LogicalResult kiln::normalizeThreadKernels(ModuleOp module) {
  for (gpu::GPUModuleOp nested : module.getOps<gpu::GPUModuleOp>()) {
    for (gpu::GPUFuncOp kernel : nested.getOps<gpu::GPUFuncOp>()) {
      SmallVector<Operation *> callers;
      if (failed(inlineCalls(kernel.getBody(), callers)))
        return failure();
      kernel.walk(foldSize);
    }
  }
  module.walk([](func::FuncOp function) { function.erase(); });
  return failure(module.walk(checkLeftOver).wasInterrupted());
}
