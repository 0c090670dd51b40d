//===- Report.cpp - Remarks on what a plan became -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Limits.h"
#include "ReportVariant.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Resources/SharedMemory.h"
#include "kiln/Analysis/SharedTiles.h"
#include "kiln/Layout/Conversion.h"
#include "kiln/Planner/Passes.h"
#include "kiln/Support/SourceLines.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

#include <map>

namespace kiln::planner {
#define GEN_PASS_DEF_REPORTPASS
#include "kiln/Planner/Passes.h.inc"
} // namespace kiln::planner

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

using llvm::formatv;

/// The arguments in those terms of `polynomials` that are not known to be
/// multiples of 2^alignment, by the user's names.
static std::string nameArguments(ArrayRef<Polynomial> polynomials,
                                 unsigned alignment) {
  llvm::SetVector<BlockArgument> arguments;
  for (const Polynomial &polynomial : polynomials)
    for (const Polynomial::Term &term : polynomial.getTerms())
      for (const Symbol *factor : term.factors)
        if (auto argument = dyn_cast<BlockArgument>(factor->origin);
            argument && term.getAlignment() < alignment &&
            isa<tt::FuncOp>(argument.getOwner()->getParentOp()))
          arguments.insert(argument);
  auto getName = [](BlockArgument argument) -> std::string {
    if (auto name = argument.getLoc()->findInstanceOf<NameLoc>())
      return formatv("'{0}'", name.getName().getValue());
    return formatv("argument {0}", argument.getArgNumber());
  };
  return llvm::join(llvm::map_range(arguments, getName), " and ");
}

/// What keeps a thread from accessing more than `vector` at once.
static std::string explainWidth(const Access &access,
                                ArrayRef<IndexBits> vector,
                                const Layout &layout) {
  const IndexForm &address = access.address;
  unsigned wider = 2 * access.elementBytes << vector.size();
  if (access.getVector(wider).size() > vector.size())
    return layout.size(Level::Register) == 1U << vector.size()
               ? "that is all that a thread has; a larger tile or fewer warps "
                 "would give it more"
               : "the layout suits other ops on this tile better";

  SmallVector<IndexBits> run = access.getUnalignedVector(wider);
  if (run.size() > vector.size()) {
    SmallVector<Polynomial, 0> parts = address.steps;
    parts.push_back(address.base);
    std::string culprits = nameArguments(parts, llvm::Log2_32(wider));
    return formatv("rows may not start at a multiple of {0} bytes{1}{2}", wider,
                   culprits.empty() ? "" : ", which depends on ", culprits);
  }

  IndexBits rest = address.getVaryingBits() & ~llvm::sum_of(vector);
  if (!rest)
    return "the tile has no more different addresses";
  IndexBits next = access.getOrder()[vector.size()];
  std::optional<int64_t> step = address.getStep(next).getConstant();
  if (!step) {
    std::string stride = nameArguments(address.getStep(next), fullyAligned);
    return formatv("the stride{0}{1} is not known to be 1",
                   stride.empty() ? "" : " ", stride);
  }
  if (next & address.irregular)
    return "the indices are loaded, or computed in a way that may scatter them";
  return formatv("the next element is {0} bytes away",
                 *step - (wider / 2 - access.elementBytes));
}

static void describeAccess(Operation *op, const Chip &chip, Partition partition,
                           const AddressAnalysis &analysis) {
  Value pointers = getAccessedPointers(op);
  StringRef verb = isa<tt::StoreOp>(op)  ? "stores"
                   : isa<tt::LoadOp>(op) ? "loads"
                                         : "copies to shared memory";
  Access access(pointers, analysis);
  if (!access.tileBits)
    return addRemark(op, verb + " one element");

  Layout layout = getLayout(pointers.getType(), partition);
  SmallVector<IndexBits> vector =
      access.getVector(chip.maxAccessBytes, layout.span(Level::Register));
  unsigned bytes = access.elementBytes << vector.size();
  std::string text =
      formatv("{0} {1} byte{2} at a time", verb, bytes, bytes == 1 ? "" : "s");
  if (isa<tt::LoadOp>(op) &&
      access.isLoadedByWords(chip.maxAccessBytes, layout.span(Level::Register)))
    text = "loads and shifts up to 4 bytes at a time";
  if (bytes < chip.maxAccessBytes)
    text += formatv(", not {0}: {1}", chip.maxAccessBytes,
                    explainWidth(access, vector, layout));
  addRemark(op, text);
  if (getMaskedBits(op, analysis) & llvm::sum_of(vector))
    addRemark(op, "goes element by element where the mask cuts such a piece");
}

