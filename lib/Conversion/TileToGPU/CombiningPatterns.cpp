//===- CombiningPatterns.cpp - Reductions and scans -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Both combine the elements that differ in the axis's index bits. A bit that
// belongs to registers takes arithmetic alone, one that belongs to lanes takes
// a shuffle, and those that belong to subgroups first go through a conversion
// to a layout where they do not.
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"
#include "kiln/Analysis/Combiner.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace kiln;
using namespace mlir;

namespace {

/// The operands of a combining op, which share a layout.
class Tuples {
public:
  Tuples(ValueRange tiles, ValueRange converted, ThreadBuilder &b) {
    for (auto [tile, value] : llvm::zip_equal(tiles, converted))
      fields.push_back(b.unpack(tile, value));
  }
  Tuples(const Layout &layout, function_ref<Values(IndexBits)> getTuple) {
    for (IndexBits index : eachIndex(layout.span(Level::Register))) {
      Values tuple = getTuple(index);
      fields.resize(tuple.size(), {layout, {}});
      for (auto [field, value] : llvm::zip_equal(fields, tuple))
        field.registers.push_back(value);
    }
  }

  const Layout &getLayout() const { return fields.front().layout; }
  Values operator[](IndexBits index) const {
    return llvm::map_to_vector(fields,
                               [&](const Fragment &f) { return f[index]; });
  }

  void convertTo(const Layout &layout, ThreadBuilder &b) {
    fields = convertLayout(b, fields, layout);
  }

  Values packAs(ValueRange results, ThreadBuilder &b) const {
    Values packed;
    for (auto [result, field] : llvm::zip_equal(results, fields))
      packed.push_back(
          b.pack(result, convertLayout(b, field, b.getLayout(result)).front()));
    return packed;
  }

private:
  SmallVector<Fragment, 1> fields;
};

class Combiner {
public:
  Combiner(Region &region, ThreadBuilder &b)
      : b(b), region(region), kind(getCombiningKind(region)) {}

  Values combine(const Values &earlier, const Values &later) {
    return b.apply(region,
                   llvm::to_vector(llvm::concat<const Value>(earlier, later)));
  }

  Values select(Value condition, const Values &x, const Values &y) {
    Values chosen;
    for (auto [a, c] : llvm::zip_equal(x, y))
      chosen.push_back(b.select(condition, a, c));
    return chosen;
  }

  /// What the lane that differs from this one in index bit `bit` holds.
  Values fetch(const Values &own, const Layout &layout, IndexBits bit) {
    uint32_t lane = layout.locate(bit).value_or(Place())[Level::Lane];
    return llvm::map_to_vector(own,
                               [&](Value v) { return b.shuffleXor(v, lane); });
  }

  /// Combines in the order of the indices, so that both threads get the same
  /// bits whatever the combiner.
  Values combineWithPartner(const Values &own, const Values &partner,
                            Value isLater) {
    if (kind)
      return combine(own, partner);
    return combine(select(isLater, partner, own),
                   select(isLater, own, partner));
  }

  ThreadBuilder &b;
  Region &region;
  std::optional<arith::AtomicRMWKind> kind;
};

} // namespace

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

static gpu::AllReduceOperation getOperation(arith::AtomicRMWKind kind) {
  using enum arith::AtomicRMWKind;
  using Operation = gpu::AllReduceOperation;
  static const llvm::SmallDenseMap<arith::AtomicRMWKind, Operation, 32> table =
      {{addf, Operation::ADD},          {addi, Operation::ADD},
       {mulf, Operation::MUL},          {muli, Operation::MUL},
       {andi, Operation::AND},          {ori, Operation::OR},
       {xori, Operation::XOR},          {maximumf, Operation::MAXIMUMF},
       {minimumf, Operation::MINIMUMF}, {maxnumf, Operation::MAXNUMF},
       {minnumf, Operation::MINNUMF},   {maxs, Operation::MAXSI},
       {mins, Operation::MINSI},        {maxu, Operation::MAXUI},
       {minu, Operation::MINUI}};
  return table.at(kind);
}

static Values reduceRegisters(Combiner &combiner, const Tuples &tuples,
                              IndexBits first, IndexBits bits) {
  if (!bits)
    return tuples[first];
  IndexBits top = llvm::bit_floor(bits);
  Values earlier = reduceRegisters(combiner, tuples, first, bits ^ top);
  Values later = reduceRegisters(combiner, tuples, first | top, bits ^ top);
  return combiner.combine(earlier, later);
}

