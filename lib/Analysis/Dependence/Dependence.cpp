//===- Dependence.cpp - Which accesses keep their order -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Dependence/Dependence.h"

#include "Overlap.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Dialect/Tile/IR/Tile.h"
#include "kiln/Layout/Layout.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace kiln;
using namespace mlir;

/// Threads that hold copies all read, but only the first writes.
static bool hasOneThreadPerElement(Operation *access, const Layout &layout) {
  return writesThrough(access) || !layout.hasCopies();
}

bool Dependence::staysWithinThreads(const Layout &first,
                                    const Layout &second) const {
  if (kind == Kind::Control)
    return true;
  if (!hasOneThreadPerElement(earlier, first) ||
      !hasOneThreadPerElement(later, second))
    return false;
  IndexBits threads = first.threadSpan();
  return (!threads && !second.threadSpan()) ||
         (first == second && elements.keeps(threads, threads));
}

/// Whether `op` may do anything to memory, or wait for anything.
static bool isOpaque(Operation *op) {
  return isa<gpu::BarrierOp, simt::ClusterBarrierOp>(op) ||
         (isa<tt::ElementwiseInlineAsmOp, tt::ExternElementwiseOp>(op) &&
          !isMemoryEffectFree(op));
}

static bool isClusterFence(Operation *op) {
  return isa<tile::ClusterFenceOp, tile::AllGatherOp>(op);
}

static bool isConsoleOp(Operation *op) {
  return isa<tt::AssertOp, tt::PrintOp>(op);
}

bool kiln::isFence(Operation *op) {
  auto access = dyn_cast<tt::AccessOpInterface>(op);
  return access && access.getAtomicOrdering().value_or(tt::Ordering::Relaxed) !=
                       tt::Ordering::Relaxed;
}

DependenceAnalysis::DependenceAnalysis(tt::FuncOp kernel,
                                       const AddressAnalysis &addresses)
    : addresses(addresses) {
  unsigned place = 0;
  kernel.walk([&](Operation *op, const WalkStage &stage) {
    if (stage.isBeforeAllRegions())
      spans[op].first = place;
    spans[op].second = place++;
    if (op->getNumRegions())
      return;
    auto access = dyn_cast<tt::AccessOpInterface>(op);
    if (access || isOpaque(op) || isClusterFence(op) || isConsoleOp(op))
      ops.push_back(op);
    if (isa<tile::LoadFenceOp>(op))
      loadFences.push_back(spans[op].first);
    if (!access)
      return;
    if (access.isPoll())
      polls.push_back(access);
    if (isFence(access))
      atomicFences.push_back(spans[op].first);
    for (Value operand : op->getOperands()) {
      bool writes = hasEffect<MemoryEffects::Write>(op, operand);
      if (operand == access.getPointers() ||
          (writes && isa<tt::PointerType>(getElementTypeOrSelf(operand))))
        effects[op].push_back(
            {Access(operand, addresses), isGlobal(operand), writes});
    }
  });
}

/// Whether the program can know what `atomic` has read: from its result, or
/// from a poll of the same place.
bool DependenceAnalysis::isObserved(tt::AccessOpInterface atomic) const {
  const IndexForm &address = addresses.getForm(atomic.getPointers());
  return llvm::any_of(polls, [&](tt::AccessOpInterface poll) {
    return mayShareRoot(address, addresses.getForm(poll.getPointers()));
  });
}

/// Whether one of `places` may be passed on the way between the two ops.
bool DependenceAnalysis::liesBetween(ArrayRef<unsigned> places,
                                     const Dependence &pair) const {
  if (places.empty())
    return false;
  // Each op may run in any iteration of a loop that the two are not in step in.
  auto getOuterSpan = [&](Operation *op, Operation *other) {
    Span span = spans.at(op);
    for (; op; op = op->getParentOp())
      if (op == pair.loop ||
          (isa<LoopLikeOpInterface>(op) && !op->isAncestor(other)))
        span = spans.at(op);
    return span;
  };
  unsigned from = getOuterSpan(pair.earlier, pair.later).first,
           to = getOuterSpan(pair.later, pair.earlier).second;
  const unsigned *next = llvm::upper_bound(places, from);
  return next != places.end() && *next < to;
}

/// Whether atomics order the two accesses, wherever they point.
bool DependenceAnalysis::isSynchronized(const Dependence &pair) const {
  auto earlier = cast<tt::AccessOpInterface>(pair.earlier),
       later = cast<tt::AccessOpInterface>(pair.later);
  if (!isGlobal(earlier.getPointers()) || !isGlobal(later.getPointers()))
    return false;
  if (isFence(later) ||
      (isFence(earlier) && (writesThrough(later) || isObserved(earlier))))
    return true;
  // The other pairs are ordered by way of the atomic itself.
  return isa<tt::StoreOp>(pair.earlier) && !writesThrough(later) &&
         liesBetween(atomicFences, pair);
}

