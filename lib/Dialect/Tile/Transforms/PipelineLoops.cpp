//===- PipelineLoops.cpp - Fetching ahead of the matrix units -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lookahead.h"
#include "OverlapProducts.h"
#include "Residency.h"
#include "SharedTiles.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace kiln::tile {
#define GEN_PASS_DEF_PIPELINELOOPSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

using Values = Lookahead::Values;

/// Makes `loop` carry further values. `getNext` builds, wherever it likes in
/// the body, what they are in the next iteration.
static scf::ForOp carry(scf::ForOp loop, ValueRange initial,
                        function_ref<Values(ValueRange)> getNext) {
  IRRewriter rewriter(loop.getContext());
  auto yield = [&](OpBuilder &, Location, ArrayRef<BlockArgument> added) {
    return Values(added.begin(), added.end());
  };
  loop = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
      rewriter, initial, /*replaceInitOperandUsesInLoop=*/false, yield));
  Values next = getNext(loop.getRegionIterArgs().take_back(initial.size()));
  Operation *terminator = loop.getBody()->getTerminator();
  terminator->setOperands(terminator->getNumOperands() - next.size(),
                          next.size(), next);
  return loop;
}

//===----------------------------------------------------------------------===//
// Through rings in shared memory
//===----------------------------------------------------------------------===//

static unsigned chooseStages(scf::ForOp loop, ArrayRef<Value> tiles,
                             unsigned option) {
  constexpr int64_t enough = 3, usual = 4, most = 8, bytesInFlight = 48 * 1024;
  const Chip &chip = *simt::getChip(loop);
  int64_t stageBytes = 0, otherBytes = estimateSharedBytes(loop, tiles);
  for (Value tile : tiles)
    stageBytes += cast<SharedType>(tile.getType()).getBytes();
  auto fit = [&](int64_t bytes) {
    return std::max<int64_t>((bytes - otherBytes) / stageBytes, 1);
  };

  std::optional<unsigned> wished = getWishedStages(loop, option);
  if (unsigned blocks = getRequiredBlocks(loop->getParentOfType<tt::FuncOp>());
      blocks > 1)
    return std::min<int64_t>(wished.value_or(enough),
                             fit(getSharedAllowance(chip, blocks)));
  int64_t alone = fit(chip.maxSharedBytesPerBlock);
  if (wished)
    return std::min<int64_t>(*wished, alone);
  // Only a product that stays in flight holds on to a stage.
  bool holdsStage = llvm::any_of(loop.getOps<MmaOp>(), [](MmaOp product) {
    return product.getInstruction().isAsync;
  });
  if (!holdsStage)
    return std::min(alone, enough);
  // A second block hides more than another stage does.
  int64_t paired = fit(getSharedAllowance(chip, /*blocks=*/2));
  return std::min(paired >= enough ? paired : alone,
                  std::clamp(bytesInFlight / stageBytes, usual, most));
}

/// for i {               fetch 0 .. S-2
///   fetch i       ->    for i {
///   use i                 wait for i;  fetch i+S-1;  use i
/// }                     }
static scf::ForOp addRings(scf::ForOp loop, ArrayRef<Operation *> fetches,
                           const Lookahead &lookahead, unsigned option) {
  Values tiles = llvm::map_to_vector<6>(fetches, [](Operation *op) -> Value {
    return cast<AsyncLoadOp>(op).getDestination();
  });
  unsigned stages = chooseStages(loop, tiles, option);
  stages = std::min<uint64_t>(stages - 1, lookahead.getReach()) + 1;
  if (stages < 2)
    return loop;

  TileBuilder b(loop);
  auto number = [&](int64_t value) {
    return b.constant(b.getI32Type(), value);
  };
  Values rings;
  for (Value tile : tiles)
    rings.push_back(AllocOp::create(b, tile.getType(), stages));
  auto fetchNext = [&](ValueRange state, Value stage) {
    Values next = lookahead.advance(
        b, state, {}, [&](OpBuilder &nested, IRMapping &mapping) {
          for (auto [fetch, tile, ring] :
               llvm::zip_equal(fetches, tiles, rings)) {
            mapping.map(tile, ViewOp::create(nested, fetch->getLoc(),
                                             tile.getType(), ring, stage));
            nested.clone(*fetch, mapping);
          }
          return Values();
        });
    CommitLoadsOp::create(b);
    return next;
  };

  Values state = lookahead.start(b);
  for (unsigned stage = 0; stage + 1 < stages; ++stage)
    state = fetchNext(state, number(stage));
  state.append({number(stages - 1), number(0)});

  return carry(loop, state, [&](ValueRange carried) {
    Value current = carried.back(), previous = carried.drop_back().back();
    Block *body = current.getParentBlock();
    auto waits =
        detachProducts(cast<scf::ForOp>(body->getParentOp()), [&](Value tile) {
          return llvm::is_contained(tiles, tile);
        });
    b.setInsertionPointToStart(body);
    WaitTilesOp::create(b, b.getI32IntegerAttr(stages - 2));
    if (waits) {
      b.setInsertionPointAfter(waits->second);
      gpu::BarrierOp::create(b);
      b.setInsertionPointAfter(waits->first);
      gpu::BarrierOp::create(b);
    }
    Values next = fetchNext(carried.drop_back(2), previous);
    Value following = b.binary<arith::AddIOp>(current, 1);
    Value wraps = b.compare(arith::CmpIPredicate::eq, following, stages);
    next.append(
        {current, arith::SelectOp::create(b, wraps, number(0), following)});

    for (auto [fetch, tile, ring] : llvm::zip_equal(fetches, tiles, rings)) {
      b.setInsertionPoint(fetch);
      tile.replaceAllUsesWith(ViewOp::create(b, tile.getType(), ring, current));
      fetch->erase();
    }
    return next;
  });
}