static Values reduceLanes(Combiner &combiner, Values tuple,
                          const Layout &layout, IndexBits bits) {
  ThreadBuilder &b = combiner.b;
  if (!combiner.kind) {
    for (IndexBits bit : eachBit(bits))
      tuple =
          combiner.combineWithPartner(tuple, combiner.fetch(tuple, layout, bit),
                                      b.hasIndex(layout, bit, bit));
    return tuple;
  }

  // Each run of adjacent lane bits is one cluster.
  Value value = tuple.front();
  uint32_t lanes = layout.locate(bits).value_or(Place())[Level::Lane];
  while (lanes) {
    uint32_t stride = lanes & -lanes;
    uint32_t size = 1U << llvm::countr_one(lanes / stride);
    lanes ^= (size - 1) * stride;
    value = gpu::SubgroupReduceOp::create(
        b, value, getOperation(*combiner.kind), /*uniform=*/true,
        size == b.partition.lanes ? std::nullopt : std::optional(size), stride);
  }
  return {value};
}

/// Reduces over those of `axis` that stay within a subgroup, and leaves the
/// others in `axis`, renumbered.
static Tuples reduceWithinSubgroup(Combiner &combiner, const Tuples &tuples,
                                   IndexBits &axis) {
  const Layout &layout = tuples.getLayout();
  IndexBits done = axis & ~layout.span(Level::Subgroup);
  axis = extractBits(axis, ~done);
  return {removeBits(layout, done), [&](IndexBits index) {
            Values tuple =
                reduceRegisters(combiner, tuples, depositBits(index, ~done),
                                done & layout.span(Level::Register));
            return reduceLanes(combiner, tuple, layout,
                               done & layout.span(Level::Lane));
          }};
}

static Values reduce(tt::ReduceOp op, tt::ReduceOp::Adaptor in,
                     ThreadBuilder &b) {
  Combiner combiner(op.getCombiner(), b);
  Tuples tuples(op.getSrcs(), in.getSrcs(), b);
  ArrayRef<int64_t> shape = tt::getShape(op.getSrcs().front().getType());
  IndexBits axis = axisBits(shape, op.getAxis());
  Layout layout = tuples.getLayout(), reduced = removeBits(layout, axis);

  if (combiner.kind && axis == allBits(shape) && !layout.hasCopies() &&
      b.partition.subgroups > 1 &&
      !tile::getPlan(b.distribution.kernel).producerWarps) {
    Value own =
        reduceRegisters(combiner, tuples, 0, layout.span(Level::Register))
            .front();
    Value all = gpu::AllReduceOp::create(
        b, own,
        b.getAttr<gpu::AllReduceOperationAttr>(getOperation(*combiner.kind)),
        /*uniform=*/true);
    return {b.pack(op.getResult().front(), {reduced, {all}})};
  }

  tuples = reduceWithinSubgroup(combiner, tuples, axis);
  if (axis) {
    tuples.convertTo(insertBitsWithinSubgroup(reduced, axis), b);
    tuples = reduceWithinSubgroup(combiner, tuples, axis);
  }
  return tuples.packAs(op.getResults(), b);
}

//===----------------------------------------------------------------------===//
// Scans
//===----------------------------------------------------------------------===//

namespace {

/// Scans in blocks that double. A thread first scans its runs of consecutive
/// elements. Then, for each further bit of the axis, neighbouring blocks learn
/// each other's totals, and the runs of the later one take the earlier one's in
/// front of their carry. At the end each run applies its carry.
class Scanner {
public:
  Scanner(Combiner &combiner, const Tuples &elements, IndexBits axis,
          bool reverse);

  Tuples finish();

private:
  /// What precedes a run in its block, if `exists`.
  struct Carry {
    Values value;
    Value exists;
  };
  /// What precedes a block within the larger one, and the larger one's total.
  struct Merged {
    Carry before;
    Values total;
  };

  /// Joins the blocks that differ in `bits`, numbered as in `totals`.
  void merge(IndexBits bits);
  Merged mergeAcrossLanes(IndexBits block, IndexBits bit);
  Merged mergeInRegisters(const Tuples &gathered, IndexBits block,
                          IndexBits bits);
  Values prepend(const Carry &carry, const Values &later) {
    return combiner.select(carry.exists, combiner.combine(carry.value, later),
                           later);
  }

  Combiner &combiner;
  ThreadBuilder &b;
  IndexBits axis;
  /// Turns a place in the scan's order into an index.
  IndexBits mirror;
  Layout layout;
  IndexBits runBits = 0, doneBits = 0;
  DenseMap<IndexBits, Values> scanned;
  DenseMap<IndexBits, Carry> carries;
  /// Of the current blocks; its index leaves out `doneBits`.
  Tuples totals;
};

} // namespace

