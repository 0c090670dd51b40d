//===- Streaming.cpp - Blocks for kernels that memory limits --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Block.h"
#include "Limits.h"
#include "Tuning.h"
#include "kiln/Analysis/Axes/ReductionLoops.h"
#include "kiln/Analysis/Axes/Rows.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/Resources/Registers.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Support/Walk.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Dominance.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

void planner::planAlignment(tt::FuncOp kernel,
                            const AddressAnalysis &analysis) {
  using namespace tuning::alignment;
  kernel.walk([&](Operation *op) {
    if (!isa<tt::LoadOp, tt::StoreOp>(op) || !isTile(op->getOperand(0)))
      return;
    Access access(op->getOperand(0), analysis);
    OpPlan plan = getOpPlan(op);
    plan.priority = isa<tt::StoreOp>(op)          ? storePriority
                    : isSameInAllPrograms(access) ? commonLoadPriority
                                                  : loadPriority;
    plan.peel = access.elementBytes <= peeledElementBytes;
    setOpPlan(op, plan);
  });
}

/// How many tiles of floats on `axis` outlive the `reduction`.
static unsigned countSurvivors(const Axis &axis, Operation *reduction) {
  DominanceInfo dominance;
  auto survives = [&](Value tile) {
    return axis.contains(tile) && isa<FloatType>(getElementTypeOrSelf(tile)) &&
           dominance.properlyDominates(tile, reduction) &&
           llvm::any_of(tile.getUsers(), [&](Operation *user) {
             return dominance.properlyDominates(reduction, user);
           });
  };
  return llvm::count_if(axis.getOps(), [&](Operation *op) {
    return !isa<arith::ConstantOp, tt::SplatOp>(op) &&
           llvm::any_of(op->getResults(), survives);
  });
}

/// A code generator starts all loads of words at once, and their registers
/// would leave a compute unit too few rows to keep memory busy. A kernel that
/// holds just one row can do with fewer, given launch bounds.
static std::optional<BlockSize>
chooseLeanBlock(tt::FuncOp kernel, const Axis &axis, const Chip &chip) {
  using namespace tuning::alignment;
  Operation *lastReduction = nullptr;
  WalkResult search = kernel.walk([&](Operation *op) -> WalkResult {
    if (axis.isReducedBy(op))
      lastReduction = op;
    return success(llvm::all_of(op->getResults(), [&](Value result) {
      return countElements(result) ==
             (axis.contains(result) ? axis.getSize() : 1);
    }));
  });
  auto warps = static_cast<unsigned>(
      axis.getSize() / (leanElementsPerThread * chip.subgroupSize));
  auto blocks =
      static_cast<unsigned>(chip.registersPerCU * leanElementsPerThread /
                            (leanRegisters * axis.getSize()));
  if (search.wasInterrupted() || getRequiredBlocks(kernel) > 1 || warps < 2 ||
      blocks < 2 || countSurvivors(axis, lastReduction) > 1)
    return std::nullopt;
  return BlockSize{warps, blocks};
}

/// What a program of `kernel` reads before a reduction and again after it. A
/// loop of unknown length counts as one iteration.
static int64_t countRereadBytes(tt::FuncOp kernel,
                                const AddressAnalysis &analysis) {
  struct Array {
    /// Its loads often overlap, so only the largest counts.
    int64_t bytes = 0;
    unsigned firstPass, lastPass = 0;
  };
  DenseMap<Value, Array> arrays;
  unsigned pass = 0;
  kernel.walk([&](Operation *op) {
    pass += isa<tt::ReduceOp>(op);
    auto load = dyn_cast<tt::LoadOp>(op);
    if (!load)
      return;
    Access access(load.getPtr(), analysis);
    if (isSameInAllPrograms(access))
      return;
    auto loop = load->getParentOfType<scf::ForOp>();
    std::optional<APInt> trips =
        loop ? loop.getStaticTripCount() : std::nullopt;
    Array &array =
        arrays.try_emplace(access.address.root, Array{.firstPass = pass})
            .first->second;
    array.lastPass = pass;
    array.bytes = std::max<int64_t>(
        array.bytes,
        getBytes(load) * (trips ? trips->getLimitedValue(INT16_MAX) : 1));
  });
  int64_t bytes = 0;
  for (const Array &array : arrays.values())
    bytes += array.lastPass > array.firstPass ? array.bytes : 0;
  return bytes;
}

