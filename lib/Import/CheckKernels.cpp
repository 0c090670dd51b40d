//===- CheckKernels.cpp - Refuses what Kiln might misread -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CheckKernels.h"

#include "Limits.h"
#include "Respell.h"

#include "kiln/Dialect/TT/IR/TT.h"

#include "kiln/Dialect/Tile/IR/Tile.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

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
  // A hint on what a loop carries has the argument's number.
  if (auto [hint, number] = name.rsplit("_arg");
      !number.empty() && llvm::all_of(number, llvm::isDigit))
    name = hint;
  return llvm::is_contained(kNames, name) || name.starts_with("simt.");
}

static LogicalResult checkAttributes(Operation *op) {
  for (NamedAttribute attribute : op->getDiscardableAttrs()) {
    // These describe a specialization, and are checked where they are read.
    if (isa<FunctionOpInterface>(op) &&
        attribute.getName().strref().starts_with("kiln."))
      continue;
    if (isKnown(attribute) ||
        (attribute.getName() == tile::planName && isa<tt::FuncOp>(op)))
      continue;
    StringRef name = attribute.getName();
    // What Triton puts on these is advice on scheduling. The tile dialect's
    // attributes are promises, which the passes would believe.
    if (!isa<LoopLikeOpInterface, tt::FuncOp, ModuleOp>(op) ||
        name.starts_with("tile."))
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

/// Whether tiles and memory can hold `type`: each element has an address of its
/// own, and fits a word.
static bool isElement(Type type) {
  if (auto pointer = dyn_cast<tt::PointerType>(type))
    return isElement(pointer.getPointeeType());
  return type.isIntOrFloat() &&
         llvm::is_contained({1U, 8U, 16U, 32U, 64U},
                            type.getIntOrFloatBitWidth());
}

static LogicalResult checkType(Type type, Location loc) {
  if (auto descriptor = dyn_cast<tt::TensorDescType>(type))
    type = descriptor.getBlockType();
  if (tt::isBlockPointer(type))
    type = tt::getPointeeType(type);
  if (!isa<TensorType, tt::PointerType>(type)) {
    if (type.isIndex() || isElement(type))
      return success();
    return emitError(loc) << "a tile kernel cannot have values of type "
                          << type;
  }
  if (isa<TensorType>(type) && !tt::isTile(type))
    return emitError(loc) << type << " is not a tile: it needs at least one "
                          << "dimension, and each must be a power of two";
  if (auto tile = dyn_cast<RankedTensorType>(type); tile && tile.getEncoding())
    return emitError(loc) << type << " has an encoding; give the kernel as it "
                          << "was before its tiles got layouts";
  if (!isElement(getElementTypeOrSelf(type)))
    return emitError(loc) << type << " needs elements that are pointers, or "
                          << "numbers of 1, 8, 16, 32 or 64 bits";
  return checkTileSize(tt::getShape(type), loc);
}

/// The compiler takes every scalar for the same in all threads, orders only the
/// accesses that it knows, and follows tiles only into some regions.
static bool suitsTileKernels(Operation *op) {
  StringRef dialect = op->getName().getDialectNamespace();
  if (dialect == "scf" && op->getNumRegions() != 0)
    return isa<scf::ExecuteRegionOp, scf::ForOp, scf::IfOp, scf::IndexSwitchOp,
               scf::WhileOp>(op);
  return llvm::is_contained<StringRef>(
             {"arith", "cf", "math", "scf", "tt", "ub"}, dialect) ||
         isa<gpu::BarrierOp, LLVM::AssumeOp>(op);
}

static LogicalResult checkOp(Operation *op) {
  if (!suitsTileKernels(op))
    return op->emitOpError("cannot be used in a tile kernel");
  if (auto constant = dyn_cast<arith::ConstantOp>(op);
      constant &&
      !isa<DenseElementsAttr, FloatAttr, IntegerAttr>(constant.getValue()))
    return op->emitOpError("must list its elements, as in dense<[1, 2]>");

  SmallVector<Type> types(op->getResultTypes());
  if (auto func = dyn_cast<tt::FuncOp>(op)) {
    if (failed(checkArgumentAttributes(func)))
      return failure();
    if (func.isPublic() && llvm::any_of(func.getResultTypes(), tt::isTile))
      return emitError(op->getLoc(), "a kernel cannot return a tile; make a "
                                     "function that others call private");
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
