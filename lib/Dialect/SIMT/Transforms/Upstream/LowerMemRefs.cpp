//===- LowerMemRefs.cpp - Buffers, views and copies -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/SIMT/Transforms/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

namespace kiln::simt {
#define GEN_PASS_DEF_LOWERMEMREFSPASS
#include "kiln/Dialect/SIMT/Transforms/Passes.h.inc"
} // namespace kiln::simt

using namespace kiln;
using namespace kiln::simt;
using namespace mlir;

/// `buffer` and all views of it. Empty if one is passed on, by a branch or a
/// select, so that it cannot be followed.
static SmallVector<Value> findViews(Value buffer) {
  llvm::SetVector<Value> views;
  views.insert(buffer);
  for (size_t next = 0; next < views.size(); ++next) {
    for (Operation *user : views[next].getUsers()) {
      if (isa<memref::LoadOp>(user))
        continue;
      auto store = dyn_cast<memref::StoreOp>(user);
      if (user->hasTrait<OpTrait::IsTerminator>() ||
          (store && store.getValue() == views[next]) ||
          isa<RegionBranchOpInterface, arith::SelectOp,
              memref::MemorySpaceCastOp>(user))
        return {};
      for (Value result : user->getResults()) {
        if (isa<UnrankedMemRefType>(result.getType()))
          return {};
        if (isa<MemRefType>(result.getType()))
          views.insert(result);
      }
    }
  }
  return SmallVector<Value>(views.getArrayRef());
}

/// Gives a buffer that a kernel allocates a fixed place: the block's, if it is
/// in shared memory, and else the thread's.
static LogicalResult placeBuffer(Operation *op, gpu::GPUFuncOp kernel) {
  auto type = cast<MemRefType>(op->getResult(0).getType());
  auto refuse = [&](StringRef reason) -> LogicalResult {
    // Some back ends can grow the stack.
    if (isa<memref::AllocaOp>(op) && !isShared(type))
      return success();
    return op->emitError("a buffer that a kernel allocates ") << reason;
  };
  if (!type.hasStaticShape() || !type.getLayout().isIdentity())
    return refuse("needs a static shape and no layout");
  if (op->getBlock() != &kernel.getBody().front() &&
      findViews(op->getResult(0)).empty())
    return refuse("in a loop or a branch cannot be passed on");

  if (isShared(type)) {
    op->getResult(0).replaceAllUsesWith(
        kernel.addWorkgroupAttribution(type, op->getLoc()));
  } else {
    auto b = OpBuilder::atBlockBegin(&kernel.getBody().front());
    auto alloca = memref::AllocaOp::create(
        b, op->getLoc(), type, op->getAttrOfType<IntegerAttr>("alignment"));
    op->replaceAllUsesWith(alloca);
    // SPIR-V has no address space that spans both the stack and the arguments.
    auto space = b.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Private);
    for (Value view : findViews(alloca))
      view.setType(MemRefType::Builder(cast<MemRefType>(view.getType()))
                       .setMemorySpace(space));
  }
  op->erase();
  return success();
}

/// Gives the memref its size, which the op itself does not know.
static LogicalResult measure(gpu::DynamicSharedMemoryOp op,
                             gpu::GPUFuncOp kernel) {
  auto bytes = static_cast<int64_t>(getSharedBytes(kernel));
  if (bytes == 0)
    return op.emitError("the size of dynamic shared memory is unknown; launch "
                        "the kernel with a 'dynamic_shared_memory_size', or "
                        "give it 'simt.shared_bytes'");
  ImplicitLocOpBuilder b(op.getLoc(), op->getNextNode());
  auto view = memref::ViewOp::create(
      b, op.getType(), op, arith::ConstantIndexOp::create(b, 0),
      ValueRange(arith::ConstantIndexOp::create(b, bytes)));
  op.getResult().replaceAllUsesExcept(view, view);
  return success();
}

static LogicalResult expandCopy(memref::CopyOp op) {
  if (!op.getSource().getType().hasRank() ||
      !op.getTarget().getType().hasRank())
    return op.emitOpError("needs memrefs of known rank");
  ImplicitLocOpBuilder b(op.getLoc(), op);
  SmallVector<Value> sizes = getValueOrCreateConstantIndexOp(
      b, op.getLoc(), memref::getMixedSizes(b, op.getLoc(), op.getSource()));
  SmallVector<Value> zeros(sizes.size(), arith::ConstantIndexOp::create(b, 0));
  SmallVector<Value> ones(sizes.size(), arith::ConstantIndexOp::create(b, 1));
  scf::buildLoopNest(
      b, op.getLoc(), zeros, sizes, ones,
      [&](OpBuilder &nested, Location loc, ValueRange indices) {
        Value element =
            memref::LoadOp::create(nested, loc, op.getSource(), indices);
        memref::StoreOp::create(nested, loc, element, op.getTarget(), indices);
      });
  op.erase();
  return success();
}