/// Whether `tile` is a loop's result, or is computed from one in a few steps.
static bool followsLoop(Value tile, unsigned depth = 4) {
  Operation *op = tile.getDefiningOp();
  return isa_and_present<scf::ForOp>(op) ||
         (op && depth && isPointwise(op) &&
          llvm::any_of(op->getOperands(), [&](Value operand) {
            return followsLoop(operand, depth - 1);
          }));
}

namespace {
/// What the best size of a kernel's block depends on.
struct Workload {
  Workload(tt::FuncOp kernel, const AddressAnalysis &analysis);
  void align(const Axis &axis);
  uint64_t chooseThreads() const;

  tt::FuncOp kernel;
  const Chip &chip;
  const AddressAnalysis &analysis;
  std::optional<DependenceAnalysis> dependences;

  /// The elements that a thread can access at once, for each op that does.
  DenseMap<Operation *, uint64_t> vectorLengths;
  /// Whether threads combine values for each tile, not once after a loop.
  bool combines = false;
  /// Whether they do so in each iteration of a loop, and whether by a scan.
  bool combinesInLoop = false, scans = false;
  /// Whether they combine several columns that way.
  bool combinesColumns = false;
  /// Whether a row that they combine is longer than one warp takes.
  bool combinesLongRows = false;
  /// Whether a scan's running values would crowd a thread of few registers.
  bool isCrowded = false;
  /// Each sine or cosine branches on its argument's size, so a thread's
  /// elements do not overlap, and only further warps hide their latency.
  bool isSerial = false;
  /// Its largest tiles change their direction, and so meet at a barrier.
  bool transposes = false;
  /// Programs queue at a lock, which more threads hold for less time.
  bool takesLock = false;
  std::optional<BlockSize> lean;
};
} // namespace

Workload::Workload(tt::FuncOp kernel, const AddressAnalysis &analysis)
    : kernel(kernel), chip(*simt::getChip(kernel)), analysis(analysis) {
  int64_t largest = findLargestTile(kernel);
  IndexBits directions = 0;
  kernel.walk([&](Operation *op) {
    if (isa<tt::LoadOp, tt::StoreOp>(op)) {
      SmallVector<IndexBits> vector = Access(getAccessedPointers(op), analysis)
                                          .getVector(chip.maxAccessBytes);
      vectorLengths[op] = 1U << vector.size();
      if (!vector.empty() && countElements(op->getOperand(0)) == largest)
        directions |= vector.front();
    }
    transposes |=
        isa<tt::TransOp>(op) && countElements(op->getResult(0)) == largest;
    // These write their first operand to shared memory.
    if (isa<tt::DotOp, tt::GatherOp>(op))
      vectorLengths[op] =
          chip.maxAccessBytes /
          getStorageBytes(getElementTypeOrSelf(op->getOperand(0)));
    if (isa<tt::ReduceOp, tt::ScanOp>(op) && !followsLoop(op->getOperand(0))) {
      ArrayRef<int64_t> shape = tt::getShape(op->getOperand(0).getType());
      unsigned axis = isa<tt::ReduceOp>(op) ? cast<tt::ReduceOp>(op).getAxis()
                                            : cast<tt::ScanOp>(op).getAxis();
      combines = true;
      combinesLongRows |=
          uint64_t(shape[axis]) >
          tuning::streaming::oneWarpPerThread * chip.subgroupSize;
      scans |= isa<tt::ScanOp>(op);
      combinesInLoop |= op->getParentOfType<LoopLikeOpInterface>() != nullptr;
      combinesColumns |= shape[axis] > chip.subgroupSize &&
                         llvm::product_of(shape.drop_front(axis + 1)) >=
                             tuning::streaming::fewestColumns;
    }
    isSerial |= isa<math::SinOp, math::CosOp>(op) &&
                countElements(op->getResult(0)) == largest;
    takesLock |=
        isa<tt::AtomicCASOp>(op) && isa<scf::WhileOp>(op->getParentOp());
    isCrowded |= isa<tt::ScanOp>(op) && op->getNumResults() > 1 &&
                 chip.maxRegistersPerThread <= tuning::streaming::fewRegisters;
  });
  transposes |= llvm::popcount(directions) > 1;
  forEachAxis(kernel, [&](const Axis &axis) { align(axis); });
}

