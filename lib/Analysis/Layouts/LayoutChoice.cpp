//===- LayoutChoice.cpp - The cheapest layouts for a kernel ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Costs are rough counts of the instructions that one thread issues.
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Layouts/LayoutChoice.h"
#include "AccessLayouts.h"
#include "IndexTiles.h"
#include "kiln/Analysis/Channel.h"
#include "kiln/Analysis/DirectLoads.h"
#include "kiln/Analysis/Layouts/LayoutRules.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Layout/Conversion.h"

#include "llvm/ADT/EquivalenceClasses.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

static uint64_t getWeight(Operation *op) {
  constexpr uint64_t likelyTrips = 8, mostTrips = 4096;
  uint64_t weight = 1;
  while ((op = op->getParentOfType<LoopLikeOpInterface>()) &&
         weight < mostTrips) {
    std::optional<APInt> trips =
        cast<LoopLikeOpInterface>(op).getStaticTripCount();
    weight *= trips ? std::max<uint64_t>(trips->getLimitedValue(mostTrips), 1)
                    : likelyTrips;
  }
  return weight;
}

//===----------------------------------------------------------------------===//
// Groups and links
//===----------------------------------------------------------------------===//

void LayoutChoice::buildGroups(tt::FuncOp kernel) {
  llvm::EquivalenceClasses<Value> classes;
  llvm::SetVector<Value> tiles;
  auto unite = [&](ValueRange values) {
    Value first;
    for (Value value : values) {
      if (!isTile(value) || isRematerialized(value))
        continue;
      tiles.insert(value);
      first = first ? first : value;
      classes.unionSets(first, value);
    }
  };

  kernel.walk([&](Operation *op) {
    if (isControlFlow(op)) {
      for (const Channel &channel : getChannels(op))
        unite(channel.getValues());
    } else if (changesIndices(op)) {
      unite(op->getOperands());
      unite(op->getResults());
    } else if (auto mma = dyn_cast<MmaOp>(op)) {
      unite({mma.getC(), mma});
    } else if (!isa<tt::PrintOp>(op)) {
      unite(getOperandsAndResults(op));
    }
  });

  for (Value tile : tiles) {
    auto [leader, isNew] =
        groupOf.try_emplace(classes.getLeaderValue(tile), groups.size());
    unsigned index = leader->second;
    if (isNew)
      groups.push_back({.tileBits = allBits(getShape(tile))});
    groupOf[tile] = index;
    if (Operation *op = tile.getDefiningOp();
        op && op->hasTrait<OpTrait::Elementwise>())
      groups[index].work += getWeight(op);
  }
}

void LayoutChoice::buildLinks(tt::FuncOp kernel) {
  kernel.walk([&](Operation *op) {
    Link link{op, getWeight(op)};
    if (Value pointers = getAccessedPointers(op); pointers && isTile(pointers))
      link.access.emplace(pointers, analysis);
    else if (!changesIndices(op) && !isa<MmaOp, ReadOp, WriteOp>(op))
      return;

    for (Value value : getOperandsAndResults(op)) {
      auto group = groupOf.find(value);
      if (group != groupOf.end() &&
          !llvm::is_contained(groups[group->second].links, links.size()))
        groups[group->second].links.push_back(links.size());
    }
    linkOf[op] = links.size();
    links.push_back(std::move(link));
  });
}

//===----------------------------------------------------------------------===//
// Costs
//===----------------------------------------------------------------------===//

const Layout *LayoutChoice::findLayout(ValueRange values) const {
  for (Value value : values) {
    if (auto group = groupOf.find(value); group != groupOf.end()) {
      const std::optional<Layout> &layout = groups[group->second].layout;
      return layout ? &*layout : nullptr;
    }
  }
  return nullptr;
}

Layout LayoutChoice::getCoalesced(const Link &link) const {
  return link.access
             ? getCoalescedLayout(link.op, *link.access, analysis, partition)
             : getCoalescedLayout(getSharedTile(link.op), chip, partition);
}