//===----------------------------------------------------------------------===//
// Through registers
//===----------------------------------------------------------------------===//

static void passThroughRegisters(AsyncLoadOp fetch) {
  TileBuilder b(fetch);
  Value tile = tt::LoadOp::create(b, fetch.getSource(), fetch.getMask(),
                                  /*other=*/Value());
  // All loads are under way before the first one is waited for.
  if (Operation *reader =
          getReaders(fetch.getDestination(), *fetch->getBlock()).first)
    b.setInsertionPoint(reader);
  WriteOp::create(b, tile, fetch.getDestination());
  fetch.erase();
}

/// The loads in `body` that the factors of `product` are computed from.
static SmallVector<Operation *> findFeedingLoads(MmaOp product, Block &body) {
  llvm::SetVector<Value> sources;
  Values factors = {product.getA(), product.getB()};
  llvm::append_range(factors, product.getScales());
  for (Value factor : factors)
    for (Operation *user : getViewed(factor).getUsers())
      if (auto write = dyn_cast<WriteOp>(user))
        sources.insert(write.getSource());
  SmallVector<Operation *> loads;
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *op = sources[next].getDefiningOp();
    if (!op || op->getBlock() != &body || !isTile(sources[next]))
      continue;
    if (isa<tt::LoadOp>(op))
      loads.push_back(op);
    else if (isMemoryEffectFree(op))
      sources.insert_range(op->getOperands());
  }
  return loads;
}