std::optional<Dependence>
DependenceAnalysis::findBetween(Dependence pair, const Effect &first,
                                const Effect &second) const {
  if (first.isGlobal != second.isGlobal || !(first.writes || second.writes))
    return std::nullopt;
  // Each iteration has an array of its own.
  if (Value root = first.access.address.root;
      root && pair.loop &&
      pair.loop->isAncestor(root.getParentBlock()->getParentOp()))
    return std::nullopt;
  if (mayShareRoot(first.access.address, second.access.address))
    return findOverlap(pair, first.access, second.access, addresses);
  if (!first.isGlobal)
    return std::nullopt;

  std::optional<IndexMap> elements = data.find(pair.earlier, pair.later);
  if (!first.writes && (pair.earlier->hasAttr(repeatedLoadName) ||
                        liesBetween(loadFences, pair))) {
    elements = IndexMap();
  } else if (!first.writes && first.access.tileBits == second.access.tileBits) {
    IndexMap same = IndexMap::identity(first.access.tileBits);
    elements = same.join(elements.value_or(same));
  }
  if (!elements)
    return std::nullopt;
  pair.elements = *elements;
  return pair;
}

std::optional<Dependence> DependenceAnalysis::find(Operation *earlier,
                                                   Operation *later,
                                                   Operation *loop) const {
  Dependence pair{.earlier = earlier,
                  .later = later,
                  .loop = loop,
                  .distance = loop ? 1U : 0U};
  if (isOpaque(earlier) || isOpaque(later))
    return pair;
  if (isClusterFence(earlier))
    return isClusterFence(later) || writesThrough(later) ? std::optional(pair)
                                                         : std::nullopt;
  if (isClusterFence(later))
    return effects.contains(earlier) && !writesThrough(earlier)
               ? std::optional(pair)
               : std::nullopt;

  auto access = dyn_cast<tt::AccessOpInterface>(earlier);
  std::optional<Dependence> found;
  if (access && effects.contains(later)) {
    if (isSynchronized(pair))
      return pair;
    for (const Effect &first : effects.at(earlier))
      for (const Effect &second : effects.at(later))
        if (std::optional<Dependence> more = findBetween(pair, first, second))
          found = found ? pair : more;
  }

  bool controls = isa<tt::AssertOp>(earlier) || (access && access.isPoll()) ||
                  (isConsoleOp(earlier) && isConsoleOp(later));
  if (!controls)
    return found;
  if (found)
    pair.elements = found->elements;
  else
    pair.kind = Dependence::Kind::Control;
  return pair;
}

ArrayRef<Operation *> DependenceAnalysis::getOps(Scope scope) const {
  auto findPlace = [&](unsigned place) {
    return llvm::partition_point(
        ops, [&](Operation *op) { return spans.at(op).first < place; });
  };
  return {findPlace(spans.at(scope.first).first),
          findPlace(spans.at(scope.last).second + 1)};
}

void DependenceAnalysis::addAll(Operation *earlier, Operation *later,
                                Scope scope,
                                SmallVectorImpl<Dependence> &found) const {
  auto add = [&](Operation *loop) {
    if (std::optional<Dependence> dependence = find(earlier, later, loop))
      found.push_back(*dependence);
  };
  if (spans.at(earlier).first < spans.at(later).first &&
      !insideMutuallyExclusiveRegions(earlier, later))
    add(nullptr);
  for (Operation *op = later->getParentOp(); op != scope.first->getParentOp();
       op = op->getParentOp())
    if (isa<LoopLikeOpInterface>(op) && op->isAncestor(earlier))
      add(op);
}

SmallVector<Dependence, 0>
DependenceAnalysis::findPredecessors(Operation *op, Scope scope) const {
  SmallVector<Dependence, 0> found;
  for (Operation *other : getOps(scope))
    addAll(other, op, scope, found);
  return found;
}

bool DependenceAnalysis::mayHoist(Operation *op, Operation *place) const {
  // A fence also orders `op` after the stores that come before `place`.
  return llvm::none_of(getOps({place, op}), isFence) &&
         findPredecessors(op, {place, op}).empty();
}

SmallVector<Dependence, 0>
DependenceAnalysis::findSuccessors(Operation *op, Scope scope) const {
  SmallVector<Dependence, 0> found;
  for (Operation *other : getOps(scope))
    addAll(op, other, scope, found);
  return found;
}
