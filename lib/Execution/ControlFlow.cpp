//===- ControlFlow.cpp - From regions and calls to branches ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Decoder.h"

#include "mlir/Analysis/CFGLoopInfo.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/Dominance.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace kiln::exec;

/// Moves all values at once, as a branch passes them: one may be where another
/// has to go.
void Decoder::emitMoves(ArrayRef<Slot> to, ValueRange from) {
  struct Move {
    Slot to, from;
    size_t count;
  };
  SmallVector<Move> moves;
  for (auto [slot, value] : llvm::zip_equal(to, from))
    if (slot != getSlot(value))
      moves.push_back({slot, getSlot(value), getWords(value.getType())});

  SmallVector<Move> sequence;
  for (Move &move : moves) {
    if (llvm::none_of(moves, [&](const Move &other) {
          return move.from < other.to + other.count &&
                 other.to < move.from + move.count;
        }))
      continue;
    sequence.push_back(
        {allocate(move.count / program.lanes), move.from, move.count});
    move.from = sequence.back().to;
  }
  sequence.append(moves);
  if (!sequence.empty())
    emit([sequence](Frame &frame) {
      for (const Move &move : sequence)
        frame.move(move.to, move.from, move.count);
    });
}

Decoder::Label Decoder::createLabel() {
  program.labels.push_back(0);
  return program.labels.size() - 1;
}

void Decoder::place(Label label) {
  program.labels[label] = program.steps.size();
}

void Decoder::emitBranch(Label target, std::optional<Slot> unless) {
  program.steps.push_back({currentOp, nullptr, target, unless});
}

void Decoder::emitBranchUnlessEqual(Label target, Slot value, Word expected) {
  Slot isEqual = allocate(1);
  emit([=](Frame &frame) {
    for (unsigned lane = 0; lane < frame.getLanes(); ++lane)
      frame[isEqual][lane] = frame[value][lane] == expected;
  });
  emitBranch(target, isEqual);
}

//===----------------------------------------------------------------------===//
// Regions
//===----------------------------------------------------------------------===//

struct Decoder::RegionState {
  ArrayRef<Slot> results;
  Label exit = 0;
  /// In reverse post-order.
  SmallVector<Block *> blocks;
  /// Where a branch to each block goes.
  DenseMap<Block *, Label> labels;
  DenseSet<Block *> decoded;
  std::optional<CFGLoopInfo> loops;
};

LogicalResult Decoder::decodeProgram(Region &region, TypeRange resultTypes) {
  if (failed(checkTypes(region.getParentOp(), region.getArgumentTypes())))
    return failure();
  getSlots(region.getArguments());
  for (Type type : resultTypes)
    results.push_back(allocate(getRows(type)));
  return decodeRegion(region, results);
}

LogicalResult Decoder::decodeRegion(Region &region, ArrayRef<Slot> results) {
  if (region.empty())
    return success();
  RegionState state;
  state.results = results;
  state.exit = createLabel();
  llvm::append_range(state.blocks,
                     llvm::ReversePostOrderTraversal<Block *>(&region.front()));
  for (Block *block : state.blocks) {
    state.labels[block] = createLabel();
    if (!block->isEntryBlock())
      define(block->getArguments());
  }
  if (!region.hasOneBlock())
    state.loops.emplace(DominanceInfo().getDomTree(&region));
  if (failed(decodeBlocks(state, /*loop=*/nullptr)))
    return failure();
  place(state.exit);
  return success();
}

/// Decodes the blocks of `loop`, or of the whole region. A loop's blocks stay
/// together and go back through one branch at their end, so that no lane starts
/// an iteration, or what follows the loop, while another is still behind.
LogicalResult Decoder::decodeBlocks(RegionState &state, CFGLoop *loop) {
  for (Block *block : state.blocks) {
    if (state.decoded.contains(block) || (loop && !loop->contains(block)))
      continue;
    CFGLoop *inner = state.loops ? state.loops->getLoopFor(block) : nullptr;
    if (inner != loop) {
      if (failed(decodeBlocks(state, inner)))
        return failure();
      continue;
    }
    state.decoded.insert(block);
    place(state.labels[block]);
    if (loop && block == loop->getHeader()) {
      Label start = std::exchange(state.labels[block], createLabel());
      if (failed(decodeBody(*block)) ||
          failed(decodeTerminator(block->getTerminator(), state)) ||
          failed(decodeBlocks(state, loop)))
        return failure();
      place(state.labels[block]);
      emitBranch(start);
    } else if (failed(decodeBody(*block)) ||
               failed(decodeTerminator(block->getTerminator(), state))) {
      return failure();
    }
  }
  return success();
}

LogicalResult Decoder::decodeBody(Block &block) {
  for (Operation &op : block.without_terminator())
    if (failed(decodeOp(&op)))
      return failure();
  return success();
}