/// Whether threads may exchange values in shared memory as they run ahead.
static bool mayTakeScratch(const Lookahead &lookahead, Block &body) {
  auto findExchange = [](Operation *op) {
    return isa<ConvertLayoutOp, tt::ReduceOp, tt::ScanOp>(op)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return llvm::any_of(body, [&](Operation &op) {
    return lookahead.runs(&op) && op.walk(findExchange).wasInterrupted();
  });
}

/// Starts the next iteration's `loads` beside `product`, whose time hides
/// theirs.
static scf::ForOp loadEarly(scf::ForOp loop, ArrayRef<Operation *> loads,
                            const Lookahead &lookahead, MmaOp product) {
  TileBuilder b(loop);
  auto loadNext = [&](ValueRange state) {
    Values zeros = llvm::map_to_vector<6>(loads, [&](Operation *load) {
      return b.constant(load->getResult(0).getType(), 0);
    });
    return lookahead.advance(
        b, state, zeros, [&](OpBuilder &nested, IRMapping &mapping) {
          return llvm::map_to_vector<6>(loads, [&](Operation *load) -> Value {
            return nested.clone(*load, mapping)->getResult(0);
          });
        });
  };
  return carry(loop, loadNext(lookahead.start(b)), [&](ValueRange carried) {
    b.setInsertionPoint(product);
    // Scratch could not share the bytes of a running product's factors.
    if (product.getInstruction().isAsync && !product.getInFlight() &&
        !mayTakeScratch(lookahead, *product->getBlock())) {
      product.setInFlight(true);
      b.setInsertionPointAfter(product);
      auto wait =
          WaitMmaOp::create(b, product.getType(), /*pending=*/0, product);
      product.getResult().replaceAllUsesExcept(wait, wait);
      b.setInsertionPoint(wait);
    }
    Values next = loadNext(carried.drop_back(loads.size()));
    for (auto [load, tile] :
         llvm::zip_equal(loads, carried.take_back(loads.size())))
      load->getResult(0).replaceAllUsesWith(tile);
    return next;
  });
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

/// Waits for each tile that is filled in place before it is read, and before
/// anything can overwrite its source.
static void addWaits(tt::FuncOp kernel) {
  AddressAnalysis addresses(kernel);
  DependenceAnalysis dependences(kernel, addresses);
  SmallVector<Operation *> fills;
  kernel.walk([&](Operation *op) {
    if (isa<AsyncLoadOp, WriteOp>(op) &&
        op->getOperand(1).getDefiningOp<AllocOp>())
      fills.push_back(op);
  });
  // A later tile's wait may serve the earlier ones.
  for (Operation *fill : llvm::reverse(fills)) {
    auto fetch = dyn_cast<AsyncLoadOp>(fill);
    Operation *deadline =
        fetch ? findDeadline(fetch, dependences)
              : getReaders(fill->getOperand(1), *fill->getBlock()).first;
    Operation *place = fill->getNextNode();
    // A team that waited in its turn would keep the others from the wait. What
    // a store of boxes overwrites is no longer known.
    while (place != deadline && !isa<WaitTilesOp, PingPongWaitOp>(place) &&
           !place->hasTrait<OpTrait::IsTerminator>() &&
           !(fetch &&
             place->walk([](TMAStoreOp) { return WalkResult::interrupt(); })
                 .wasInterrupted()))
      place = place->getNextNode();
    auto wait = dyn_cast<WaitTilesOp>(place);
    // The wait's fence would also wait for the loads of the next iteration.
    TileBuilder b(wait || fetch ? place : fill->getNextNode());
    if (!wait)
      b.setInsertionPoint(wait = WaitTilesOp::create(b, IntegerAttr()));
    if (fetch && wait.getPending() != 0U) {
      CommitLoadsOp::create(b);
      wait.setPending(0);
    }
  }
}

namespace {

struct PipelineLoops : tile::impl::PipelineLoopsPassBase<PipelineLoops> {
  using Base::Base;

  void runOnOperation() override;
  void pipeline(scf::ForOp loop, Partition partition);
};

} // namespace

void PipelineLoops::pipeline(scf::ForOp loop, Partition partition) {
  auto products = llvm::to_vector(loop.getOps<MmaOp>());
  if (products.empty() || getWishedStages(loop, stages) == 1U)
    return;

  // All is planned first, while the analysis knows every value.
  AddressAnalysis addresses(getOperation());
  DependenceAnalysis analysis(getOperation(), addresses);
  SmallVector<Operation *> fetches;
  for (AsyncLoadOp fetch : loop.getOps<AsyncLoadOp>())
    if (Lookahead::find(loop, {fetch}, analysis))
      fetches.push_back(fetch);
  std::optional<Lookahead> forFetches =
      Lookahead::find(loop, fetches, analysis);

  int64_t spareBytes = simt::getChip(loop)->maxRegistersPerThread;
  DenseSet<Operation *> seen;
  SmallVector<std::tuple<SmallVector<Operation *>, Lookahead, MmaOp>, 0> groups;
  for (MmaOp product : products) {
    SmallVector<Operation *> loads;
    for (Operation *load : findFeedingLoads(product, *loop.getBody())) {
      Type type = load->getResult(0).getType();
      int64_t bytes = getLayout(type, partition).size(Level::Register) *
                      getStorageBytes(getElementTypeOrSelf(type));
      if (bytes > spareBytes || !getElementTypeOrSelf(type).isIntOrFloat() ||
          !seen.insert(load).second || !Lookahead::find(loop, load, analysis))
        continue;
      spareBytes -= bytes;
      loads.push_back(load);
    }
    if (!loads.empty())
      groups.emplace_back(loads, *Lookahead::find(loop, loads, analysis),
                          product);
  }

  // An address that one of these loads gives is not known further ahead.
  auto isNeededAhead = [&](Operation *load) {
    return forFetches->runs(load) ||
           llvm::any_of(groups, [&](const auto &group) {
             return std::get<Lookahead>(group).runs(load);
           });
  };
  if (!fetches.empty())
    loop = addRings(loop, fetches, *forFetches, stages);
  for (auto &[loads, lookahead, product] : groups)
    if (llvm::none_of(loads, isNeededAhead))
      loop = loadEarly(loop, loads, lookahead, product);
}

void PipelineLoops::runOnOperation() {
  tt::FuncOp kernel = getOperation();
  if (!kernel.walk([](MmaOp) { return WalkResult::interrupt(); })
           .wasInterrupted())
    return markAllAnalysesPreserved();
  FailureOr<Partition> partition = getPartition(kernel);
  if (failed(partition) || failed(verifyLayouts(kernel, *partition)))
    return signalPassFailure();

  AddressAnalysis analysis(kernel);
  kernel.walk([&](AsyncLoadOp fetch) {
    if (!canCopyAsync(fetch, analysis))
      passThroughRegisters(fetch);
  });
  kernel.walk([&](scf::ForOp loop) { pipeline(loop, *partition); });
  eraseDeadOps(kernel);
  addWaits(kernel);
}
