//===- CheckKernels.cpp - Refuses what Kiln might misread -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CheckKernels.h"

#include "Limits.h"
#include "Respell.h"

#include "kiln/Dialect/TT/IR/TT.h"

#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace kiln;

/// Hints that a kernel's result does not depend on, and Kiln's own attributes.
static bool isKnown(NamedAttribute attribute) {
  static constexpr StringLiteral kNames[] = {"llvm.loop_annotation",
                                             "noinline",
                                             "tt.constancy",
                                             "tt.contiguity",
                                             "tt.disallow_acc_multi_buffer",
                                             "tt.flatten",
                                             "tt.latency",
                                             "tt.loop_schedule",
                                             "tt.loop_unroll_factor",
                                             "tt.max_divisibility",
                                             "tt.num_stages",
                                             "tt.pointee_type",
                                             "tt.warp_specialize",
                                             kExactFormatsAttrName,
                                             tt::kDivisibilityAttrName,
                                             tt::kParamAttrName,
                                             tt::kPointerRangeAttrName};
  StringRef name = attribute.getName();
  return llvm::is_contained(kNames, name) || name.starts_with("tile.") ||
         name.starts_with("simt.");
}

static LogicalResult checkAttributes(Operation *op) {
  for (NamedAttribute attribute : op->getDiscardableAttrs()) {
    if (isKnown(attribute))
      continue;
    StringRef name = attribute.getName();
    // What Triton puts on these is advice on scheduling.
    if (!isa<LoopLikeOpInterface, tt::FuncOp, ModuleOp>(op))
      return emitError(op->getLoc())
             << "'" << op->getName() << "' has the unknown attribute '" << name
             << "', which could change its meaning";
    emitWarning(op->getLoc())
        << "ignoring the unknown attribute '" << name << "'";
  }
  return success();
}

static LogicalResult checkArgumentAttributes(tt::FuncOp func) {
  for (auto [index, type] : llvm::enumerate(func.getArgumentTypes())) {
    for (NamedAttribute attribute :
         function_interface_impl::getArgAttrs(func, index)) {
      // On anything but a descriptor, this changes how the argument is passed.
      bool isRedundant = attribute.getName() == "tt.nv_tma_desc" &&
                         isa<tt::TensorDescType>(type);
      if (!isKnown(attribute) && !isRedundant)
        return emitError(func.getLoc())
               << "argument " << index << " has the unknown attribute '"
               << attribute.getName().getValue()
               << "', which could change its meaning";
    }
  }
  return success();
}

static LogicalResult checkType(Type type, Location loc) {
  if (auto descriptor = dyn_cast<tt::TensorDescType>(type))
    type = descriptor.getBlockType();
  if (tt::isBlockPointer(type))
    type = tt::getPointeeType(type);
  auto tensor = dyn_cast<TensorType>(type);
  if (!tensor)
    return success();
  if (!tt::isTile(tensor))
    return emitError(loc) << type << " is not a tile: it needs at least one "
                          << "dimension, and each must be a power of two";
  return checkTileSize(tensor.getShape(), loc);
}

static LogicalResult checkOp(Operation *op) {
  SmallVector<Type> types(op->getResultTypes());
  if (auto func = dyn_cast<tt::FuncOp>(op)) {
    if (failed(checkArgumentAttributes(func)))
      return failure();
    llvm::append_range(types, func.getArgumentTypes());
  }
  for (Type type : types)
    if (failed(checkType(type, op->getLoc())))
      return failure();
  return checkAttributes(op);
}

LogicalResult kiln::checkKernels(ModuleOp module) {
  auto funcs = module.getOps<tt::FuncOp>();
  for (tt::FuncOp func : funcs) {
    WalkResult result = func->walk<WalkOrder::PreOrder>(
        [](Operation *op) { return WalkResult(checkOp(op)); });
    if (result.wasInterrupted())
      return failure();
  }
  return funcs.empty() ? success() : checkAttributes(module);
}
