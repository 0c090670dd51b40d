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
#include "llvm/ADT/MapVector.h"

using namespace mlir;

/// Replaces each call in `region` by a copy of its callee's body.
static LogicalResult inlineCalls(Region &region,
                                 SmallVectorImpl<Operation *> &callers) {
  SmallVector<func::CallOp> calls;
  region.walk([&](func::CallOp call) { calls.push_back(call); });
  for (func::CallOp call : calls) {
    auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
        call, call.getCalleeAttr());
    if (!callee || callee.isExternal())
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

    if (!copy.getRegion().hasOneBlock())
      continue;
    if (auto exit = dyn_cast<scf::YieldOp>(copy.getRegion().front().back())) {
      rewriter.inlineBlockBefore(exit->getBlock(), copy);
      rewriter.replaceOp(copy, exit.getOperands());
      rewriter.eraseOp(exit);
    }
  }
  return success();
}

static void foldSize(memref::DimOp size) {
  IRRewriter rewriter(size);
  SmallVector<Value> folded;
  if (succeeded(rewriter.tryFold(size, folded)) && !folded.empty())
    rewriter.replaceOp(size, folded);
}

//===----------------------------------------------------------------------===//
// Other compilers' attributes
//===----------------------------------------------------------------------===//

/// Whether `element` mentions a dialect that the parser did not know.
static bool isOpaque(auto element) {
  return element
      .walk([](OpaqueAttr) { return WalkResult::interrupt(); },
            [](OpaqueType) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

static DictionaryAttr dropForeign(DictionaryAttr attributes) {
  auto isOwn = [](NamedAttribute attribute) {
    auto [dialect, rest] = attribute.getName().strref().split('.');
    return !isOpaque(attribute.getValue()) &&
           (rest.empty() ||
            llvm::is_contained<StringRef>({"gpu", "kiln", "llvm", "simt", "tt"},
                                          dialect));
  };
  return DictionaryAttr::getWithSorted(
      attributes.getContext(), llvm::filter_to_vector(attributes, isOwn));
}

static void dropForeignAttributes(Operation *op) {
  op->setDiscardableAttrs(dropForeign(op->getDiscardableAttrDictionary()));
  auto function = dyn_cast<gpu::GPUFuncOp>(op);
  if (!function)
    return;
  for (unsigned index : llvm::seq(function.getNumArguments()))
    if (DictionaryAttr attributes = function.getArgAttrDict(index))
      function.setArgAttrs(index, dropForeign(attributes));
}

/// Up to MLIR 18, the attribute had its dialect's prefix.
static void upgradeBlockSize(gpu::GPUFuncOp kernel) {
  auto size = dyn_cast_if_present<DenseI32ArrayAttr>(
      kernel->removeDiscardableAttr("gpu.known_block_size"));
  if (size && !kernel.getKnownBlockSize())
    kernel.setKnownBlockSizeAttr(size);
}

static WalkResult checkLeftOver(Operation *op) {
  // Such as a reference to a function that is now gone.
  if (!op->isRegistered() || isa<func::FuncDialect>(op->getDialect()))
    return op->emitOpError("cannot be used in this kernel");
  // Refused here, before their types and arguments are.
  if (op->getName().getDialectNamespace() == "nvgpu" &&
      op->getName().stripDialect() != "tma_load_tiled")
    return op->emitOpError("is not compiled; use gpu.subgroup_mma ops, or "
                           "nvgpu.tma_load_tiled");
  for (Type type : op->getResultTypes())
    if (isOpaque(type))
      return op->emitError("kernels cannot use the type ") << type;
  // A resource may have been left out of the file.
  for (NamedAttribute attribute : op->getAttrDictionary())
    if (isa<DenseResourceElementsAttr>(attribute.getValue()))
      return op->emitOpError("must list its elements, as in dense<[1, 2]>");
  return WalkResult::advance();
}

//===----------------------------------------------------------------------===//
// Names
//===----------------------------------------------------------------------===//

/// The ops of type `OpTy` in all modules, by name.
template <typename OpTy>
static llvm::MapVector<StringAttr, SmallVector<OpTy, 1>>
groupByName(ModuleOp root) {
  llvm::MapVector<StringAttr, SmallVector<OpTy, 1>> groups;
  for (gpu::GPUModuleOp module : root.getOps<gpu::GPUModuleOp>())
    for (OpTy symbol : module.getOps<OpTy>())
      groups[SymbolTable::getSymbolName(symbol)].push_back(symbol);
  return groups;
}

static bool areCopies(auto symbols) {
  return llvm::all_of(llvm::drop_begin(symbols), [&](Operation *symbol) {
    return OperationEquivalence::isEquivalentTo(
        symbols.front(), symbol, OperationEquivalence::IgnoreLocations);
  });
}

/// All modules end up as one. Copies of a constant or of a kernel merge there.
/// Other globals of one name get a number, and kernels are called as
/// `gpu.launch_func` calls them: `module::kernel`.
static LogicalResult separateNames(ModuleOp root) {
  auto symbols = groupByName<SymbolOpInterface>(root);
  for (auto &[name, globals] : groupByName<memref::GlobalOp>(root)) {
    if (symbols[name].size() == globals.size() &&
        (globals.size() == 1 ||
         (globals.front().getConstant() && areCopies(globals))))
      continue;
    unsigned number = 0;
    for (memref::GlobalOp global : globals) {
      StringAttr fresh;
      do
        fresh = StringAttr::get(root.getContext(),
                                name.strref() + "_" + Twine(number++));
      while (!symbols.try_emplace(fresh).second);
      if (failed(SymbolTable(global->getParentOp()).rename(global, fresh)))
        return global.emitError("cannot rename this global");
    }
  }
  for (auto &[name, kernels] : groupByName<gpu::GPUFuncOp>(root))
    if (!areCopies(kernels))
      for (gpu::GPUFuncOp kernel : kernels)
        kernel.setName((kernel->getParentOfType<gpu::GPUModuleOp>().getName() +
                        "::" + name.strref())
                           .str());
  return success();
}

LogicalResult kiln::normalizeThreadKernels(ModuleOp module) {
  for (gpu::GPUModuleOp nested : module.getOps<gpu::GPUModuleOp>()) {
    for (gpu::GPUFuncOp kernel : nested.getOps<gpu::GPUFuncOp>()) {
      SmallVector<Operation *> callers;
      if (failed(inlineCalls(kernel.getBody(), callers)))
        return failure();
      kernel.walk(foldSize);
      upgradeBlockSize(kernel);
    }
    nested.walk([](func::FuncOp function) { function.erase(); });
    nested.walk(dropForeignAttributes);
    if (nested.walk(checkLeftOver).wasInterrupted())
      return failure();
  }
  return separateNames(module);
}
