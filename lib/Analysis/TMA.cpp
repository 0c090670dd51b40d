//===- TMA.cpp - What TMA can load and store ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/TMA.h"
#include "kiln/Analysis/Channel.h"
#include "kiln/Analysis/ProducerSlice.h"
#include "kiln/Analysis/SharedTiles.h"
#include "kiln/Analysis/Tiles.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

using llvm::createStringError;

bool kiln::isForProducer(Operation *op) {
  std::optional<Transfer> transfer = getOpPlan(op).transfer;
  return isa<AsyncLoadOp>(op) &&
         (transfer == Transfer::TMA || transfer == Transfer::Producer);
}

scf::ForOp kiln::getInnermostLoop(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
  return loop && loop.getOps<scf::ForOp>().empty() ? loop : nullptr;
}

SmallVector<AsyncLoadOp> kiln::getAsyncLoads(tt::FuncOp kernel) {
  SmallVector<AsyncLoadOp> loads, others;
  kernel.walk([&](AsyncLoadOp load) {
    (getInnermostLoop(load) ? loads : others).push_back(load);
  });
  loads.append(others);
  return loads;
}

//===----------------------------------------------------------------------===//
// Loads
//===----------------------------------------------------------------------===//

TMAAnalysis::TMAAnalysis(tt::FuncOp kernel)
    : kernel(kernel), partition(*getPartition(kernel)), addresses(kernel),
      dependences(kernel, addresses) {}

llvm::SetVector<Operation *>
TMAAnalysis::findWritesAfterAddresses(ArrayRef<AsyncLoadOp> loads) const {
  llvm::SetVector<Operation *> writes;
  ProducerSlice slice(llvm::to_vector_of<Operation *>(loads));
  Operation *scope = kernel;
  for (Operation *op : slice.getOps())
    if (isa<tt::LoadOp>(op))
      for (const Dependence &next : dependences.findSuccessors(op, scope))
        writes.insert(next.later);
  return writes;
}

llvm::Error TMAAnalysis::checkProducer(AsyncLoadOp load,
                                       bool holdsTiles) const {
  if (!getReaders(load.getDestination(), *load->getBlock()).first)
    return createStringError("nothing reads it");
  ProducerSlice slice({load});
  if (!slice.canRun(holdsTiles))
    return createStringError("its addresses depend on a loaded tile, or on the "
                             "program's own results");
  Operation *scope = kernel;
  for (Operation *op : slice.getOps())
    if (getAccessedPointers(op) &&
        !dependences.findPredecessors(op, scope).empty())
      return createStringError("it must follow a write, a barrier or an "
                               "assertion of the program");
  // Consumers would wait for the producer in each iteration.
  if (llvm::any_of(findWritesAfterAddresses(load), [](Operation *write) {
        auto loop = write->getParentOfType<LoopLikeOpInterface>();
        return loop && (isa<scf::WhileOp>(loop) ||
                        !loop->getRegion(0).getOps<AsyncLoadOp>().empty());
      }))
    return createStringError("an address comes from memory that a loop writes");
  return llvm::Error::success();
}

llvm::Error TMAAnalysis::checkCopy(AsyncLoadOp load) const {
  // An mbarrier waits only for asynchronous copies, which take whole words.
  Access access(load.getSource(), addresses);
  IndexBits cuts = access.address.seams | getMaskedBits(load, addresses);
  Layout layout = getLayout(load.getSource().getType(), partition);
  SmallVector<IndexBits> vector = access.getVector(
      simt::getChip(kernel)->maxAccessBytes, layout.span(Level::Register));
  if (access.elementBytes < simt::smallestAsyncCopy &&
      (!canCopyAsync(load, addresses) || (llvm::sum_of(vector) & cuts) ||
       access.elementBytes << vector.size() < simt::smallestAsyncCopy))
    return createStringError("it may come in pieces of less than a word");
  return checkProducer(load, /*holdsTiles=*/true);
}

