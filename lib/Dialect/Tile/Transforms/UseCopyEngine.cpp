//===- UseCopyEngine.cpp - Variants that a copy engine feeds --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lookahead.h"
#include "Occupancy.h"
#include "OverlapProducts.h"
#include "Rereads.h"
#include "Roles.h"
#include "SharedTiles.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Address/Box.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Layout/Swizzle.h"

namespace kiln::tile {
#define GEN_PASS_DEF_USECOPYENGINEPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// The loop that has `op` in its body, if it holds no other.
static scf::ForOp getInnermostLoop(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
  return loop && loop.getOps<scf::ForOp>().empty() ? loop : nullptr;
}

/// How many subgroups issue a product together, if `kernel` suits a variant.
static std::optional<unsigned> findTeamSize(tt::FuncOp kernel) {
  std::optional<unsigned> size;
  WalkResult search = kernel.walk([&](Operation *op) {
    auto product = dyn_cast<MmaOp>(op);
    if (product)
      size = product.getInstruction().subgroups;
    // Prints and assembly may ask which block they are in.
    auto assembly = dyn_cast<tt::ElementwiseInlineAsmOp>(op);
    bool isUnfit = (product && !product.getInstruction().isAsync) ||
                   isa<tt::PrintOp, scf::WhileOp>(op) ||
                   (assembly && assembly.getAsmString().contains('%'));
    return isUnfit ? WalkResult::interrupt() : WalkResult::advance();
  });
  return search.wasInterrupted() ? std::nullopt : size;
}

namespace {

/// Turns a copy of a kernel into its variant. It may give up halfway.
class VariantBuilder {
public:
  VariantBuilder(tt::FuncOp kernel, unsigned teamSize)
      : kernel(kernel), teamSize(teamSize), partition(*getPartition(kernel)),
        analysis(kernel), dependences(kernel, analysis) {
    unsigned position = 0;
    kernel.walk([&](Operation *op, const WalkStage &stage) {
      if (stage.isBeforeAllRegions())
        extents[op].first = position;
      extents[op].second = position++;
    });
  }

  llvm::Error run(unsigned stagesOption);

private:
  /// A first and a last position in the kernel's text.
  using Span = std::pair<unsigned, unsigned>;
  struct Queue {
    PlannedQueue plan;
    /// Where it holds each of the tiles that pass through it.
    SmallVector<Span> spans;
  };

  /// What must be complete before a store by TMA starts.
  enum class StoreOrder : uint8_t { Nothing, Loads, OwnStores };

  Value addMap(const Box &box, unsigned columns, unsigned rows,
               unsigned swizzle, const Expr &roundsToTF32 = 0);
  Expr getRounding(AsyncLoadOp fetch);
  void admitRounding();
  Queue &addQueue(int64_t bytes);
  PipelineOp chooseQueue(AsyncLoadOp fetch, Operation *lastReader);
  LogicalResult convert(AsyncLoadOp fetch);
  LogicalResult orderProducerLoads();
  void convert(tt::StoreOp store);
  std::optional<StoreOrder> findOrder(tt::StoreOp store, const Layout &layout);
  void keepProductsInFlight(scf::ForOp loop);

  tt::FuncOp kernel;
  unsigned teamSize;
  Partition partition;
  AddressAnalysis analysis;
  DependenceAnalysis dependences;
  DenseMap<Operation *, Span> extents;

