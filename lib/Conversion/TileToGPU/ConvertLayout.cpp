//===- ConvertLayout.cpp - Moves elements between threads -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "SharedTile.h"
#include "kiln/Analysis/Resources/SharedMemory.h"
#include "kiln/Layout/Conversion.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace kiln;
using namespace mlir;

/// Converts by selects and, if `needsShuffles`, shuffles.
static Fragment convertWithinSubgroup(ThreadBuilder &b, const Fragment &source,
                                      const Layout &layout,
                                      IndexBits selectorBits,
                                      bool needsShuffles) {
  auto getLane = [&](IndexBits index) {
    return source.layout.locate(index).value_or(Place())[Level::Lane];
  };
  Value threadLane = needsShuffles ? b.mapThread(layout, getLane) : Value();
  SmallVector<Value> selectors;
  for (IndexBits bit : eachBit(selectorBits))
    selectors.push_back(b.hasIndex(layout, bit, bit));

  return Fragment::build(layout, [&](IndexBits index) {
    Value lane;
    if (needsShuffles)
      lane = arith::XOrIOp::create(b, threadLane, b.i32(getLane(index)));
    SmallVector<Value> candidates;
    for (IndexBits selected : eachIndex(selectorBits)) {
      Value held = source[index | selected];
      candidates.push_back(lane ? b.shuffleFrom(held, lane) : held);
    }
    for (Value selector : selectors) {
      for (size_t i = 0; i < candidates.size() / 2; ++i)
        candidates[i] =
            b.select(selector, candidates[2 * i + 1], candidates[2 * i]);
      candidates.truncate(candidates.size() / 2);
    }
    return candidates.front();
  });
}

namespace {

/// One tile's way through shared memory.
class SharedBuffer {
public:
  SharedBuffer(ThreadBuilder &b, Type element, const Exchange &exchange)
      : b(b), element(element), exchange(exchange),
        base(simt::SharedAllocOp::create(
            b, uint64_t{simt::getBitWidth(b.getStorageType(element))} / 8 *
                   exchange.buffer.size(Level::Offset))) {}

  void store(const Fragment &source, IndexBits round) {
    OpBuilder::InsertionGuard guard(b);
    if (Value condition = takesPart(source.layout, round))
      b.setInsertionPointToStart(scf::IfOp::create(b, condition).thenBlock());
    open(source.layout)
        .write(Fragment::build(getPart(source.layout), [&](IndexBits index) {
          return b.toStorage(source[index | round]);
        }));
  }

  /// Fills those registers of `stored` that the thread gets in `round`.
  void load(Fragment &stored, IndexBits round) {
    SmallVector<IndexBits> indices =
        eachIndex(getPart(stored.layout).span(Level::Register));
    auto read = [&] {
      SharedTile tile = open(stored.layout);
      return llvm::map_to_vector(
          indices, [&](IndexBits index) { return tile.read(index); });
    };
    auto keep = [&] {
      Value unset = ub::PoisonOp::create(b, b.getStorageType(element));
      return llvm::map_to_vector(indices, [&](IndexBits index) {
        return stored[index | round] ? stored[index | round] : unset;
      });
    };
    Value condition = takesPart(stored.layout, round);
    SmallVector<Value> elements =
        condition ? b.choose(condition, read, keep) : read();
    for (auto [index, value] : llvm::zip_equal(indices, elements))
      stored[index | round] = value;
  }

  Fragment fromStorage(const Fragment &stored) {
    return Fragment::build(stored.layout, [&](IndexBits index) {
      return b.fromStorage(stored[index], element);
    });
  }

private:
  /// Whether this thread has elements in `round`; null if all threads have.
  Value takesPart(const Layout &layout, IndexBits round) {
    IndexBits bits = exchange.roundBits & layout.threadSpan();
    return bits ? b.hasIndex(layout, bits, round) : Value();
  }

  /// `layout` with the registers of one round.
  Layout getPart(const Layout &layout) const {
    return Layout::distributed(
        eachBit(layout.span(Level::Register) & ~exchange.roundBits),
        layout[Level::Lane], layout[Level::Subgroup]);
  }

  SharedTile open(const Layout &layout) {
    SharedTile tile(b, base, exchange.buffer, b.getStorageType(element),
                    getPart(layout));
    if (exchange.roundBits & layout.span(Level::Lane))
      tile.expectDivergence();
    return tile;
  }

  ThreadBuilder &b;
  Type element;
  const Exchange &exchange;
  Value base;
};

} // namespace

static SmallVector<Fragment, 1> convertThroughShared(ThreadBuilder &b,
                                                     ArrayRef<Fragment> sources,
                                                     const Layout &layout) {
  unsigned widest = 1;
  SmallVector<Fragment, 1> results;
  for (const Fragment &source : sources) {
    Type stored = b.getStorageType(source.registers.front().getType());
    widest = std::max(widest, simt::getBitWidth(stored) / 8);
    results.push_back(
        Fragment::build(layout, [](IndexBits) { return Value(); }));
  }
  const Layout &given = sources.front().layout;
  unsigned share = llvm::bit_floor<unsigned>(
      getExchangeBytes(b.distribution.kernel, given, layout, widest) /
      sources.size());
  Exchange exchange = planExchange(
      given, layout, widest,
      {b.chip.sharedBanks, b.chip.maxAccessBytes, std::max(share, 1024U),
       b.chip.hasMatrixLoad && sources.size() == 1, b.chip.hasMatrixStore});

  SmallVector<SharedBuffer, 1> buffers;
  for (const Fragment &source : sources)
    buffers.emplace_back(b, source.registers.front().getType(), exchange);
  auto synchronize = [&] {
    if (isPrivateExchange(b.chip, given, layout))
      simt::SubgroupBarrierOp::create(b);
    else
      gpu::BarrierOp::create(b);
  };
  for (IndexBits round : eachIndex(exchange.roundBits)) {
    if (round != 0)
      synchronize();
    for (auto [buffer, source] : llvm::zip_equal(buffers, sources))
      buffer.store(source, round);
    synchronize();
    for (auto [buffer, result] : llvm::zip_equal(buffers, results))
      buffer.load(result, round);
  }
  for (auto [buffer, result] : llvm::zip_equal(buffers, results))
    result = buffer.fromStorage(result);
  return results;
}

SmallVector<Fragment, 1> kiln::convertLayout(ThreadBuilder &builder,
                                             ArrayRef<Fragment> sources,
                                             const Layout &layout) {
  Conversion conversion = planConversion(sources.front().layout, layout);
  if (conversion.route == Route::SharedMemory)
    return convertThroughShared(builder, sources, layout);
  return llvm::map_to_vector<1>(sources, [&](const Fragment &source) {
    return convertWithinSubgroup(builder, source, layout,
                                 conversion.selectorBits,
                                 conversion.route == Route::Shuffles);
  });
}

Fragment kiln::shareFirstCopy(ThreadBuilder &builder,
                              const Fragment &fragment) {
  const Layout &layout = fragment.layout;
  // Only first copies store to shared memory.
  if (layout.copyBits(Level::Subgroup))
    return convertThroughShared(builder, fragment, layout).front();
  if (layout.copyBits(Level::Lane))
    return convertWithinSubgroup(builder, fragment, layout, /*selectorBits=*/0,
                                 /*needsShuffles=*/true);
  return fragment;
}