llvm::Expected<TMAAnalysis::Load>
TMAAnalysis::findLoad(AsyncLoadOp load) const {
  SharedType type = load.getDestination().getType();
  std::optional<Swizzle> swizzle = matchSwizzled(
      type.getLayout(), type.getTile().getShape(), type.getElementBytes());
  if (!swizzle)
    return createStringError("its rows are too short");
  // No launch would give the other axis a stride of one element as well.
  SmallVector<IndexBits> run = Access(load.getSource(), addresses).getRun();
  if (!run.empty() && run.front() != type.getOffsets().front())
    return createStringError("the tile must be transposed on its way");

  if (llvm::Error obstacle = checkProducer(load, /*holdsTiles=*/false))
    return obstacle;

  std::unique_ptr<Box> box =
      Box::find(load, swizzle->inner, swizzle->outer, addresses);
  if (!box)
    return createStringError("its addresses and mask are not a box of a "
                             "strided array");
  // A part has whole periods of the swizzle.
  int64_t rows = type.getTile().getDimSize(swizzle->outer);
  return Load{std::move(box), *swizzle,
              llvm::divideCeilSigned(rows, swizzleRows)};
}

SmallVector<TMAAnalysis::Pipeline>
TMAAnalysis::groupLoads(ArrayRef<AsyncLoadOp> loads) const {
  // A first and a last position in the kernel's text.
  using Span = std::pair<unsigned, unsigned>;
  DenseMap<Operation *, Span> extents;
  unsigned position = 0;
  kernel->walk([&](Operation *op, const WalkStage &stage) {
    if (stage.isBeforeAllRegions())
      extents[op].first = position;
    extents[op].second = position++;
  });
  auto getSpan = [&](AsyncLoadOp load) {
    // A loop may hold a tile into the next iteration.
    if (scf::ForOp loop = getInnermostLoop(load))
      return extents.at(loop);
    Operation *last =
        getReaders(load.getDestination(), *load->getBlock()).second;
    return Span(extents.at(load).first, extents.at(last).second);
  };

  SmallVector<Pipeline> pipelines;
  for (AsyncLoadOp load : loads) {
    Span span = getSpan(load);
    int64_t bytes = load.getDestination().getType().getBytes();
    Pipeline *pipeline = llvm::find_if(pipelines, [&](const Pipeline &other) {
      OpPlan ours = getOpPlan(load), theirs = getOpPlan(other.loads.front());
      return other.bytes == bytes && ours.transfer == theirs.transfer &&
             ours.multicast == theirs.multicast &&
             llvm::all_of(llvm::map_range(other.loads, getSpan), [&](Span its) {
               return its.second < span.first || span.second < its.first;
             });
    });
    if (pipeline == pipelines.end())
      pipeline = &pipelines.emplace_back(bytes);
    pipeline->isStreaming |= bool(getInnermostLoop(load));
    pipeline->loads.push_back(load);
  }
  return pipelines;
}

//===----------------------------------------------------------------------===//
// Stores
//===----------------------------------------------------------------------===//

/// If two stores are among so many `parts` that lie side by side in one tile,
/// returns the condition under which they never overlap.
static std::optional<Expr> findSideBySide(tt::StoreOp first, tt::StoreOp second,
                                          int64_t parts,
                                          const AddressAnalysis &addresses) {
  ArrayRef<int64_t> shape = getShape(first.getPtr());
  if (shape.size() != 2 || shape != getShape(second.getPtr()))
    return std::nullopt;
  LaunchAlgebra algebra(first->getParentOfType<tt::FuncOp>(), addresses);
  std::array place{algebra.makeCoordinate(shape[0]),
                   algebra.makeCoordinate(shape[1])};
  Polynomial address = algebra.evaluate(first.getPtr(), place);
  int64_t rowBytes =
      shape[1] * address.divide(place[1]).getConstant().value_or(0);
  int64_t distance =
      std::abs((algebra.evaluate(second.getPtr(), place) - address)
                   .getConstant()
                   .value_or(0));
  if (distance < rowBytes || distance >= parts * rowBytes)
    return std::nullopt;
  algebra.requireAtLeast(address.divide(place[0]), distance + rowBytes);
  return algebra.getCondition();
}

