//===- Lookahead.cpp - Addresses of later iterations ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lookahead.h"
#include "SharedTiles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

Operation *tile::findDeadline(AsyncLoadOp fetch,
                              const DependenceAnalysis &dependences) {
  Block &block = *fetch->getBlock();
  Operation *reader = getReaders(fetch.getDestination(), block).first;
  Operation *deadline = reader ? reader : block.getTerminator();
  for (const Dependence &dependence :
       dependences.findSuccessors(fetch, {fetch, deadline})) {
    Operation *op = block.findAncestorOpInBlock(*dependence.later);
    if (op->isBeforeInBlock(deadline))
      deadline = op;
  }
  return deadline;
}

std::optional<unsigned> tile::getWishedStages(Operation *loop,
                                              unsigned option) {
  if (option)
    return option;
  if (auto hint = loop->getAttrOfType<IntegerAttr>("tt.num_stages"))
    return std::max<uint64_t>(hint.getValue().getLimitedValue(UINT8_MAX), 1);
  return std::nullopt;
}

Value tile::isInRange(OpBuilder &builder, scf::ForOp loop, Value counter) {
  return arith::CmpIOp::create(builder, loop.getLoc(),
                               loop.getUnsignedCmp()
                                   ? arith::CmpIPredicate::ult
                                   : arith::CmpIPredicate::slt,
                               counter, loop.getUpperBound());
}

void tile::eraseDeadOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != root && op->getNumResults() && isOpTriviallyDead(op))
      op->erase();
  });
}

bool Lookahead::admit(Operation *access,
                      const DependenceAnalysis &dependences) {
  scf::ForOp loop = getLoop();
  for (const Dependence &dependence :
       dependences.findPredecessors(access, loop.getOperation())) {
    if (dependence.loop != loop)
      return false;
    reach = std::min(reach, dependence.distance - 1);
  }
  followsStore |= llvm::any_of(
      dependences.findPredecessors(
          access, loop->getParentOfType<tt::FuncOp>().getOperation()),
      [&](const Dependence &dependence) {
        return isa<tt::StoreOp>(dependence.earlier) &&
               !loop->isAncestor(dependence.earlier);
      });
  return reach > 0 && !cast<tt::AccessOpInterface>(access).isPoll();
}

std::optional<Lookahead>
Lookahead::find(scf::ForOp loop, ArrayRef<Operation *> accesses,
                const DependenceAnalysis &dependences) {
  Lookahead lookahead;
  lookahead.anchor = loop.getBody()->getTerminator();
  llvm::SetVector<Value> needed;
  for (Operation *access : accesses) {
    if (!lookahead.admit(access, dependences))
      return std::nullopt;
    needed.insert_range(
        llvm::make_filter_range(access->getOperands(), [](Value operand) {
          return !isa<SharedType>(operand.getType());
        }));
  }

  llvm::SetVector<Operation *> ops;
  for (size_t next = 0; next < needed.size(); ++next) {
    Value value = needed[next];
    if (loop.isDefinedOutsideOfLoop(value) || value == loop.getInductionVar())
      continue;
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      lookahead.carried.push_back(
          loop.getTiedLoopResult(argument).getResultNumber());
      needed.insert(loop.getTiedLoopYieldedValue(argument)->get());
      continue;
    }
    Operation *op = value.getDefiningOp();
    if (isa<tt::LoadOp>(op) ? !lookahead.admit(op, dependences)
                            : !isMemoryEffectFree(op))
      return std::nullopt;
    ops.insert(op);
    needed.insert_range(op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), needed);
  }
  lookahead.ops.assign(ops.begin(), ops.end());
  llvm::sort(lookahead.ops,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return lookahead;
}

Lookahead::Values Lookahead::start(OpBuilder &builder) const {
  scf::ForOp loop = getLoop();
  if (followsStore)
    gpu::BarrierOp::create(builder, loop.getLoc());
  Values state{loop.getLowerBound()};
  for (unsigned position : carried)
    state.push_back(loop.getInitArgs()[position]);
  return state;
}

Lookahead::Values
Lookahead::advance(OpBuilder &builder, ValueRange state, ValueRange otherwise,
                   function_ref<Values(OpBuilder &, IRMapping &)> emit) const {
  scf::ForOp loop = getLoop();
  auto run = [&](OpBuilder &nested, Location loc) {
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), state.front());
    for (auto [position, value] : llvm::zip_equal(carried, state.drop_front()))
      mapping.map(loop.getRegionIterArg(position), value);
    for (Operation *op : ops)
      nested.clone(*op, mapping);
    Values next{
        arith::AddIOp::create(nested, loc, state.front(), loop.getStep())};
    for (unsigned position : carried)
      next.push_back(
          mapping.lookupOrDefault(loop.getYieldedValues()[position]));
    next.append(emit(nested, mapping));
    scf::YieldOp::create(nested, loc, next);
  };
  auto stay = [&](OpBuilder &nested, Location loc) {
    scf::YieldOp::create(
        nested, loc, llvm::to_vector(llvm::concat<Value>(state, otherwise)));
  };
  Value hasMore = isInRange(builder, loop, state.front());
  return scf::IfOp::create(builder, loop.getLoc(), hasMore, run, stay)
      .getResults();
}