/// Of the copies of an access, one for a row's ends would only mislead.
static void describeAccesses(tt::FuncOp kernel, const Chip &chip,
                             Partition partition) {
  SmallVector<std::pair<Operation *, IndexBits>> accesses;
  DenseMap<std::pair<Location, OperationName>, IndexBits> largest;
  kernel.walk([&](Operation *op) {
    Value pointers = getAccessedPointers(op);
    if (!isa<tt::LoadOp, tt::StoreOp, CopyAsyncOp, AsyncLoadOp>(op) ||
        !isGlobal(pointers))
      return;
    IndexBits bits = allBits(tt::getShape(pointers.getType()));
    accesses.emplace_back(op, bits);
    largest[{op->getLoc(), op->getName()}] |= bits;
  });
  AddressAnalysis analysis(kernel);
  for (auto [op, bits] : accesses)
    if (bits == largest[{op->getLoc(), op->getName()}])
      describeAccess(op, chip, partition, analysis);
}

static StringRef explainSingleBuffer(AsyncLoadOp load) {
  auto loop = dyn_cast<scf::ForOp>(load->getParentOp());
  if (!loop)
    return "it is in a branch, or in a loop that does not count";
  if (getOpPlan(loop).fallback)
    return "it is in the copy for misaligned tables";
  if (getRequestedStages(loop) == 1U)
    return "one stage was requested";
  if (!isPipelined(loop))
    return "its dot is in an inner loop or a branch";
  return getOpPlan(load).stages
             ? "shared memory has no room for a second stage"
             : "it depends on what the iteration before computes or writes";
}

static void describeStages(AsyncLoadOp load) {
  auto buffers = getViewed(load.getDestination()).getDefiningOp<AllocOp>();
  if (auto stage = load.getDestination().getDefiningOp<ProducerAcquireOp>())
    addRemark(
        load,
        formatv("is copied by the producer warps, through {0} stages",
                stage.getPipeline().getDefiningOp<PipelineOp>().getStages()));
  else if (buffers && buffers.getStages() > 1)
    addRemark(load,
              formatv("is pipelined through {0} stages", buffers.getStages()));
  else if (load->getParentOfType<LoopLikeOpInterface>())
    addRemark(load, "is not pipelined: " + explainSingleBuffer(load));
}

static void describePipeline(TMALoadOp load) {
  auto pipeline = load.getPipeline().getDefiningOp<PipelineOp>();
  if (!pipeline || load.getExtent().front() == 0)
    return;
  addRemark(load,
            formatv("loads by TMA, through {0} stage{1}", pipeline.getStages(),
                    pipeline.getStages() == 1 ? "" : "s"));
  if (pipeline.getBlocks() > 1)
    addRemark(load,
              formatv("is multicast to {0} blocks", pipeline.getBlocks()));
}

static void describePrefetch(tt::LoadOp load) {
  if (getOpPlan(load).stages > 1U && isa<scf::IfOp>(load->getParentOp()))
    addRemark(load, "is prefetched an iteration ahead, into registers");
}

static std::string describeInstruction(const MatrixInstruction &used) {
  return formatv("multiplies {0} by {1} on tensor cores, {2}x{3}x{4} at a time",
                 used.aType, used.bType, used.m, used.n, used.k);
}

/// What keeps `mma` from `faster`, the smallest such instruction for its types.
static std::string explainSyncMma(MmaOp mma, const MatrixInstruction &faster,
                                  Partition partition) {
  ArrayRef<int64_t> matrix = mma.getType().getShape().take_back(2);
  if (faster.m > matrix[0])
    return formatv("a tile of {0} rows", faster.m);
  if (faster.n > matrix[1])
    return formatv("a tile of {0} columns", faster.n);
  if (faster.subgroups > partition.subgroups)
    return formatv("{0} warps", faster.subgroups);
  if (faster.isImprecise)
    return "a larger max_num_imprecise_acc";
  if (!faster.usesTensorMemory)
    return "more registers, or a larger tile";
  if (simt::getOccupancy(mma->getParentOfType<tt::FuncOp>()))
    return "programs that do not wait for each other";
  return "a smaller tile, or fewer blocks";
}

