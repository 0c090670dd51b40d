//===- LayoutChoice.cpp - The cheapest layouts for a kernel ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Costs are rough counts of the instructions that one thread issues, with a
// memory transaction counted as one more.
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Layouts/LayoutChoice.h"
#include "kiln/Analysis/Channel.h"
#include "kiln/Analysis/DirectLoads.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/SharedTiles.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Layout/Conversion.h"
#include "kiln/Layout/Swizzle.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

static ArrayRef<int64_t> getShape(Value value) {
  return tt::getShape(value.getType());
}

static SmallVector<Value> getOperandsAndResults(Operation *op) {
  SmallVector<Value> values(op->getOperands());
  llvm::append_range(values, op->getResults());
  return values;
}

/// Whether the result's index space differs from the operands'.
static bool changesIndices(Operation *op) {
  return isa<tt::BroadcastOp, tt::TransOp, tt::JoinOp, tt::SplitOp,
             tt::ReduceOp>(op);
}

LogicalResult LayoutChoice::checkKnown(Operation *op) {
  if (!isa_and_present<tt::TTDialect>(op->getDialect()))
    return success();
  if (!getAccessedPointers(op) &&
      llvm::any_of(op->getOperands(), [&](Value operand) {
        return hasEffect<MemoryEffects::Read>(op, operand) ||
               hasEffect<MemoryEffects::Write>(op, operand);
      }))
    return op->emitOpError("accesses memory in a way that Kiln cannot order");

  SmallVector<IndexBits> indices;
  for (Value tile : getOperandsAndResults(op))
    if (isTile(tile))
      indices.push_back(allBits(getShape(tile)));
  if (llvm::all_equal(indices) || changesIndices(op) ||
      isa<tt::PrintOp, tt::ReturnOp>(op))
    return success();
  return op->emitOpError("has tiles of several sizes, and no rule for layouts");
}

/// The bits of its operands' index that a split or a reduction removes.
static IndexBits getRemovedBits(Operation *op) {
  if (auto reduce = dyn_cast<tt::ReduceOp>(op))
    return axisBits(getShape(op->getOperand(0)), reduce.getAxis());
  return 1;
}

/// The bits of its result's index that a join or a broadcast adds.
static IndexBits getAddedBits(Operation *op) {
  if (isa<tt::BroadcastOp>(op))
    return broadcastBits(getShape(op->getOperand(0)),
                         getShape(op->getResult(0)));
  return 1;
}

Layout LayoutChoice::getOperandLayout(Operation *op, const Layout &result) {
  return llvm::TypeSwitch<Operation *, Layout>(op)
      .Case<tt::BroadcastOp, tt::JoinOp>(
          [&](auto) { return removeBits(result, getAddedBits(op)); })
      .Case([&](tt::SplitOp) { return insertRegisterBits(result, 1); })
      .Case(
          [&](tt::ReduceOp) { return insertBits(result, getRemovedBits(op)); })
      .Case([&](tt::TransOp trans) {
        return result.compose([&](IndexBits index) {
          return undoTranspose(index, getShape(trans), trans.getOrder());
        });
      })
      .Default(result);
}

/// The converse of getOperandLayout, for an op that changes indices.
static Layout getResultLayout(Operation *op, const Layout &operand) {
  return llvm::TypeSwitch<Operation *, Layout>(op)
      .Case([&](tt::BroadcastOp) {
        return insertBits(operand, getAddedBits(op));
      })
      .Case([&](tt::JoinOp) { return insertRegisterBits(operand, 1); })
      .Case([&](tt::TransOp trans) {
        return operand.compose([&](IndexBits index) {
          return transposeIndex(index, getShape(trans.getSrc()),
                                trans.getOrder());
        });
      })
      .Default(
          [&](Operation *) { return removeBits(operand, getRemovedBits(op)); });
}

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

/// The pointers and masks of the accesses that `write`, or of the others, and
/// what they are computed from.
static llvm::SetVector<Value> findAddressing(tt::FuncOp kernel, bool write) {
  llvm::SetVector<Value> values;
  kernel.walk([&](Operation *op) {
    if (isa<PrefetchOp>(op) && !write)
      values.insert_range(op->getOperands());
    if (Value pointers = getAccessedPointers(op);
        pointers && writesThrough(op) == write)
      for (Value operand : op->getOperands())
        if (operand == pointers || getElementTypeOrSelf(operand).isInteger(1))
          values.insert(operand);
  });
  for (size_t next = 0; next < values.size(); ++next)
    if (Operation *op = values[next].getDefiningOp())
      values.insert_range(op->getOperands());
  return values;
}

static bool isRecomputable(Operation *op) {
  return isa<arith::ConstantOp, ub::PoisonOp, tt::SplatOp, tt::MakeRangeOp,
             tt::ExpandDimsOp, tt::ReshapeOp, tt::BroadcastOp, tt::TransOp,
             tt::JoinOp>(op) ||
         (isPointwise(op) && isPure(op));
}