  Expr guard = 1;
  SmallVector<Queue> queues;
  llvm::MapVector<Attribute, Value> maps;
  /// The bases of descriptors, with their places among the caller's arguments.
  DenseMap<Value, unsigned> roundedByTMA;
  DenseMap<Type, Value> stagings;
  SmallVector<std::pair<TMAStoreOp, StoreOrder>> storesToOrder;
  /// Fetches and stores stay until all are converted, for `dependences`.
  llvm::SetVector<Operation *> converted;
  /// The loops in which a write follows a fetch, so that no take can wait.
  DenseSet<Operation *> overwritingLoops;
  /// What belongs to the block, and not to one of its programs.
  SmallVector<Operation *> blockWide;
};

} // namespace

Value VariantBuilder::addMap(const Box &box, unsigned columns, unsigned rows,
                             unsigned swizzle, const Expr &roundsToTF32) {
  guard = guard && box.getCondition();
  TensorMap map = box.getMap();
  map.box[0] = columns;
  map.box[1] = rows;
  map.swizzle = swizzle;
  map.roundsToTF32 = roundsToTF32;
  Attribute attribute = simt::TensorMapAttr::get(kernel.getContext(), map);
  Value &parameter = maps[attribute];
  if (!parameter)
    parameter =
        addParameter(kernel, LLVM::LLVMPointerType::get(kernel.getContext()),
                     simt::tensorMapName, attribute);
  return parameter;
}

//===----------------------------------------------------------------------===//
// Fetches
//===----------------------------------------------------------------------===//

VariantBuilder::Queue &VariantBuilder::addQueue(int64_t bytes) {
  TileBuilder b(&kernel.front().front());
  auto op =
      PipelineOp::create(b, b.getType<PipelineType>(), /*stages=*/1, bytes);
  blockWide.push_back(op);
  return queues.emplace_back(Queue{{op, false}, {}});
}

PipelineOp VariantBuilder::chooseQueue(AsyncLoadOp fetch,
                                       Operation *lastReader) {
  // A loop may hold a tile into the next iteration.
  scf::ForOp loop = getInnermostLoop(fetch);
  Span span =
      loop ? extents.at(loop)
           : Span(extents.at(fetch).first, extents.at(lastReader).second);
  int64_t bytes = fetch.getDestination().getType().getBytes();
  Queue *queue = llvm::find_if(queues, [&](Queue &candidate) {
    return candidate.plan.op.getBytes() == bytes &&
           llvm::all_of(candidate.spans, [&](Span other) {
             return other.second < span.first || span.second < other.first;
           });
  });
  if (queue == queues.end())
    queue = &addQueue(bytes);
  queue->plan.isStreaming |= loop != nullptr;
  queue->spans.push_back(span);
  return queue->plan.op;
}

/// Whether a launch asks for the descriptor of `fetch` to be rounded to tf32.
Expr VariantBuilder::getRounding(AsyncLoadOp fetch) {
  auto root = dyn_cast_if_present<BlockArgument>(
      analysis.getForm(fetch.getSource()).root);
  if (!root)
    return 0;
  for (Expr::Input base : getParameter(root).getInputs()) {
    if (guard.reads({Expr::Op::RoundsToTF32, base.argument})) {
      roundedByTMA[root] = base.argument;
      return Expr::roundsToTF32(base.argument);
    }
  }
  return 0;
}

/// TMA rounds as it loads, so the guard need not rule that out for a descriptor
/// that nothing else reads.
void VariantBuilder::admitRounding() {
  for (auto [root, argument] : roundedByTMA) {
    WalkResult reads = kernel.walk([&](Operation *op) {
      return WalkResult(
          failure(isa<tt::LoadOp, AsyncLoadOp>(op) &&
                  mayShareRoot(analysis.getForm(getAccessedPointers(op)),
                               analysis.getForm(root))));
    });
    if (!reads.wasInterrupted())
      guard = guard.substitute({Expr::Op::RoundsToTF32, argument}, 0);
  }
}

LogicalResult VariantBuilder::convert(AsyncLoadOp fetch) {
  Value tile = fetch.getDestination();
  SharedType type = fetch.getDestination().getType();
  ArrayRef<int64_t> shape = type.getTile().getShape();
  std::optional<Swizzle> swizzle =
      matchSwizzled(type.getLayout(), shape, type.getElementBytes());
  auto [first, last] = getReaders(tile, *fetch->getBlock());
  if (!swizzle || !first ||
      !dependences.findPredecessors(fetch, kernel.getOperation()).empty())
    return failure();
  // No launch would give the other axis a stride of one element as well.
  SmallVector<IndexBits> run = Access(fetch.getSource(), analysis).getRun();
  std::unique_ptr<Box> box =
      Box::find(fetch, swizzle->inner, swizzle->outer, analysis);
  if (!box || (!run.empty() && run.front() != type.getOffsets().front()))
    return failure();

  auto columns = static_cast<int32_t>(shape[swizzle->inner]),
       rows = static_cast<int32_t>(shape[swizzle->outer]);
  Value map = addMap(*box, swizzle->bytes / type.getElementBytes(),
                     std::min<unsigned>(rows, TensorMap::maxBoxSize),
                     swizzle->bytes, getRounding(fetch));
  Operation *deadline = findDeadline(fetch, dependences);
  Value queue = chooseQueue(fetch, last);
  TileBuilder b(fetch);
  TMALoadOp::create(b, map, box->buildCoordinates(b), ArrayRef{columns, rows},
                    queue);
  b.setInsertionPointAfter(last);
  ConsumerReleaseOp::create(b, queue);
  b.setInsertionPoint(deadline);
  tile.replaceAllUsesExcept(ConsumerWaitOp::create(b, type, queue), fetch);
  if (Operation *loop = getInnermostLoop(fetch);
      loop && !dependences.findSuccessors(fetch, loop).empty())
    overwritingLoops.insert(loop);
  converted.insert(fetch);
  return success();
}

/// The producer makes its own copies of the scalar loads that fetches depend
/// on. It may run ahead of the consumers, or lag if it has nothing to push. So
/// a write that must follow such a load first takes an empty tile from it.
LogicalResult VariantBuilder::orderProducerLoads() {
  Operation *scope = kernel;
  DataDependence data;
  llvm::SetVector<Operation *> writes;
  for (Operation *load : dependences.getOps(scope)) {
    if (load->getNumResults() != 1 || isTile(load->getResult(0)) ||
        llvm::none_of(converted, [&](Operation *fetch) {
          return data.find(load, fetch).has_value();
        }))
      continue;
    if (!dependences.findPredecessors(load, scope).empty())
      return failure();
    for (const Dependence &dependence : dependences.findSuccessors(load, scope))
      writes.insert(dependence.later);
  }
  if (writes.empty())
    return success();
  if (llvm::any_of(writes, [](Operation *write) {
        auto loop = write->getParentOfType<scf::ForOp>();
        return loop && !loop.getOps<TMALoadOp>().empty();
      }))
    return failure();

  Value queue = addQueue(/*bytes=*/1).plan.op;
  Value map = maps.front().second;
  Type type = cast<AsyncLoadOp>(converted.front()).getDestination().getType();
  for (Operation *write : writes) {
    TileBuilder b(write);
    SmallVector<Value> origin(simt::getTensorMap(map).getBox().size(),
                              b.constant(b.getI32Type(), 0));
    TMALoadOp::create(b, map, origin, ArrayRef{0, 0}, queue);
    ConsumerWaitOp::create(b, type, queue);
    gpu::BarrierOp::create(b);
    ConsumerReleaseOp::create(b, queue);
  }
  return success();
}

void VariantBuilder::keepProductsInFlight(scf::ForOp loop) {
  // Only an innermost loop's queues are sure to hold two iterations' tiles.
  auto waits = detachProducts(loop, [](Value tile) {
    auto take = tile.getDefiningOp<ConsumerWaitOp>();
    return take && getInnermostLoop(take);
  });
  if (!waits)
    return;
  TileBuilder b(waits->first);
  b.setInsertionPointAfter(waits->first);
  Value isLater = b.compare(arith::CmpIPredicate::ne, loop.getInductionVar(),
                            loop.getLowerBound());
  auto inLoop = scf::IfOp::create(b, isLater);
  for (ConsumerReleaseOp release :
       llvm::make_early_inc_range(loop.getOps<ConsumerReleaseOp>()))
    release->moveBefore(inLoop.thenYield());
  b.setInsertionPointAfter(waits->second);
  Value hasRun = isInRange(b, loop, loop.getLowerBound());
  b.clone(*inLoop)->setOperand(0, hasRun);
}

//===----------------------------------------------------------------------===//
// Stores
//===----------------------------------------------------------------------===//

/// Nothing if TMA cannot keep the place of `store` in the program's order: it
/// is not ordered with the threads' own writes, and nobody waits for it to end.
std::optional<VariantBuilder::StoreOrder>
VariantBuilder::findOrder(tt::StoreOp store, const Layout &layout) {
  Operation *scope = kernel;
  if (llvm::any_of(dependences.findSuccessors(store, scope),
                   [&](const Dependence &next) { return next.later != store; }))
    return std::nullopt;
  StoreOrder order = StoreOrder::Nothing;
  for (const Dependence &dependence :
       dependences.findPredecessors(store, scope)) {
    Operation *earlier = dependence.earlier;
    // Every thread has taken a tile from TMA by now.
    if (dependence.kind == Dependence::Kind::Control ||
        (isa<AsyncLoadOp>(earlier) && converted.contains(earlier)))
      continue;
    if (earlier == store)
      order = StoreOrder::OwnStores;
    else if (!isa<tt::LoadOp, AsyncLoadOp>(earlier))
      return std::nullopt;
    else if (isa<tt::LoadOp>(earlier) &&
             !dependence.staysWithinThreads(
                 getLayout(earlier->getResultTypes().front(), partition),
                 layout))
      order = std::max(order, StoreOrder::Loads);
  }
  return order;
}

void VariantBuilder::convert(tt::StoreOp store) {
  constexpr int64_t boxRows = 16;
  auto conversion = store.getValue().getDefiningOp<ConvertLayoutOp>();
  Value source = conversion ? conversion.getSrc() : store.getValue();
  ArrayRef<int64_t> shape = tt::getShape(source.getType());
  Type element = getElementTypeOrSelf(source);
  if (shape.size() < 2 || !element.isIntOrFloat() ||
      element.getIntOrFloatBitWidth() < 8)
    return;

  Access access(store.getPtr(), analysis);
  int64_t columns =
      std::min<int64_t>(shape.back(), swizzleLineBytes / access.elementBytes);
  IndexBits inside = (boxRows - 1) * shape.back() + columns - 1;
  Layout layout = getLayout(source.getType(), partition);
  std::optional<StoreOrder> order = findOrder(store, layout);
  if (!order || shape.drop_back().back() < boxRows ||
      columns * access.elementBytes <= swizzleChunkBytes ||
      layout.hasCopies() || (layout.span(Level::Lane) & ~inside) ||
      (layout.span(Level::Subgroup) & inside))
    return;
  std::unique_ptr<Box> box =
      Box::find(store, shape.size() - 1, shape.size() - 2, analysis);
  if (!box)
    return;
  // Rows that may be misaligned must not cost the kernel its whole variant. A
  // descriptor's are aligned by its contract.
  auto isDescriptors = [](const Expr &stride) {
    return llvm::any_of(stride.getInputs(), [](Expr::Input input) {
      return input.op == Expr::Op::Stride;
    });
  };
  if ((access.elementBytes << access.getVector(TensorMap::alignment).size() <
           TensorMap::alignment ||
       !box->hasAlignedEnds()) &&
      !isDescriptors(box->getMap().strides.front()))
    return;

  TileBuilder b(&kernel.front().front());
  auto tile = RankedTensorType::get({boxRows, columns}, element);
  Layout offsets =
      makeSwizzled(allBits(tile.getShape()), axisBits(tile.getShape(), 1),
                   axisBits(tile.getShape(), 0), access.elementBytes);
  Value &staging = stagings[tile];
  if (!staging) {
    staging =
        AllocOp::create(b, b.getType<SharedType>(tile, offsets[Level::Offset]),
                        2 * partition.subgroups);
    blockWide.push_back(staging.getDefiningOp());
  }
  b = TileBuilder(store);
  auto boxes = TMAStoreOp::create(
      b, source, staging,
      addMap(*box, columns, boxRows, columns * access.elementBytes),
      box->buildCoordinates(b));
  if (order != StoreOrder::Nothing)
    storesToOrder.emplace_back(boxes, *order);
  converted.insert(store);
}

//===----------------------------------------------------------------------===//
// The variant
//===----------------------------------------------------------------------===//

llvm::Error VariantBuilder::run(unsigned stagesOption) {
  constexpr int64_t mostPrograms = 1 << 30;
  if (auto given = kernel->getAttrOfType<StringAttr>(simt::guardName))
    if (llvm::Error error = Expr::parse(given).moveInto(guard))
      return error;
  Expr total = Expr::grid(0) * Expr::grid(1) * Expr::grid(2);
  guard = guard && total <= mostPrograms;

  // Those in loops choose their queues first.
  SmallVector<AsyncLoadOp> fetches;
  for (bool isInLoop : {true, false})
    kernel.walk([&](AsyncLoadOp fetch) {
      if ((getInnermostLoop(fetch) != nullptr) == isInLoop)
        fetches.push_back(fetch);
    });
  if (fetches.empty() || !getInnermostLoop(fetches.front()))
    return llvm::createStringError("no loop loads a factor as it is");
  std::optional<unsigned> stages =
      getWishedStages(fetches.front()->getParentOp(), stagesOption);
  if (stages == 1U)
    return llvm::createStringError("the loop is to have one stage");
  for (AsyncLoadOp fetch : fetches)
    if (failed(convert(fetch)) && getInnermostLoop(fetch))
      return llvm::createStringError("a factor is not a box of a strided array "
                                     "that the kernel only reads");
  if (failed(orderProducerLoads()))
    return llvm::createStringError("an address comes from memory that the "
                                   "kernel may write");
  kernel.walk([&](tt::StoreOp store) { convert(store); });
  for (Operation *op : converted)
    op->erase();
  admitRounding();

  scf::ForOp programs = loopOverPrograms(kernel);
  for (Operation *op : blockWide)
    op->moveBefore(programs);
  FailureOr<scf::IfOp> roles = separateRoles(programs);
  if (failed(roles))
    return llvm::createStringError("an address depends on the loop's own work");
  eraseDeadOps(kernel);
  auto plans = llvm::map_to_vector(
      queues, [](const Queue &queue) { return queue.plan; });
  std::optional<Occupancy> occupancy =
      chooseOccupancy(kernel, teamSize, plans, stages);
  if (!occupancy)
    return llvm::createStringError("the tiles are too large for two stages");
  setResidentBlocks(kernel, occupancy->blocks);
  if (occupancy->prefersMoreBlocks)
    guard = guard && total <= Expr::units() * (2 * occupancy->blocks);
  kernel->setAttr(simt::guardName,
                  StringAttr::get(kernel.getContext(), guard.str()));

  TileBuilder b(programs);
  if (auto [atEntry, feeder, worker] = occupancy->registers; worker > atEntry) {
    simt::SetRegistersOp::create(b, worker, /*more=*/true);
    b.setInsertionPointToStart(roles->elseBlock());
    simt::SetRegistersOp::create(b, feeder, /*more=*/false);
  }
  for (auto [store, order] : storesToOrder) {
    b.setInsertionPoint(store);
    if (order == StoreOrder::OwnStores)
      simt::AwaitBoxesOp::create(b, /*pending=*/0, /*landed=*/true);
    gpu::BarrierOp::create(b);
  }
  // Shared memory must outlast the stores that read it.
  b.setInsertionPointAfter(programs);
  if (!stagings.empty())
    simt::AwaitBoxesOp::create(b, /*pending=*/0, /*landed=*/false);

  Value turns;
  auto getPingPong = [&] {
    b.setInsertionPoint(blockWide.front());
    if (!turns && partition.subgroups > teamSize)
      turns = PingPongOp::create(b, b.getType<PingPongType>(), teamSize);
    return turns;
  };
  programs.getBody()->walk([&](scf::ForOp loop) {
    keepProductsInFlight(loop);
    if (occupancy->canOverlap && !overwritingLoops.contains(loop) &&
        llvm::none_of(loop.getOps<MmaOp>(),
                      [](MmaOp product) { return product.getInFlight(); }))
      overlapProducts(loop, getPingPong);
  });
  return llvm::Error::success();
}

namespace {
struct UseCopyEngine : tile::impl::UseCopyEnginePassBase<UseCopyEngine> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    const Chip *chip = simt::requireChip(module);
    if (!chip)
      return signalPassFailure();
    if (!chip->hasTMA)
      return markAllAnalysesPreserved();