LogicalResult Decoder::decodeTerminator(Operation *op, RegionState &state) {
  llvm::SaveAndRestore scope(currentOp, op);
  if (op->getNumSuccessors() == 0) {
    emitMoves(state.results, op->getOperands());
    if (state.blocks.size() > 1)
      emitBranch(state.exit);
    return success();
  }

  auto goTo = [&](Block *block, ValueRange operands) {
    emitMoves(getSlots(block->getArguments()), operands);
    emitBranch(state.labels[block]);
    return success();
  };
  if (auto branch = dyn_cast<cf::BranchOp>(op))
    return goTo(branch.getDest(), branch.getDestOperands());
  if (auto branch = dyn_cast<cf::CondBranchOp>(op)) {
    Label otherwise = createLabel();
    emitBranch(otherwise, getSlot(branch.getCondition()));
    (void)goTo(branch.getTrueDest(), branch.getTrueDestOperands());
    place(otherwise);
    return goTo(branch.getFalseDest(), branch.getFalseDestOperands());
  }
  if (auto branch = dyn_cast<cf::SwitchOp>(op)) {
    for (auto [index, block] : llvm::enumerate(branch.getCaseDestinations())) {
      Label otherwise = createLabel();
      APInt value = branch.getCaseValues()->getValues<APInt>()[index];
      emitBranchUnlessEqual(otherwise, getSlot(branch.getFlag()),
                            value.getZExtValue());
      (void)goTo(block, branch.getCaseOperands(index));
      place(otherwise);
    }
    return goTo(branch.getDefaultDestination(), branch.getDefaultOperands());
  }
  return decodeOther(op);
}

//===----------------------------------------------------------------------===//
// Structured control flow and calls
//===----------------------------------------------------------------------===//

LogicalResult Decoder::decode(scf::IfOp op) {
  SmallVector<Slot> results = getSlots(op.getResults());
  Label otherwise = createLabel(), end = createLabel();
  emitBranch(otherwise, getSlot(op.getCondition()));
  if (failed(decodeRegion(op.getThenRegion(), results)))
    return failure();
  emitBranch(end);
  place(otherwise);
  if (failed(decodeRegion(op.getElseRegion(), results)))
    return failure();
  place(end);
  return success();
}

LogicalResult Decoder::decode(scf::IndexSwitchOp op) {
  SmallVector<Slot> results = getSlots(op.getResults());
  Label end = createLabel();
  for (auto [value, region] :
       llvm::zip_equal(op.getCases(), op.getCaseRegions())) {
    Label otherwise = createLabel();
    emitBranchUnlessEqual(otherwise, getSlot(op.getArg()), value);
    if (failed(decodeRegion(region, results)))
      return failure();
    emitBranch(end);
    place(otherwise);
  }
  if (failed(decodeRegion(op.getDefaultRegion(), results)))
    return failure();
  place(end);
  return success();
}

LogicalResult Decoder::decode(scf::ForOp op) {
  Slot counter = define(op.getInductionVar()).front();
  SmallVector<Slot> carried = define(op.getRegionIterArgs());
  emitMoves(counter, op.getLowerBound());
  emitMoves(carried, op.getInitArgs());

  Label test = createLabel(), end = createLabel();
  place(test);
  Type type = op.getInductionVar().getType();
  ElementSignature comparison({type, type},
                              IntegerType::get(op.getContext(), 1));
  Slot continues = allocate(1);
  emitFunction(
      continues, {counter, getSlot(op.getUpperBound())}, program.lanes,
      op.getUnsignedCmp()
          ? lift(comparison, [](uint64_t a, uint64_t b) { return a < b; })
          : lift(comparison, [](int64_t a, int64_t b) { return a < b; }));
  emitBranch(end, continues);

  if (failed(decodeRegion(op.getRegion(), carried)))
    return failure();
  emit([counter, step = getSlot(op.getStep()), op,
        element = ElementType(type)](Frame &frame) {
    return forEachLane(frame.getActive(), [&](unsigned lane) -> LogicalResult {
      if (frame[step][lane] == 0)
        return op->emitError("the loop never ends: its step is zero");
      Word &value = frame[counter][lane];
      value = element.write(value + frame[step][lane]);
      return success();
    });
  });
  emitBranch(test);
  place(end);
  for (auto [result, slot] : llvm::zip_equal(op.getResults(), carried))
    bind(result, slot);
  return success();
}

LogicalResult Decoder::decode(scf::WhileOp op) {
  SmallVector<Slot> before = define(op.getBeforeArguments());
  SmallVector<Slot> after = define(op.getAfterArguments());
  emitMoves(before, op.getInits());

  Label test = createLabel(), end = createLabel();
  place(test);
  if (failed(decodeBody(*op.getBeforeBody())))
    return failure();
  scf::ConditionOp condition = op.getConditionOp();
  emitMoves(after, condition.getArgs());
  emitBranch(end, getSlot(condition.getCondition()));
  if (failed(decodeRegion(op.getAfter(), before)))
    return failure();
  emitBranch(test);
  place(end);
  for (auto [result, slot] : llvm::zip_equal(op.getResults(), after))
    bind(result, slot);
  return success();
}

LogicalResult Decoder::decode(CallOpInterface op) {
  auto callee = dyn_cast_if_present<CallableOpInterface>(op.resolveCallable());
  Region *body = callee ? callee.getCallableRegion() : nullptr;
  if (!body || body->empty())
    return op.emitError("cannot run a call of a function that has no body");
  if (llvm::is_contained(callStack, callee.getOperation()))
    return op.emitError("cannot run a recursive call");

  for (auto [argument, operand] :
       llvm::zip_equal(body->getArguments(), op.getArgOperands()))
    (void)alias(argument, operand);
  callStack.push_back(callee);
  LogicalResult result = decodeRegion(*body, getSlots(op->getResults()));
  callStack.pop_back();
  return result;
}