void LayoutChoice::findRematerializable(tt::FuncOp kernel) {
  // A longer chain, such as a random number generator's, costs more than a
  // conversion. That of an address mostly folds into offsets.
  constexpr unsigned longestChain = 16;
  llvm::SetVector<Value> loading = findAddressing(kernel, /*write=*/false),
                         storing = findAddressing(kernel, /*write=*/true);
  bool hasMmas = findFirstDot(kernel);
  llvm::DenseMap<Value, unsigned> chains;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isRecomputable(op) || op->getNumResults() != 1 ||
        !isTile(op->getResult(0)))
      return;
    Value tile = op->getResult(0);
    // Scattering a dot's rows takes only a conversion of their indices.
    if (isa<tt::BroadcastOp>(op) && storing.contains(tile) &&
        !loading.contains(tile) && hasMmas &&
        !op->getParentOfType<LoopLikeOpInterface>()) {
      rematerialized.insert(tile);
      return;
    }
    unsigned chain = 0;
    for (Value operand : llvm::make_filter_range(op->getOperands(), isTile)) {
      if (!isRematerialized(operand))
        return;
      chain = std::max(chain, chains.lookup(operand));
    }
    if (op->hasTrait<OpTrait::Elementwise>() && ++chain > longestChain &&
        !loading.contains(tile) && !storing.contains(tile))
      return;
    chains[tile] = chain;
    rematerialized.insert(tile);
  });
}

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

/// Leaves threads without bytes of their own, if otherwise each would
/// have too few for a copy in the background.
static Layout makeBlockedInWords(const Access &access, unsigned vectorBits,
                                 Partition partition) {
  SmallVector<IndexBits> order = access.getOrder();
  unsigned words =
      (access.elementBytes << order.size()) / simt::smallestAsyncCopy;
  Partition busy{std::min(words, partition.lanes),
                 std::clamp(words / partition.lanes, 1U, partition.subgroups)};
  Layout layout = makeBlocked(order, vectorBits, busy);
  Layout::Bases lanes(layout[Level::Lane]), subgroups(layout[Level::Subgroup]);
  lanes.resize(llvm::Log2_32(partition.lanes));
  subgroups.resize(llvm::Log2_32(partition.subgroups));
  return Layout::distributed(layout[Level::Register], lanes, subgroups);
}

/// The layout in which `load` suits both global and shared memory.
static Layout chooseCopyLayout(AsyncLoadOp load, const Access &access,
                               Partition partition) {
  constexpr unsigned wordBytes = 4;
  const Chip &chip = *simt::getChip(load);
  ArrayRef<IndexBits> offsets = load.getDestination().getType().getOffsets();
  SmallVector<IndexBits> run = access.getRun(),
                         vector = access.getVector(chip.maxAccessBytes);
  if (run.empty() || run.front() == offsets.front()) {
    bool canCopyAsync =
        chip.hasAsyncCopy && access.elementBytes < simt::smallestAsyncCopy &&
        access.elementBytes << vector.size() >= simt::smallestAsyncCopy;
    // Even elements that are loaded one by one are written a word at a time.
    size_t bits =
        std::max(vector.size(), access.getUnalignedVector(wordBytes).size());
    return canCopyAsync ? makeBlockedInWords(access, bits, partition)
                        : makeBlocked(access.getOrder(), bits, partition);
  }

  // The copy transposes. A thread takes a block that is a word wide in shared
  // memory, and a subgroup reads whole sectors and writes to different banks.
  auto countBits = [&](unsigned bytes) {
    return llvm::Log2_32(std::max(bytes / access.elementBytes, 1U));
  };
  llvm::SetVector<IndexBits> order;
  if (access.elementBytes < simt::smallestAsyncCopy) {
    order.insert_range(vector);
    order.insert_range(offsets.take_front(countBits(wordBytes)));
  }
  size_t inRegisters = order.size();
  order.insert_range(ArrayRef(run).take_front(countBits(chip.sectorBytes)));
  order.insert_range(offsets.take_while(llvm::isPowerOf2_32));
  order.insert_range(access.getOrder());
  return makeBlocked(order.getArrayRef(), inRegisters, partition);
}

/// The shared tile that `op` reads or writes, if it does.
static SharedType getSharedTile(Operation *op) {
  if (auto write = dyn_cast<WriteOp>(op))
    return write.getDestination().getType();
  auto read = dyn_cast<ReadOp>(op);
  return read ? read.getSource().getType() : nullptr;
}

/// The index bits of a shared tile, from the nearest in memory to the furthest,
/// and how many of them one access can take.
static std::pair<SmallVector<IndexBits>, unsigned>
getSharedOrder(SharedType type, const Chip &chip) {
  SmallVector<IndexBits> order(unswizzle(type.getLayout()));
  return {order, std::min<unsigned>(order.size(),
                                    llvm::Log2_32(chip.maxAccessBytes /
                                                  type.getElementBytes()))};
}

