//===- Roles.cpp - Blocks whose threads have different jobs ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Roles.h"
#include "kiln/Analysis/Channel.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/SetVector.h"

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

//===----------------------------------------------------------------------===//
// Resident blocks
//===----------------------------------------------------------------------===//

/// In each round the blocks take the next programs, in odd rounds from the
/// other end. That evens out work that grows with the program's number.
scf::ForOp tile::loopOverPrograms(tt::FuncOp kernel) {
  SmallVector<Operation *> body(
      llvm::make_pointer_range(kernel.front().without_terminator()));
  TileBuilder b(&kernel.front().front());
  Type i32 = b.getI32Type();
  SmallVector<Value, 3> sizes;
  for (unsigned axis = 0; axis < 3; ++axis)
    sizes.push_back(addParameter(kernel, i32, tt::kParamAttrName,
                                 b.getStringAttr(Expr::grid(axis).str())));
  Value total = b.binary<arith::MulIOp>(
      b.binary<arith::MulIOp>(sizes[0], sizes[1]), sizes[2]);
  Value block = tt::GetProgramIdOp::create(b, tt::Axis::X);
  Value blocks = tt::GetNumProgramsOp::create(b, tt::Axis::X);
  Value mirrored =
      b.binary<arith::SubIOp>(b.binary<arith::SubIOp>(blocks, 1), block);
  auto getProgram = [&](Value round) {
    Value isOdd = arith::TruncIOp::create(b, b.getI1Type(), round);
    Value place = arith::SelectOp::create(b, isOdd, mirrored, block);
    return b.binary<arith::AddIOp>(b.binary<arith::MulIOp>(round, blocks),
                                   place);
  };

  Value fullRounds = b.binary<arith::DivUIOp>(total, blocks);
  Value hasOneMore =
      b.compare(arith::CmpIPredicate::ult, getProgram(fullRounds), total);
  Value rounds = b.binary<arith::AddIOp>(
      fullRounds, arith::ExtUIOp::create(b, i32, hasOneMore));
  Value zero = b.constant(i32, 0), one = b.constant(i32, 1);
  auto loop = scf::ForOp::create(b, zero, rounds, one);

  b.setInsertionPointToStart(loop.getBody());
  SmallVector<Value, 3> ids;
  Value rest = getProgram(loop.getInductionVar());
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    // The bounds change nothing, but keep what the address analysis knew.
    Value id =
        b.binary<arith::MaxSIOp>(b.binary<arith::RemUIOp>(rest, size), 0);
    ids.push_back(
        b.binary<arith::MinSIOp>(id, getMaxPrograms(kernel, axis) - 1));
    rest = b.binary<arith::DivUIOp>(rest, size);
  }
  for (Operation *op : body)
    op->moveBefore(loop.getBody()->getTerminator());
  loop.walk([&](Operation *op) {
    if (auto id = dyn_cast<tt::GetProgramIdOp>(op))
      id.replaceAllUsesWith(ids[unsigned(id.getAxis())]);
    if (auto size = dyn_cast<tt::GetNumProgramsOp>(op))
      size.replaceAllUsesWith(sizes[unsigned(size.getAxis())]);
  });
  return loop;
}

void tile::setResidentBlocks(tt::FuncOp kernel, unsigned perUnit) {
  // The fewest blocks that need no more rounds.
  Expr total = Expr::grid(0) * Expr::grid(1) * Expr::grid(2);
  Expr blocks =
      Expr::ceilDiv(total, Expr::ceilDiv(total, Expr::units() * perUnit));
  kernel->setAttr(simt::blocksName,
                  StringAttr::get(kernel.getContext(), blocks.str()));
  simt::setMinBlocks(kernel, perUnit);
  setMaxPrograms(kernel, {INT32_MAX, 1, 1});
}

//===----------------------------------------------------------------------===//
// The leader's program
//===----------------------------------------------------------------------===//

namespace {

/// The part of a loop that its pushes depend on.
class Slice {
public:
  LogicalResult find(scf::ForOp root);
  void copy(Operation *op, OpBuilder &builder);

private:
  void add(Operation *op);
  SmallVector<Value> select(ValueRange values, ValueRange results) const;

