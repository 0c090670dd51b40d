//===- Kernels.cpp - Small changes to a kernel ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"
#include "kiln/Analysis/Parameters.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/Iterators.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

Value tile::addParameter(tt::FuncOp kernel, Type type, StringRef name,
                         Attribute value) {
  Builder builder(kernel);
  (void)kernel.insertArgument(
      kernel.getNumArguments(), type,
      builder.getDictionaryAttr(builder.getNamedAttr(name, value)),
      kernel.getLoc());
  return kernel.getArguments().back();
}

Value tile::addParameter(tt::FuncOp kernel, const Expr &value) {
  Builder builder(kernel);
  return addParameter(kernel, builder.getI32Type(), tt::kParamAttrName,
                      builder.getStringAttr(value.str()));
}

Value tile::buildLaunchValue(TileBuilder &builder, tt::FuncOp kernel,
                             const Expr &value) {
  if (std::optional<int64_t> constant = value.getConstant())
    return builder.constant(builder.getI32Type(), *constant);
  for (BlockArgument parameter : kernel.getArguments())
    if (parameter.getType().isInteger() &&
        getParameter(parameter).str() == value.str())
      return builder.resize(parameter, builder.getI32Type());
  return addParameter(kernel, value);
}

Value tile::isolateId(TileBuilder &builder, tt::FuncOp kernel, tt::Axis axis) {
  auto id = tt::GetProgramIdOp::create(builder, axis);
  kernel.walk([&](Operation *op) {
    if (auto other = dyn_cast<tt::GetProgramIdOp>(op);
        other && other != id && other.getAxis() == axis)
      other.replaceAllUsesWith(id.getResult());
    auto count = dyn_cast<tt::GetNumProgramsOp>(op);
    if (!count || count.getAxis() != axis)
      return;
    Value programs = buildLaunchValue(builder, kernel,
                                      simt::getBlocks(kernel, unsigned(axis)));
    if (auto parameter = dyn_cast<BlockArgument>(programs))
      setMaxValue(kernel, parameter.getArgNumber(),
                  getMaxPrograms(kernel, unsigned(axis)));
    count.replaceAllUsesWith(programs);
  });
  return id;
}

void tile::replaceIds(TileBuilder &builder, tt::FuncOp kernel,
                      ArrayRef<Value> ids) {
  // The bounds change nothing, but keep what the address analysis knew.
  SmallVector<Value, 3> bounded;
  for (auto [axis, id] : llvm::enumerate(ids))
    bounded.push_back(
        builder.binary<arith::MinSIOp>(builder.binary<arith::MaxSIOp>(id, 0),
                                       getMaxPrograms(kernel, axis) - 1));
  for (Operation &op :
       llvm::make_range(builder.getInsertionPoint(), builder.getBlock()->end()))
    op.walk([&](tt::GetProgramIdOp id) {
      id.replaceAllUsesWith(bounded[unsigned(id.getAxis())]);
    });
}

Value tile::createPlaceholder(TileBuilder &builder) {
  return UnrealizedConversionCastOp::create(builder, builder.getI32Type(),
                                            ValueRange())
      .getResult(0);
}

void tile::fenceStores(tt::FuncOp kernel, const DependenceAnalysis &dependences,
                       function_ref<bool(const Dependence &)> losesOrder) {
  llvm::SetVector<Operation *> places;
  for (Operation *store :
       llvm::make_filter_range(dependences.getOps({kernel}), writesThrough))
    for (const Dependence &dependence :
         dependences.findPredecessors(store, {kernel})) {
      if (!isa<tt::AccessOpInterface>(dependence.earlier) ||
          writesThrough(dependence.earlier) || !losesOrder(dependence))
        continue;
      Operation *place = store;
      while (!place->getParentOp()->isAncestor(dependence.earlier))
        place = place->getParentOp();
      places.insert(place);
    }
  for (Operation *place : places) {
    TileBuilder b(place);
    LoadFenceOp::create(b);
  }
}

Value tile::buildMisalignment(const Polynomial &misalignment,
                              int64_t vectorLength, tt::FuncOp kernel) {
  DominanceInfo dominance;
  TileBuilder b(&kernel.front().front());
  for (const Polynomial::Term &term : misalignment.getTerms())
    for (const Symbol *factor : term.factors)
      if (!dominance.properlyDominates(factor->origin, &*b.getInsertionPoint()))
        b.setInsertionPointAfterValue(factor->origin);

  Type i32 = b.getI32Type();
  Value sum = b.constant(i32, 0);
  for (const Polynomial::Term &term : misalignment.getTerms()) {
    Value product = b.constant(i32, term.coefficient);
    for (const Symbol *factor : term.factors)
      product = b.binary<arith::MulIOp>(b.resize(factor->origin, i32), product);
    sum = b.binary<arith::AddIOp>(product, sum);
  }
  return arith::AndIOp::create(b, sum, b.constant(i32, vectorLength - 1));
}

Value tile::isInRange(OpBuilder &builder, scf::ForOp loop, Value counter) {
  return arith::CmpIOp::create(builder, loop.getLoc(),
                               loop.getUnsignedCmp()
                                   ? arith::CmpIPredicate::ult
                                   : arith::CmpIPredicate::slt,
                               counter, loop.getUpperBound());
}

bool tile::isBlockWide(Operation *op) {
  if (isa<simt::AwaitBoxesOp>(op))
    return isa<tt::ReturnOp>(op->getNextNode());
  return isa<PipelineOp, HandoffOp, TmemAllocOp>(op) ||
         (isa<AllocOp>(op) &&
          llvm::any_of(op->getUsers(), llvm::IsaPred<TMAStoreOp>));
}

void tile::fitConstant(Operation *op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    if (auto type = dyn_cast<RankedTensorType>(constant.getType()))
      constant.setValueAttr(
          cast<DenseElementsAttr>(constant.getValue()).reshape(type));
}

void tile::eraseDeadOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && op->getNumResults() && isOpTriviallyDead(op))
      op->erase();
  });
}
