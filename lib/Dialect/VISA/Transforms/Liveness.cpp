//===- Liveness.cpp - Which bytes of a variable are needed ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Liveness.h"

using namespace mlir;
using namespace kiln::visa;

Liveness::Liveness(KernelOp kernel) {
  DenseMap<Block *, unsigned> numbers;
  for (auto [number, block] : llvm::enumerate(kernel.getBody()))
    numbers[&block] = number;
  blocks.resize(numbers.size());

  unsigned position = 0;
  for (auto [number, block] : llvm::enumerate(kernel.getBody())) {
    for (Operation &op : block)
      addAccesses(&op, position++, number);
    auto branch = dyn_cast<BranchOp>(block.getTerminator());
    blocks[number].branchesDivergently = branch && branch.getDivergent();
    for (Block *successor : block.getSuccessors()) {
      blocks[number].successors.push_back(numbers[successor]);
      for (unsigned inner = numbers[successor]; inner <= number; ++inner)
        ++blocks[inner].depth;
    }
  }
  markDivergentBlocks();
}

/// Whether `op` writes all enabled channels.
static bool isUnconditional(Operation *op) {
  if (auto alu = dyn_cast<AluOp>(op))
    return !alu.getPredicate() || alu.getOpcode() == Opcode::SEL;
  return llvm::none_of(op->getOperandTypes(), llvm::IsaPred<PredicateType>);
}

static Span getWhole(Value variable) {
  return {0, static_cast<int>(Variable(variable).getSizeInBytes())};
}

void Liveness::addAccesses(Operation *op, unsigned position, unsigned block) {
  if (auto decl = dyn_cast<DeclOp>(op))
    accesses[decl].push_back({.op = op,
                              .position = position,
                              .block = block,
                              .span = getWhole(decl),
                              .kills = true});

  auto dpas = dyn_cast<DpasOp>(op);
  for (OpOperand &use : llvm::reverse(op->getOpOperands())) {
    Access access{op, position, block, {}, &use == getDestination(op)};
    if (auto indirect = use.get().getDefiningOp<IndirectOp>()) {
      Value base = Variable(indirect.getVariable()).base;
      access.span = getWhole(base);
      accesses[base].push_back(access);
    }
    auto region = use.get().getDefiningOp<RegionOp>();
    if (!region)
      continue;
    Variable variable(region.getVariable());
    unsigned bytes = getBytes(variable.type);
    unsigned extent = getExtent(use);
    access.span =
        Span{0, static_cast<int>(extent)} +
        static_cast<int>(variable.baseOffset + region.getOffset() * bytes);
    bool isDense = extent == bytes ||
                   (region.getRowStride() == 1 && region.getWidth() == 1);
    access.kills = access.isWrite && isDense && isUnconditional(op);
    access.isInOrder =
        dpas ? access.isWrite || (use.get() == dpas.getAccumulator())
             : isa<AluOp>(op) && isDense &&
                   extent == cast<AluOp>(op).getSize() * bytes;
    accesses[variable.base].push_back(access);
  }
}

/// Channels wait while the thread runs the blocks that their branch passes.
void Liveness::markDivergentBlocks() {
  for (bool changed = true; std::exchange(changed, false);) {
    for (auto [number, block] : llvm::enumerate(blocks)) {
      if (!block.isDivergent && !block.branchesDivergently)
        continue;
      for (size_t target : block.successors)
        for (size_t passed = std::min(target, number + 1);
             passed < std::max(target, number + 1); ++passed)
          changed |= !std::exchange(blocks[passed].isDivergent, true);
    }
  }
}

static bool writesAllChannels(const Access &access) {
  return access.isWrite && TypeSwitch<Operation *, bool>(access.op)
                               .Case<AluOp, LoadOp, AtomicOp>([](auto op) {
                                 return ignoresMask(op.getMask());
                               })
                               .Default(false);
}

bool Liveness::reachesWaitingChannels(const Access &write,
                                      Value variable) const {
  return blocks[write.block].isDivergent &&
         (writesAllChannels(write) ||
          llvm::any_of(getAccesses(variable), writesAllChannels));
}

namespace {
enum class Fate : uint8_t { Read, Killed, Kept };
} // namespace

/// What becomes of `span` in those of `accesses` that are in `block`.
static Fate follow(ArrayRef<Access> accesses, unsigned block, Span span) {
  for (const Access &access : accesses) {
    if (access.block != block)
      break;
    if (!access.span.overlaps(span))
      continue;
    if (!access.isWrite && !access.kills)
      return Fate::Read;
    if (access.kills && access.span.begin <= span.begin)
      span.begin = access.span.end;
    else if (access.kills && access.span.end >= span.end)
      span.end = access.span.begin;
    if (span.begin >= span.end)
      return Fate::Killed;
  }
  return Fate::Kept;
}

bool Liveness::wouldDestroy(const Access &write, Value variable,
                            Span span) const {
  ArrayRef<Access> all = getAccesses(variable);
  auto from = [&](auto field, unsigned first) {
    return ArrayRef(
        llvm::partition_point(
            all, [&](const Access &access) { return access.*field < first; }),
        all.end());
  };
  ArrayRef<Access> rest = from(&Access::position, write.position);
  for (; !rest.empty() && rest[0].op == write.op; rest = rest.drop_front())
    if (rest[0].span.overlaps(span) &&
        !(rest[0].span == span && rest[0].isInOrder && write.isInOrder))
      return true;

  Span whole = all.front().span;
  span = {std::max(span.begin, whole.begin), std::min(span.end, whole.end)};
  if (Fate fate = follow(rest, write.block, span); fate != Fate::Kept)
    return fate == Fate::Read;
  bool isObserved = variable.getDefiningOp<DeclOp>().getObserved();
  if (!isObserved && all.front().block == all.back().block)
    return false;

  BitVector isSeen(blocks.size());
  SmallVector<unsigned> reachedEnds = {write.block};
  while (!reachedEnds.empty()) {
    const BlockInfo &block = blocks[reachedEnds.pop_back_val()];
    if (isObserved && block.successors.empty())
      return true;
    for (unsigned next : block.successors) {
      if (isSeen[next])
        continue;
      isSeen.set(next);
      Fate fate = follow(from(&Access::block, next), next, span);
      if (fate == Fate::Read)
        return true;
      if (fate == Fate::Kept)
        reachedEnds.push_back(next);
    }
  }
  return false;
}