Scanner::Scanner(Combiner &combiner, const Tuples &elements, IndexBits axis,
                 bool reverse)
    : combiner(combiner), b(combiner.b), axis(axis), mirror(reverse ? ~0U : 0),
      layout(elements.getLayout()), totals(elements) {
  for (IndexBits bit : eachBit(axis)) {
    if (!(bit & layout.span(Level::Register)))
      break;
    runBits |= bit;
  }
  doneBits = runBits;
  totals = Tuples(removeBits(layout, runBits), [&](IndexBits run) {
    Values running;
    for (IndexBits place : eachIndex(runBits)) {
      IndexBits index =
          depositBits(run, ~runBits) | ((place ^ mirror) & runBits);
      running = running.empty() ? elements[index]
                                : combiner.combine(running, elements[index]);
      scanned[index] = running;
    }
    return running;
  });
}

Scanner::Merged Scanner::mergeAcrossLanes(IndexBits block, IndexBits bit) {
  Values own = totals[block];
  Values partner = combiner.fetch(own, totals.getLayout(), bit);
  Value isLater = b.hasIndex(totals.getLayout(), bit, ~mirror);
  return {{partner, isLater},
          combiner.combineWithPartner(own, partner, isLater)};
}

Scanner::Merged Scanner::mergeInRegisters(const Tuples &gathered,
                                          IndexBits block, IndexBits bits) {
  auto isOwn = [&](IndexBits index) {
    if (bits & totals.getLayout().threadSpan())
      return b.hasIndex(totals.getLayout(), bits, index);
    return b.boolean(index == (block & bits));
  };
  IndexBits first = mirror & bits;
  Values running = gathered[(block & ~bits) | first];
  Carry before{running,
               b.select(isOwn(first), b.boolean(false), b.boolean(true))};
  SmallVector<IndexBits> places = eachIndex(bits);
  for (IndexBits place : llvm::drop_begin(places)) {
    before.value = combiner.select(isOwn(place ^ first), running, before.value);
    running =
        combiner.combine(running, gathered[(block & ~bits) | (place ^ first)]);
  }
  return {before, running};
}

void Scanner::merge(IndexBits bits) {
  Layout current = totals.getLayout(), next = removeBits(current, bits);
  Tuples gathered = totals;
  if (bits & current.span(Level::Subgroup))
    gathered.convertTo(insertRegisterBits(next, bits), b);

  DenseMap<IndexBits, Merged> merged;
  for (IndexBits block : eachIndex(current.span(Level::Register)))
    merged[block] = bits & current.span(Level::Lane)
                        ? mergeAcrossLanes(block, bits)
                        : mergeInRegisters(gathered, block, bits);

  for (IndexBits run : eachIndex(layout.span(Level::Register) & ~runBits)) {
    const Carry &before = merged.at(extractBits(run, ~doneBits)).before;
    auto [entry, isFirst] = carries.try_emplace(run, before);
    if (Carry &carry = entry->second; !isFirst)
      carry = {combiner.select(carry.exists, prepend(before, carry.value),
                               before.value),
               b.select(carry.exists, carry.exists, before.exists)};
  }
  totals = Tuples(next, [&](IndexBits block) {
    return merged.at(depositBits(block, ~bits)).total;
  });
  doneBits |= depositBits(bits, ~doneBits);
}

Tuples Scanner::finish() {
  while (IndexBits left = axis & ~doneBits) {
    // Neighbouring subgroup bits share one trip through shared memory.
    IndexBits bits = left & -left;
    if (IndexBits subgroups = layout.span(Level::Subgroup) & left;
        bits & subgroups)
      bits = subgroups & ~(subgroups + bits);
    merge(extractBits(bits, ~doneBits));
  }
  return {layout, [&](IndexBits index) {
            auto carry = carries.find(index & ~runBits);
            return carry == carries.end()
                       ? scanned.at(index)
                       : prepend(carry->second, scanned.at(index));
          }};
}

static Values scan(tt::ScanOp op, tt::ScanOp::Adaptor in, ThreadBuilder &b) {
  Combiner combiner(op.getCombiner(), b);
  IndexBits axis =
      axisBits(tt::getShape(op.getSrcs().front().getType()), op.getAxis());
  return Scanner(combiner, Tuples(op.getSrcs(), in.getSrcs(), b), axis,
                 op.getReverse())
      .finish()
      .packAs(op.getResults(), b);
}

void kiln::populateCombiningPatterns(const Distribution &distribution,
                                     RewritePatternSet &patterns) {
  addDistributors(distribution, patterns, reduce, scan);
}