Layout LayoutChoice::getDefault(IndexBits tileBits) const {
  return makeBlocked(eachBit(tileBits), 0, partition);
}

std::pair<OpLayouts, uint64_t> LayoutChoice::plan(const Link &link) const {
  Operation *op = link.op;
  const Layout *operands = findLayout(op->getOperands());
  const Layout *results = findLayout(op->getResults());

  auto withCost = [&](OpLayouts layouts, uint64_t cost) {
    for (Value operand : op->getOperands())
      if (operands && groupOf.contains(operand))
        cost += planConversion(*operands, layouts.operands).cost;
    if (results)
      cost +=
          op->getNumResults() * planConversion(layouts.results, *results).cost;
    return std::pair(std::move(layouts), cost * link.weight);
  };

  if (auto mma = dyn_cast<MmaOp>(op)) {
    // An accumulator that stays where the instruction leaves it need not be
    // waited for.
    constexpr unsigned stallFactor = 4;
    Layout accumulator = mma.getAccumulatorLayout();
    uint64_t cost =
        results ? stallFactor * planConversion(accumulator, *results).cost : 0;
    if (const Layout *left = findLayout(mma.getA()))
      cost += planConversion(*left, mma.getALayout()).cost;
    if (const Layout *right = findLayout(mma.getB()))
      cost += planConversion(*right, mma.getBLayout()).cost;
    return {{accumulator, accumulator}, cost * link.weight};
  }

  if (SharedType shared = getSharedTile(op)) {
    const Layout *given = results ? results : operands;
    Layout layout = given ? *given : getCoalesced(link);
    return {{layout, layout},
            link.weight * getAccessCost(shared, chip, layout)};
  }

  if (link.access) {
    std::optional<Layout> own;
    if (isa<tt::StoreOp>(op) && isGlobal(op->getOperand(0)) && operands)
      own = coalesceWithinSubgroups(*link.access, *operands, chip);
    // Both cover whole lines, and so cost the same.
    Layout widest = getCoalesced(link), best = own.value_or(widest);
    bool isRepeated = link.weight > 1;
    auto coalesced = withCost(
        {best, best}, getAccessCost(op, *link.access, widest, isRepeated));
    auto load = dyn_cast<AsyncLoadOp>(op);
    if ((!operands && !results) ||
        (load && getDirectLoadLayout(load, analysis)))
      return coalesced;
    const Layout &given = results ? *results : *operands;
    // A loop excuses scattered stores only if joining them takes barriers.
    uint64_t cost = getAccessCost(op, *link.access, given, isRepeated && !own);
    return std::min(withCost({given, given}, cost), coalesced,
                    llvm::less_second());
  }

  if (isa<tt::ReduceOp, tt::SplitOp>(op)) {
    constexpr unsigned shuffleCost = 3, exchangeCost = 32;
    Layout source = operands ? *operands
                    : results
                        ? getOperandLayout(op, *results)
                        : getDefault(allBits(getShape(op->getOperand(0))));
    IndexBits removed = getRemovedBits(op);
    if (isa<tt::SplitOp>(op))
      source = moveToRegisters(source, removed);
    Layout result = getResultLayout(op, source);
    uint64_t cost = result.size(Level::Register) * shuffleCost *
                    llvm::popcount(source.threadSpan() & removed);
    if (source.span(Level::Subgroup) & removed)
      cost += exchangeCost;
    return withCost({source, result}, cost);
  }

  if (!results)
    return {};
  return withCost({getOperandLayout(op, *results), *results}, 0);
}

//===----------------------------------------------------------------------===//
// Search
//===----------------------------------------------------------------------===//