/// Nothing if TMA cannot keep the place of `store` in the program's order: it
/// is not ordered with the threads' own writes, and only the first of its
/// `group` waits for it to end.
std::optional<TMAAnalysis::Store::Order>
TMAAnalysis::findOrder(tt::StoreOp store, ArrayRef<Operation *> group,
                       const Layout &layout) const {
  Operation *scope = kernel;
  if (llvm::any_of(dependences.findSuccessors(store, scope),
                   [&](const Dependence &next) {
                     return !llvm::is_contained(group, next.later);
                   }))
    return std::nullopt;
  auto followsEarlierRun = [&](Operation *member) {
    return llvm::any_of(dependences.findPredecessors(member, scope),
                        [&](const Dependence &dependence) {
                          return dependence.loop &&
                                 llvm::is_contained(group, dependence.earlier);
                        });
  };
  Store::Order order =
      store == group.front() && llvm::any_of(group, followsEarlierRun)
          ? Store::Order::OwnStores
          : Store::Order::Nothing;
  for (const Dependence &dependence :
       dependences.findPredecessors(store, scope)) {
    Operation *earlier = dependence.earlier;
    // Every thread has waited for a tile from the producers by now.
    if (dependence.kind == Dependence::Kind::Control ||
        isForProducer(earlier) || llvm::is_contained(group, earlier))
      continue;
    if (!isa<tt::LoadOp, AsyncLoadOp>(earlier))
      return std::nullopt;
    if (isa<tt::LoadOp>(earlier) &&
        !dependence.staysWithinThreads(
            getLayout(earlier->getResultTypes().front(), partition), layout))
      order = std::max(order, Store::Order::Loads);
  }
  return order;
}

std::optional<TMAAnalysis::Store>
TMAAnalysis::findStore(tt::StoreOp store, ArrayRef<Operation *> group) const {
  // A subgroup holds so many rows of an accumulator.
  constexpr int64_t boxRows = 16;
  auto conversion = store.getValue().getDefiningOp<ConvertLayoutOp>();
  Value source = conversion ? conversion.getSrc() : store.getValue();
  ArrayRef<int64_t> shape = tt::getShape(source.getType());
  Type element = getElementTypeOrSelf(source);
  if (shape.size() < 2 || !element.isIntOrFloat() ||
      element.getIntOrFloatBitWidth() < 8)
    return std::nullopt;

  Access access(store.getPtr(), addresses);
  int64_t columns =
      std::min<int64_t>(shape.back(), swizzleLineBytes / access.elementBytes);
  IndexBits inside = (boxRows - 1) * shape.back() + columns - 1;
  Layout layout = getLayout(source.getType(), partition);
  std::optional<Store::Order> order = findOrder(store, group, layout);
  if (!order || shape.drop_back().back() < boxRows ||
      columns * access.elementBytes <= swizzleChunkBytes ||
      layout.hasCopies() || (layout.span(Level::Lane) & ~inside) ||
      (layout.span(Level::Subgroup) & inside))
    return std::nullopt;
  std::unique_ptr<Box> box =
      Box::find(store, shape.size() - 1, shape.size() - 2, addresses);
  if (!box)
    return std::nullopt;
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
    return std::nullopt;

  return Store{std::move(box), source,
               RankedTensorType::get({boxRows, columns}, element), *order};
}

std::optional<TMAAnalysis::Store>
TMAAnalysis::findStore(tt::StoreOp store) const {
  SmallVector<Operation *> group;
  for (tt::StoreOp other : store->getBlock()->getOps<tt::StoreOp>())
    if (other == store ||
        (other->isBeforeInBlock(store) ? dependences.find(other, store)
                                       : dependences.find(store, other)))
      group.push_back(other);

  Expr areApart = 1;
  for (auto [index, later] : llvm::enumerate(group)) {
    for (Operation *earlier : ArrayRef(group).take_front(index)) {
      std::optional<Expr> condition =
          findSideBySide(cast<tt::StoreOp>(earlier), cast<tt::StoreOp>(later),
                         group.size(), addresses);
      if (!condition)
        return std::nullopt;
      areApart = areApart && *condition;
    }
  }

  std::optional<Store> found;
  for (Operation *member : group) {
    std::optional<Store> part = findStore(cast<tt::StoreOp>(member), group);
    if (!part)
      return std::nullopt;
    if (member == store)
      found = std::move(part);
  }
  found->group = std::move(group);
  found->areApart = areApart;
  return found;
}