static void describeMma(MmaOp mma, const Chip &chip, Partition partition) {
  const MatrixInstruction &used = mma.getInstruction();
  addRemark(mma, describeInstruction(used) +
                     (mma.getInFlight() ? ", beside other work" : ""));
  if (llvm::is_contained(mma.getSubgroups(), 0))
    addRemark(mma, "has warps that repeat the work of others: the tile is "
                   "too small for all of them");

  std::optional<MmaFamily> newest = getPlan(mma).mma;
  bool wantsTcgen05 = chip.tensorMemoryColumns && newest == MmaFamily::Tcgen05;
  if (used.isAsync || newest == MmaFamily::Sync ||
      !(chip.hasWarpgroupMMA || wantsTcgen05))
    return;
  auto all = llvm::reverse(getMatrixInstructions(chip));
  auto faster = llvm::find_if(all, [&](const MatrixInstruction &other) {
    return other.isAsync && other.aType == used.aType &&
           other.accumulatorType == used.accumulatorType;
  });
  if (faster != all.end())
    addRemark(mma, formatv("would be faster with {0}, which takes {1}",
                           wantsTcgen05 ? "tcgen05" : "wgmma",
                           explainSyncMma(mma, *faster, partition)));
  else if (wantsTcgen05)
    addRemark(mma, formatv("keeps mma.sync: tcgen05 takes no {0} on {1}",
                           used.aType, chip.name));
}

static void describeMma(TmemMmaOp mma) {
  addRemark(mma, describeInstruction(mma.getInstruction()) +
                     (getPlan(mma).accumulatorStages
                          ? ", beside the epilogue of the tile before"
                          : ""));
  addRemark(mma, "uses tcgen05, whose code has never run on a GPU");
}

static void describeConversion(ConvertLayoutOp op, Partition partition) {
  Layout source = getLayout(op.getSrc().getType(), partition),
         result = getLayout(op.getType(), partition);
  Route route = planConversion(source, result).route;
  StringRef how = route == Route::Registers  ? "within each thread"
                  : route == Route::Shuffles ? "by shuffles"
                  : isPrivateExchange(*simt::getChip(op), source, result)
                      ? "through shared memory, within each warp"
                      : "through shared memory, with a barrier";
  Operation *user = *op->user_begin();
  std::string text = formatv("changes this tile's layout {0}, for the {1}", how,
                             user->getName());
  if (auto place = dyn_cast<FileLineColLoc>(getRemarkLoc(user->getLoc())))
    text += formatv(" at line {0}", place.getLine());
  addRemark(op, text);
}

namespace {
struct Report : planner::impl::ReportPassBase<Report> {
  void runOnOperation() override;
};
} // namespace

void Report::runOnOperation() {
  tt::FuncOp kernel = getOperation();
  if (!wantsRemarks(kernel))
    return markAllAnalysesPreserved();
  FailureOr<Partition> partition = requireLayouts(kernel);
  if (failed(partition))
    return signalPassFailure();
  const Chip &chip = *simt::getChip(kernel);

  describeAccesses(kernel, chip, *partition);
  kernel.walk([&](Operation *op) {
    llvm::TypeSwitch<Operation *>(op)
        .Case([](AsyncLoadOp load) { describeStages(load); })
        .Case([](tt::LoadOp load) { describePrefetch(load); })
        .Case([](TMALoadOp load) { describePipeline(load); })
        .Case([&](LoadBlocksOp) {
          addRemark(op, "loads 2-D blocks straight into registers");
        })
        .Case([&](PrefetchBlocksOp) {
          addRemark(op, "is prefetched into the cache");
        })
        .Case([&](TMAStoreOp) { addRemark(op, "stores by TMA"); })
        .Case([&](MmaOp mma) { describeMma(mma, chip, *partition); })
        .Case([](TmemMmaOp mma) { describeMma(mma); })
        .Case([&](ConvertLayoutOp conversion) {
          if (!op->use_empty())
            describeConversion(conversion, *partition);
        });
  });

  describeVariant(kernel, *partition);

  // Copies of an op, as for a tile's edge, say the same.
  std::map<std::tuple<StringRef, unsigned, unsigned>,
           llvm::SetVector<std::pair<Location, StringAttr>>>
      byPlace;
  for (NameLoc remark : takeRemarks(kernel)) {
    Location source = getRemarkLoc(remark.getChildLoc());
    auto place = dyn_cast<FileLineColLoc>(source);
    byPlace[place ? std::tuple(place.getFilename().getValue(), place.getLine(),
                               place.getColumn())
                  : std::tuple(StringRef(), 0U, 0U)]
        .insert({source, remark.getName()});
  }
  for (const auto &remarks : llvm::make_second_range(byPlace))
    for (auto [source, text] : remarks)
      mlir::emitRemark(source, text.getValue());
}
