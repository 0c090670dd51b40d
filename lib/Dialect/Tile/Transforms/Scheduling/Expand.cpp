//===- Expand.cpp - A loop, rewritten by its schedule ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Overlap.h"
#include "Schedule.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

using Values = SmallVector<Value>;

static bool dividesTile(Operation *op) {
  return isa<arith::DivSIOp, arith::RemSIOp>(op) && isTile(op->getResult(0));
}

static bool divides(const Prefetch &prefetch) {
  return llvm::any_of(prefetch.addresses.ops, dividesTile);
}

/// The bits that the counter of `loop` may have, if a division needs to know.
/// A copy that runs ahead has no known sign unless they mask it.
static std::optional<int64_t> findCounterMask(scf::ForOp loop) {
  if (llvm::none_of(llvm::make_pointer_range(loop.getOps()), dividesTile))
    return std::nullopt;
  AddressAnalysis analysis(loop->getParentOfType<tt::FuncOp>());
  const llvm::ConstantRange &range =
      analysis.getForm(loop.getInductionVar()).range;
  if (!range.isAllNonNegative())
    return std::nullopt;
  return llvm::maskTrailingOnes<uint64_t>(range.getActiveBits());
}

namespace {

/// Each prefetch runs its own copy of the address slice. The state of that copy
/// is a counter and the carried values that it needs, followed by the state of
/// its index loads and the indices that they have loaded.
class Expander {
public:
  explicit Expander(scf::ForOp loop)
      : loop(loop), counterMask(findCounterMask(loop)) {}

  void multiBuffer(const Prefetch &prefetch);
  void loadEarly(const Prefetch &prefetch);

private:
  using Emitter = function_ref<Values(OpBuilder &, IRMapping &)>;

  /// The state before the first iteration, for `b` before the loop.
  Values start(TileBuilder &b, const Prefetch &prefetch);
  /// Unless `state` is past the last iteration, runs that one. `emit` then
  /// makes the loads, and gives values in place of `otherwise`. Returns the
  /// next state, followed by those values.
  Values advance(TileBuilder &b, const Prefetch &prefetch, ValueRange state,
                 ValueRange otherwise, Emitter emit);
  /// The same for loads into registers.
  Values loadNext(TileBuilder &b, const Prefetch &prefetch, ValueRange state);
  /// Makes the loop carry further values. `getNext` builds, wherever it likes
  /// in the body, what they are in the next iteration.
  void carry(ValueRange initial, function_ref<Values(ValueRange)> getNext);

  scf::ForOp loop;
  std::optional<int64_t> counterMask;
};

} // namespace

void Expander::carry(ValueRange initial,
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
}

Values Expander::start(TileBuilder &b, const Prefetch &prefetch) {
  if (prefetch.addresses.followsStore)
    gpu::BarrierOp::create(b);
  Values state{loop.getLowerBound()};
  for (unsigned position : prefetch.addresses.carried)
    state.push_back(loop.getInitArgs()[position]);
  if (const Prefetch *indices = prefetch.indices.get())
    state.append(loadNext(b, *indices, start(b, *indices)));
  return state;
}

Values Expander::advance(TileBuilder &b, const Prefetch &prefetch,
                         ValueRange state, ValueRange otherwise, Emitter emit) {
  ArrayRef<unsigned> carried = prefetch.addresses.carried;
  ArrayRef<Operation *> indices;
  if (prefetch.indices)
    indices = prefetch.indices->loads;
  auto run = [&](OpBuilder &builder, Location loc) {
    TileBuilder nested(builder, loc);
    IRMapping mapping;
    mapping.map(loop.getInductionVar(),
                counterMask && divides(prefetch)
                    ? nested.binary<arith::AndIOp>(state.front(), *counterMask)
                    : state.front());
    for (auto [position, value] : llvm::zip_first(carried, state.drop_front()))
      mapping.map(loop.getRegionIterArg(position), value);
    for (auto [load, value] :
         llvm::zip_equal(indices, state.take_back(indices.size())))
      mapping.map(load->getResult(0), value);
    for (Operation *op : prefetch.addresses.ops)
      setOpPlan(nested.clone(*op, mapping), {});

    Values next{arith::AddIOp::create(nested, state.front(), loop.getStep())};
    for (unsigned position : carried)
      next.push_back(
          mapping.lookupOrDefault(loop.getYieldedValues()[position]));
    Values loaded = emit(nested, mapping);
    if (prefetch.indices)
      next.append(
          loadNext(nested, *prefetch.indices,
                   state.drop_front(next.size()).drop_back(indices.size())));
    next.append(loaded);
    scf::YieldOp::create(nested, next);
  };
  auto stay = [&](OpBuilder &nested, Location loc) {
    scf::YieldOp::create(
        nested, loc, llvm::to_vector(llvm::concat<Value>(state, otherwise)));
  };
  Value hasMore = isInRange(b, loop, state.front());
  return scf::IfOp::create(b, loop.getLoc(), hasMore, run, stay).getResults();
}

Values Expander::loadNext(TileBuilder &b, const Prefetch &prefetch,
                          ValueRange state) {
  Values zeros = llvm::map_to_vector<6>(prefetch.loads, [&](Operation *load) {
    return b.constant(load->getResult(0).getType(), 0);
  });
  return advance(b, prefetch, state, zeros,
                 [&](OpBuilder &nested, IRMapping &mapping) {
                   return llvm::map_to_vector<6>(
                       prefetch.loads, [&](Operation *load) -> Value {
                         return nested.clone(*load, mapping)->getResult(0);
                       });
                 });
}