    SymbolTable symbols(module);
    DenseSet<Attribute> seen;
    for (tt::FuncOp kernel : llvm::to_vector(module.getOps<tt::FuncOp>())) {
      // It builds on the first variant, which assumes the most.
      Attribute name = kernel->hasAttr(simt::kernelName)
                           ? kernel->getAttr(simt::kernelName)
                           : kernel.getSymNameAttr();
      std::optional<unsigned> teamSize = findTeamSize(kernel);
      // Programs that wait for each other need a block each.
      if (!seen.insert(name).second || !teamSize || simt::getOccupancy(kernel))
        continue;
      FailureOr<Partition> partition = getPartition(kernel);
      if (failed(partition) || failed(verifyLayouts(kernel, *partition)))
        return signalPassFailure();
      if (partition->threads() + *teamSize * partition->lanes >
          chip->maxBlockThreads)
        continue;

      tt::FuncOp variant = kernel.clone();
      variant.setSymName((kernel.getName() + "_fed").str());
      variant->setAttr(simt::kernelName, name);
      symbols.insert(variant, kernel->getIterator());
      if (llvm::Error obstacle =
              VariantBuilder(variant, *teamSize).run(stages)) {
        symbols.erase(variant);
        std::string text =
            "is not fed by the copy engine: " + toString(std::move(obstacle));
        kernel.walk([&](MmaOp product) { addRemark(product, text); });
      }
    }
  }
};
} // namespace