SmallVector<Layout> LayoutChoice::getCandidates(const Group &group) const {
  SmallVector<Layout> candidates;
  auto offer = [&](Layout layout) {
    if (layout.distributes(group.tileBits + 1) &&
        !llvm::is_contained(candidates, layout))
      candidates.push_back(std::move(layout));
  };
  if (group.layout)
    offer(*group.layout);
  for (unsigned index : group.links) {
    const Link &link = links[index];
    if (link.access || getSharedTile(link.op)) {
      offer(getCoalesced(link));
      continue;
    }
    if (auto mma = dyn_cast<MmaOp>(link.op)) {
      offer(mma.getAccumulatorLayout());
      offer(mma.getALayout());
      continue;
    }
    if (const Layout *operands = findLayout(link.op->getOperands()))
      offer(getResultLayout(link.op, *operands));
    if (const Layout *results = findLayout(link.op->getResults()))
      offer(getOperandLayout(link.op, *results));
  }
  offer(getDefault(group.tileBits));

  IndexBits rows = 0, columns = 0;
  for (unsigned index : group.links)
    if (Operation *op = links[index].op;
        isa<tt::BroadcastOp>(op) && op->getParentOfType<scf::ForOp>() &&
        allBits(getShape(op->getResult(0))) == group.tileBits)
      (getAddedBits(op) & 1 ? columns : rows) = getAddedBits(op);
  if (rows && columns && !(rows & columns))
    offer(makeSquareBlocked(group.tileBits, rows, columns, partition));

  // A reduction is cheapest where subgroups need not meet. Each may double the
  // candidates, and a sort reduces along every bit of the index.
  constexpr size_t mostCandidates = 32;
  for (unsigned index : group.links) {
    if (candidates.size() >= mostCandidates)
      break;
    Operation *op = links[index].op;
    if (!isa<tt::ReduceOp>(op) ||
        allBits(getShape(op->getOperand(0))) != group.tileBits)
      continue;
    for (const Layout &layout : SmallVector<Layout>(candidates))
      if (Layout moved = moveIntoSubgroups(layout, getRemovedBits(op));
          !moved.hasCopies())
        offer(moved);
  }
  return candidates;
}

void LayoutChoice::choose(Group &group) {
  SmallVector<Layout> candidates = getCandidates(group);
  auto costs = llvm::map_to_vector(candidates, [&](const Layout &layout) {
    group.layout = layout;
    uint64_t cost = group.work * layout.size(Level::Register);
    for (unsigned index : group.links)
      cost += plan(links[index]).second;
    return cost;
  });
  group.layout = candidates[llvm::min_element(costs) - costs.begin()];
}

LayoutChoice::LayoutChoice(tt::FuncOp kernel, const Chip &chip,
                           Partition partition)
    : chip(chip), partition(partition), analysis(kernel),
      rematerialized(findIndexTiles(kernel)) {
  buildGroups(kernel);
  buildLinks(kernel);

  // The largest tiles choose first, and the others fit in. Then each may change
  // its mind, knowing its neighbours.
  auto order = llvm::to_vector(llvm::make_pointer_range(groups));
  llvm::sort(order, [](const Group *a, const Group *b) {
    return std::pair(b->tileBits, a) < std::pair(a->tileBits, b);
  });
  constexpr unsigned rounds = 3;
  for (unsigned round = 0; round < rounds; ++round)
    for (Group *group : order)
      choose(*group);
}

Layout LayoutChoice::getLayout(Value tile) const {
  const Layout *layout = findLayout(tile);
  return layout ? *layout : getDefault(allBits(getShape(tile)));
}

OpLayouts LayoutChoice::getLayouts(Operation *op) const {
  if (auto link = linkOf.find(op); link != linkOf.end())
    return plan(links[link->second]).first;
  // A thread asks for whole lines.
  if (auto prefetch = dyn_cast<PrefetchOp>(op)) {
    Access access(prefetch.getSource(), analysis);
    Layout lines = makeBlocked(
        access.getOrder(),
        access.getUnalignedVector(chip.cacheLineBytes).size(), partition);
    return {lines, lines};
  }
  SmallVector<Value> values = getOperandsAndResults(op);
  const Layout *shared = findLayout(values);
  Layout layout = shared ? *shared : getLayout(*llvm::find_if(values, isTile));
  return {layout, layout};
}