/// Takes in what aligning the rows along `axis` will do.
void Workload::align(const Axis &axis) {
  Rows rows(axis, analysis, chip);
  const Rows::Stream *leader = rows.findLeader();
  if (!leader)
    return;
  if (!dependences)
    dependences.emplace(kernel, analysis);
  bool isPeeled = !rows.findPeeledTests(*leader).empty();
  if (!isPeeled && !rows.gainsByRotation() &&
      findReductionLoops(axis, analysis, *dependences).empty())
    return;

  bool shiftsWords = false;
  for (const Rows::Stream &stream : rows.getStreams()) {
    bool isAligned = stream.misalignment == leader->misalignment;
    vectorLengths[stream.op] =
        isAligned ? chip.maxAccessBytes / stream.access.elementBytes : 1;
    shiftsWords |= !isAligned && stream.access.elementBytes == 2;
  }
  if (isPeeled && shiftsWords)
    lean = chooseLeanBlock(kernel, axis, chip);
}

/// Memory is busiest when each thread makes one widest access.
uint64_t Workload::chooseThreads() const {
  using namespace tuning::streaming;
  uint64_t elements = findLargestTile(kernel), vectorLength = 1;
  if (getPlan(kernel).compact)
    return elements;
  // One warp needs no barrier.
  if (combinesInLoop && !scans &&
      elements <= oneWarpPerThread * chip.subgroupSize)
    return chip.subgroupSize;
  // Warps with rows of their own never meet, so the bytes alone decide.
  if (combines && !combinesLongRows && !scans && elements <= mostInShortRows &&
      !containsOp<LoopLikeOpInterface>(kernel))
    return std::clamp(
        llvm::bit_floor(Traffic(kernel, analysis).getTotal() / bytesPerThread),
        elements / mostPerThread,
        std::min(smallBlock, elements / fewestPerThread));
  for (uint64_t length : vectorLengths.values())
    vectorLength = std::max(vectorLength, length);
  uint64_t small = combines && !isCrowded ? smallCombiningBlock : smallBlock,
           usual = hasFencedLoop(kernel) && !takesLock ? smallBlock
                   : combines                          ? usualCombiningBlock
                                                       : usualBlock;
  uint64_t perThread = combinesColumns         ? columnsPerThread
                       : isSerial || takesLock ? fewestPerThread
                       : combines              ? combiningPerThread
                       : vectorLength < fewestPerThread
                           ? narrowPerThread
                           : vectorLength << transposes;
  uint64_t threads = std::clamp(elements / perThread,
                                std::min(small, elements / fewestPerThread),
                                std::max(usual, elements / mostPerThread));
  // Every warp makes each access to a small tile.
  auto isSmall = [&](Operation *op) {
    int64_t count = countElements(op->getOperand(0));
    return count > 1 && uint64_t(count) <= threads;
  };
  if (threads > smallBlock && !combines &&
      !containsOp<LoopLikeOpInterface>(kernel) &&
      2 * llvm::count_if(vectorLengths.keys(), isSmall) > vectorLengths.size())
    threads /= 2;
  // Larger blocks keep fewer long rows in the cache between their two reads.
  int64_t reread = countRereadBytes(kernel, analysis);
  if (reread <= tuning::promotion::longRowBytes)
    return threads;
  return std::max(threads, llvm::bit_floor(std::min(
                               {uint64_t(reread / rereadBytesPerThread),
                                elements / fewestPerThread, usualBlock})));
}

BlockSize planner::chooseStreamingBlock(tt::FuncOp kernel,
                                        const AddressAnalysis &analysis) {
  Workload workload(kernel, analysis);
  uint64_t warps = std::clamp<uint64_t>(workload.chooseThreads() /
                                            workload.chip.subgroupSize,
                                        1, getMostWarps(kernel));
  return workload.lean.value_or(BlockSize{static_cast<unsigned>(warps)});
}