Layout LayoutChoice::getCoalesced(const Link &link) const {
  if (SharedType shared = getSharedTile(link.op)) {
    auto [order, vector] = getSharedOrder(shared, chip);
    return makeBlocked(order, vector, partition);
  }
  const Access &access = *link.access;
  if (auto load = dyn_cast<AsyncLoadOp>(link.op))
    return getDirectLoadLayout(load, analysis)
        .value_or(chooseCopyLayout(load, access, partition));
  return makeBlocked(access.getOrder(),
                     access.getVector(chip.maxAccessBytes).size(), partition);
}

Layout LayoutChoice::getDefault(IndexBits tileBits) const {
  return makeBlocked(eachBit(tileBits), 0, partition);
}

uint64_t LayoutChoice::getAccessCost(const Link &link,
                                     const Layout &layout) const {
  constexpr unsigned issueCost = 2;
  const Access &access = *link.access;
  bool isAtomic = isa<tt::AtomicRMWOp, tt::AtomicCASOp>(link.op);
  IndexBits varying = access.address.getVaryingBits();
  IndexBits registers = layout.span(Level::Register) & varying;
  IndexBits vector =
      llvm::sum_of(access.getVector(getMaxAccessBytes(link.op), registers));

  // The cache merges the pieces of a vector that is loaded in several. It also
  // fetches a thread's sector once, but serves each of its vectors anew.
  unsigned pieces = 1, passes = 1;
  if (isa<tt::LoadOp>(link.op) && isGlobal(link.op->getOperand(0))) {
    auto extend = [&](unsigned bytes) {
      IndexBits longer =
          llvm::sum_of(access.getUnalignedVector(bytes, registers));
      return 1U << llvm::popcount(longer & ~std::exchange(vector, longer));
    };
    pieces = extend(chip.maxAccessBytes);
    passes = extend(std::max(chip.sectorBytes, chip.maxAccessBytes));
  }

  // One instruction touches some segments of neighbouring bytes.
  IndexBits together = vector | (layout.span(Level::Lane) & varying);
  unsigned segments = 1U << llvm::popcount(together);
  unsigned segmentBytes = access.elementBytes;
  for (IndexBits bit : access.getRun()) {
    if (!(bit & together))
      break;
    segments /= 2;
    segmentBytes *= 2;
  }
  // No cache merges a store's segments, and part of a sector is the slowest to
  // write. But in a loop, the barriers that join whole sectors would cost more.
  constexpr unsigned partialSectorCost = 3;
  bool isStore = isa<tt::StoreOp>(link.op) && isGlobal(link.op->getOperand(0));
  bool isLarge = (access.tileBits + 1) * access.elementBytes >=
                 chip.maxAccessBytes * partition.threads();
  unsigned requests = 1;
  if (isStore && isLarge && segmentBytes < chip.sectorBytes)
    requests += partialSectorCost;
  else if (isStore && link.weight == 1)
    ++requests;
  uint64_t transactions =
      segments * (requests + llvm::divideCeil(segmentBytes, chip.sectorBytes));
  // An atomic both reads and writes them.
  uint64_t each = issueCost * (2 * pieces - 1) + (1 + isAtomic) * transactions;
  return passes * each << llvm::popcount(registers & ~vector);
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
    constexpr unsigned accessCost = 2;
    const Layout *given = results ? results : operands;
    Layout layout = given ? *given : getCoalesced(link);
    auto [order, most] = getSharedOrder(shared, chip);
    size_t vector = ArrayRef(order)
                        .take_front(most)
                        .take_while([&](IndexBits bit) {
                          return bit & layout.span(Level::Register);
                        })
                        .size();
    return {{layout, layout},
            link.weight * accessCost *
                (layout.size(Level::Register) >> vector)};
  }

  if (link.access) {
    auto runIn = [&](const Layout &layout) {
      return withCost({layout, layout}, getAccessCost(link, layout));
    };
    auto coalesced = runIn(getCoalesced(link));
    auto load = dyn_cast<AsyncLoadOp>(op);
    if ((!operands && !results) ||
        (load && getDirectLoadLayout(load, analysis)))
      return coalesced;
    return std::min(runIn(results ? *results : *operands), coalesced,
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

/// Gives each thread a square block of the outer product of a column and a row,
/// which needs the fewest of their elements.
static Layout makeSquareBlocked(IndexBits tileBits, IndexBits rows,
                                IndexBits columns, Partition partition) {
  constexpr unsigned vectorBits = 2;
  int registerBits =
      llvm::popcount(tileBits) - llvm::Log2_32(partition.threads());
  unsigned inVectors = std::clamp<int>(registerBits, 0, 2 * vectorBits);
  SmallVector<IndexBits> order;
  for (tileBits &= ~(rows | columns); rows | columns;) {
    IndexBits &longer =
        llvm::popcount(rows) > llvm::popcount(columns) ? rows : columns;
    IndexBits &side = order.size() >= inVectors || !rows || !columns ? longer
                      : order.size() % 2                             ? rows
                                                                     : columns;
    order.push_back(side & -side);
    side &= side - 1;
  }
  order.append(eachBit(tileBits));
  return makeBlocked(order, std::min<unsigned>(inVectors, order.size()),
                     partition);
}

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
    : chip(chip), partition(partition), analysis(kernel) {
  findRematerializable(kernel);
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