  Operation *root = nullptr;
  DenseSet<Operation *> ops;
  llvm::SetVector<Value> values;
  IRMapping mapping;
};

} // namespace

void Slice::add(Operation *op) {
  if (!root->isAncestor(op) || !ops.insert(op).second)
    return;
  auto loop = dyn_cast<scf::ForOp>(op);
  values.insert_range(
      loop ? op->getOperands().take_front(loop.getNumControlOperands())
           : op->getOperands());
  add(op->getParentOp());
}

LogicalResult Slice::find(scf::ForOp loop) {
  root = loop;
  loop.walk([&](TMALoadOp push) { add(push); });
  for (size_t next = 0; next < values.size(); ++next) {
    Value value = values[next];
    if (isTile(value))
      return failure();
    Operation *owner = value.getDefiningOp()
                           ? value.getDefiningOp()
                           : value.getParentBlock()->getParentOp();
    add(owner);
    for (const Channel &channel : getChannels(owner))
      if (llvm::is_contained(channel.targets, value))
        values.insert_range(channel.getValues());
  }
  return success(llvm::all_of(ops, [&](Operation *op) {
    return isa<TMALoadOp, tt::LoadOp, scf::ForOp, scf::IfOp>(op) ||
           (!op->getNumRegions() && isMemoryEffectFree(op));
  }));
}

/// The copies of those `values` that go with needed `results`.
SmallVector<Value> Slice::select(ValueRange candidates,
                                 ValueRange results) const {
  SmallVector<Value> selected;
  for (auto [value, result] : llvm::zip_equal(candidates, results))
    if (values.contains(result))
      selected.push_back(mapping.lookupOrDefault(value));
  return selected;
}

void Slice::copy(Operation *op, OpBuilder &builder) {
  if (!ops.contains(op))
    return;
  auto copyBlock = [&](Block *block, OpBuilder &nested) {
    if (block)
      for (Operation &inner : *block)
        copy(&inner, nested);
    scf::YieldOp::create(
        nested, op->getLoc(),
        block ? select(block->getTerminator()->getOperands(), op->getResults())
              : SmallVector<Value>());
  };
  auto get = [&](Value value) { return mapping.lookupOrDefault(value); };

  Operation *result = nullptr;
  if (auto loop = dyn_cast<scf::ForOp>(op))
    result = scf::ForOp::create(
        builder, op->getLoc(), get(loop.getLowerBound()),
        get(loop.getUpperBound()), get(loop.getStep()),
        select(loop.getInitArgs(), op->getResults()),
        [&](OpBuilder &nested, Location, Value counter, ValueRange carried) {
          mapping.map(loop.getInductionVar(), counter);
          mapping.map(select(loop.getRegionIterArgs(), op->getResults()),
                      carried);
          copyBlock(loop.getBody(), nested);
        },
        loop.getUnsignedCmp());
  else if (auto branch = dyn_cast<scf::IfOp>(op))
    result = scf::IfOp::create(
        builder, op->getLoc(), get(branch.getCondition()),
        [&](OpBuilder &nested, Location) {
          copyBlock(branch.thenBlock(), nested);
        },
        [&](OpBuilder &nested, Location) {
          copyBlock(branch.elseBlock(), nested);
        });
  if (result)
    mapping.map(select(op->getResults(), op->getResults()),
                result->getResults());
  else
    builder.clone(*op, mapping);
}

FailureOr<scf::IfOp> tile::separateRoles(scf::ForOp programs) {
  Slice slice;
  if (failed(slice.find(programs)))
    return failure();
  TileBuilder b(programs);
  auto roles = SpecializeWarpsOp::create(b, b.getI1Type(), b.getI1Type());
  auto branch =
      scf::IfOp::create(b, roles.getIsConsumer(), /*withElseRegion=*/true);
  b.setInsertionPointToStart(branch.elseBlock());
  b.setInsertionPointToStart(
      scf::IfOp::create(b, roles.getIsProducer()).thenBlock());
  slice.copy(programs, b);
  programs.walk([](TMALoadOp push) { push.erase(); });
  programs->moveBefore(branch.thenYield());
  return branch;
}