/// for i {               load 0 .. S-2
///   load i        ->    for i {
///   use i                 wait for i;  load i+S-1;  use i
/// }                     }
void Expander::multiBuffer(const Prefetch &prefetch) {
  unsigned stages = prefetch.distance + 1;
  Values tiles =
      llvm::map_to_vector<6>(prefetch.loads, [](Operation *op) -> Value {
        return cast<AsyncLoadOp>(op).getDestination();
      });
  TileBuilder b(loop);
  auto number = [&](int64_t value) {
    return b.constant(b.getI32Type(), value);
  };
  Values buffers;
  for (Value tile : tiles)
    buffers.push_back(AllocOp::create(b, tile.getType(), stages));
  auto copyNext = [&](ValueRange state, Value stage) {
    Values next = advance(
        b, prefetch, state, {}, [&](OpBuilder &nested, IRMapping &mapping) {
          for (auto [load, tile, buffer] :
               llvm::zip_equal(prefetch.loads, tiles, buffers)) {
            mapping.map(tile, ViewOp::create(nested, load->getLoc(),
                                             tile.getType(), buffer, stage));
            nested.clone(*load, mapping);
          }
          return Values();
        });
    CommitLoadsOp::create(b);
    return next;
  };

  Values state = start(b, prefetch);
  for (unsigned stage = 0; stage + 1 < stages; ++stage)
    state = copyNext(state, number(stage));
  state.append({number(stages - 1), number(0)});

  carry(state, [&](ValueRange carried) {
    Value current = carried.back(), previous = carried.drop_back().back();
    auto waits = keepMmasInFlight(loop, tiles);
    b.setInsertionPointToStart(loop.getBody());
    WaitTilesOp::create(b, b.getI32IntegerAttr(stages - 2));
    if (waits) {
      b.setInsertionPointAfter(waits->second);
      gpu::BarrierOp::create(b);
      b.setInsertionPointAfter(waits->first);
      gpu::BarrierOp::create(b);
    }
    Values next = copyNext(carried.drop_back(2), previous);
    Value following = b.binary<arith::AddIOp>(current, 1);
    Value wraps = b.compare(arith::CmpIPredicate::eq, following, stages);
    next.append(
        {current, arith::SelectOp::create(b, wraps, number(0), following)});

    for (auto [load, tile, buffer] :
         llvm::zip_equal(prefetch.loads, tiles, buffers)) {
      b.setInsertionPoint(load);
      tile.replaceAllUsesWith(
          ViewOp::create(b, tile.getType(), buffer, current));
      load->erase();
    }
    return next;
  });
}

/// Whether threads may exchange values in shared memory as they run ahead.
static bool mayTakeScratch(const Prefetch &prefetch) {
  auto findExchange = [](Operation *op) -> WalkResult {
    return success(!isa<ConvertLayoutOp, tt::ReduceOp, tt::ScanOp>(op));
  };
  return (prefetch.indices && mayTakeScratch(*prefetch.indices)) ||
         llvm::any_of(prefetch.addresses.ops, [&](Operation *op) {
           return op->walk(findExchange).wasInterrupted();
         });
}

/// Whether the MMAs of `loop` will overlap each other, and no wait for its own
/// tiles would also wait for a load.
static bool isDetachedLater(scf::ForOp loop) {
  return llvm::hasNItemsOrMore(loop.getOps<MmaOp>(), 2) &&
         !loop.getOps<ConsumerWaitOp>().empty();
}

/// for i {               x = load 0
///   x = load i    ->    for i {
///   use x                 next = load i+1;  use x;  x = next
/// }                     }
void Expander::loadEarly(const Prefetch &prefetch) {
  TileBuilder b(loop);
  size_t count = prefetch.loads.size();
  carry(loadNext(b, prefetch, start(b, prefetch)), [&](ValueRange carried) {
    b.setInsertionPointToStart(loop.getBody());
    // A warpgroup must not meet the others during its ping-pong turn.
    if (auto turns = loop.getOps<PingPongWaitOp>(); !turns.empty()) {
      b.setInsertionPoint(*turns.begin());
    } else if (MmaOp mma = prefetch.beside; mma && !isDetachedLater(loop)) {
      // Scratch could not share the bytes of a running MMA's operands.
      const MatrixInstruction &instruction = mma.getInstruction();
      bool canDetach = instruction.isAsync && !instruction.usesTensorMemory &&
                       !mma.getInFlight() && !mayTakeScratch(prefetch);
      b.setInsertionPoint(canDetach ? detach(mma).getOperation() : mma);
    }
    Values next = loadNext(b, prefetch, carried.drop_back(count));
    for (auto [load, tile] :
         llvm::zip_equal(prefetch.loads, carried.take_back(count)))
      load->getResult(0).replaceAllUsesWith(tile);
    return next;
  });
}

void tile::expand(scf::ForOp loop, const Schedule &schedule) {
  Expander expander(loop);
  if (schedule.toShared)
    expander.multiBuffer(*schedule.toShared);
  for (const Prefetch &prefetch : schedule.toRegisters)
    expander.loadEarly(prefetch);
}