/// Upstream's pattern crashes if one dimension becomes several dynamic ones.
static LogicalResult expandShape(memref::ExpandShapeOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto source = memref::ExtractStridedMetadataOp::create(b, op.getSrc());
  SmallVector<OpFoldResult> sizes = op.getMixedOutputShape();
  auto [fixedStrides, fixedOffset] = op.getType().getStridesAndOffset();
  auto choose = [&](int64_t fixed, Value computed) -> OpFoldResult {
    if (ShapedType::isStatic(fixed))
      return b.getIndexAttr(fixed);
    return computed;
  };
  SmallVector<OpFoldResult> strides(sizes.size(), b.getIndexAttr(1));
  for (auto [group, innermost] :
       llvm::zip(op.getReassociationIndices(), source.getStrides())) {
    Value stride = innermost;
    for (int64_t axis : llvm::reverse(group)) {
      Value size = getValueOrCreateConstantIndexOp(b, op.getLoc(), sizes[axis]);
      sizes[axis] = choose(op.getType().getDimSize(axis), size);
      strides[axis] = choose(fixedStrides[axis], stride);
      stride = arith::MulIOp::create(b, stride, size);
    }
  }
  op.replaceAllUsesWith(Value(memref::ReinterpretCastOp::create(
      b, op.getType(), source.getBaseBuffer(),
      choose(fixedOffset, source.getOffset()), sizes, strides)));
  op.erase();
  return success();
}

/// Upstream would index a copy of the sizes on the stack. Outlining leaves such
/// ops, as it passes constants as arguments.
static LogicalResult selectSize(memref::DimOp op) {
  auto type = dyn_cast<MemRefType>(op.getSource().getType());
  if (!type || op.getConstantIndex())
    return success();
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value size = arith::ConstantIndexOp::create(b, 0);
  for (int64_t axis : llvm::seq(type.getRank())) {
    Value isAxis =
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq, op.getIndex(),
                              arith::ConstantIndexOp::create(b, axis));
    size = arith::SelectOp::create(
        b, isAxis, b.createOrFold<memref::DimOp>(op.getSource(), axis), size);
  }
  op.replaceAllUsesWith(size);
  op.erase();
  return success();
}

/// Upstream's patterns assume strides.
static LogicalResult checkStrided(Operation *op) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  for (Type type : types)
    if (auto memref = dyn_cast<MemRefType>(type); memref && !memref.isStrided())
      return op->emitError("the layout of ")
             << type << " is not strided; run mlir-opt --normalize-memrefs";
  return success();
}

static LogicalResult rewrite(Operation *op, gpu::GPUFuncOp kernel) {
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<memref::AllocOp, memref::AllocaOp>(
          [&](Operation *op) { return placeBuffer(op, kernel); })
      .Case([](memref::DeallocOp op) {
        op.erase();
        return success();
      })
      .Case([&](gpu::DynamicSharedMemoryOp op) { return measure(op, kernel); })
      .Case(expandCopy)
      .Case(expandShape)
      .Case(selectSize)
      .Default(success());
}

namespace {
struct LowerMemRefs : simt::impl::LowerMemRefsPassBase<LowerMemRefs> {
  void runOnOperation() override {
    gpu::GPUFuncOp kernel = getOperation();
    auto visit = [&](Operation *op) -> WalkResult {
      return failure(failed(checkStrided(op)) || failed(rewrite(op, kernel)));
    };
    if (kernel.getBody().walk(visit).wasInterrupted())
      return signalPassFailure();

    SmallVector<Operation *> views;
    kernel.walk([&](Operation *op) {
      if (isa<memref::CollapseShapeOp, memref::RankOp, memref::SubViewOp>(op))
        views.push_back(op);
    });
    RewritePatternSet patterns(&getContext());
    memref::populateExpandStridedMetadataPatterns(patterns);
    // A view that is left over is refused later, by name.
    (void)applyOpPatternsGreedily(
        views, std::move(patterns),
        GreedyRewriteConfig().setStrictness(
            GreedyRewriteStrictness::ExistingAndNewOps));
  }
};
} // namespace
