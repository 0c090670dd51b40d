//===- Repetition.cpp - Find the iterations of unrolled loops -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The values in a block are numbered in order. Two iterations then have the
// same data flow if the numbers of their operands differ by as many values as
// an iteration defines.
//
//===----------------------------------------------------------------------===//

#include "Repetition.h"

#include "kiln/Chip/Costs.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"

using namespace kiln;
using namespace kiln::simt;
using namespace mlir;

SmallVector<OpOperand *> simt::getNestedOperands(ArrayRef<Operation *> ops) {
  SmallVector<OpOperand *> operands;
  for (Operation *op : ops)
    op->walk([&](Operation *nested) {
      llvm::append_range(operands,
                         llvm::make_pointer_range(nested->getOpOperands()));
    });
  return operands;
}

/// Roughly how many instructions `op` and the ops within it become.
static uint64_t estimateSize(Operation *op) {
  uint64_t size = 0;
  op->walk([&](Operation *nested) {
    auto vector = nested->hasTrait<OpTrait::Elementwise>()
                      ? dyn_cast<VectorType>(nested->getResult(0).getType())
                      : nullptr;
    size += vector ? vector.getNumElements() : 1;
  });
  return size;
}

/// Whether one op in a loop can stand for both, given the right operands.
static bool areAlike(Operation *first, Operation *second) {
  if (first->getName() != second->getName())
    return false;
  // An assertion reports its line, and a loop would pile up private arrays.
  bool reportsLine = false, allocates = false;
  first->walk([&](Operation *op) {
    reportsLine |= isa<AssertOp>(op);
    allocates |= isa<memref::AllocaOp, LLVM::AllocaOp>(op);
  });
  return !allocates &&
         OperationEquivalence::isEquivalentTo(
             first, second, OperationEquivalence::ignoreValueEquivalence,
             /*markEquivalent=*/nullptr,
             reportsLine ? OperationEquivalence::None
                         : OperationEquivalence::IgnoreLocations);
}

/// What `next` adds to the constant that `use` takes. Other ops than these,
/// such as divisions and shuffles, are much cheaper with a constant.
static std::optional<int64_t> getStep(OpOperand &use, Value next) {
  APInt from, to;
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::CmpIOp,
           LLVM::GEPOp>(use.getOwner()) ||
      !matchPattern(use.get(), m_ConstantInt(&from)) ||
      !matchPattern(next, m_ConstantInt(&to)) ||
      from.getBitWidth() != to.getBitWidth())
    return std::nullopt;
  return (to - from).trySExtValue();
}

namespace {

/// A guess at where a repetition starts, and at the ops in each iteration.
struct Candidate {
  size_t getStart(size_t iteration) const { return start + iteration * period; }

  size_t start, period;
};

class RepetitionFinder {
public:
  RepetitionFinder(Block &block, uint64_t minBodySize, uint64_t minTotalSize);

  size_t getNumOps() const { return ops.size(); }
  /// The repetition with the shortest period that starts at op `start`.
  std::optional<Repetition> findAt(size_t start) const;

private:
  using Evolutions = SmallVector<Evolution, 0>;

  std::optional<Repetition> match(Candidate candidate, size_t count) const;
  /// Compares `iteration` with the one after it.
  std::optional<Evolutions> compare(Candidate candidate,
                                    size_t iteration) const;
  std::optional<Evolution> compare(Candidate candidate, size_t iteration,
                                   OpOperand &use, Value next) const;

  uint64_t minBodySize, minTotalSize;
  SmallVector<Operation *> ops;
  /// For each op and for the end: the values and the instructions before it.
  SmallVector<size_t> valuesBefore{0};
  SmallVector<uint64_t> sizeBefore{0};
  /// For each op, the place of the last op that uses it.
  SmallVector<size_t> lastUsers;
  DenseMap<Value, size_t> numbers;
};

} // namespace

RepetitionFinder::RepetitionFinder(Block &block, uint64_t minBodySize,
                                   uint64_t minTotalSize)
    : minBodySize(minBodySize), minTotalSize(minTotalSize),
      ops(llvm::make_pointer_range(block.without_terminator())) {
  auto number = [&](ValueRange values) {
    for (Value value : values)
      numbers.try_emplace(value, numbers.size());
  };
  DenseMap<Operation *, size_t> places;
  for (auto [place, op] : llvm::enumerate(ops)) {
    places[op] = place;
    op->walk([&](Operation *nested) { number(nested->getResults()); });
    op->walk([&](Block *nested) { number(nested->getArguments()); });
    valuesBefore.push_back(numbers.size());
    sizeBefore.push_back(sizeBefore.back() + estimateSize(op));
  }
  for (Operation *op : ops) {
    size_t &last = lastUsers.emplace_back(0);
    for (Operation *user : op->getUsers())
      last = std::max(last, places.lookup_or(block.findAncestorOpInBlock(*user),
                                             ops.size()));
  }
}

std::optional<Evolution> RepetitionFinder::compare(Candidate candidate,
                                                   size_t iteration,
                                                   OpOperand &use,
                                                   Value next) const {
  auto from = numbers.find(use.get()), to = numbers.find(next);
  if (to == numbers.end() || to->second < valuesBefore[candidate.start]) {
    if (use.get() == next)
      return Evolution{Evolution::Invariant};
    if (std::optional<int64_t> step = getStep(use, next))
      return Evolution{Evolution::Stepped, *step};
    return std::nullopt;
  }
  size_t first = valuesBefore[candidate.getStart(iteration)];
  size_t defined = valuesBefore[candidate.getStart(iteration + 1)] - first;
  if (from == numbers.end() || to->second != from->second + defined ||
      to->second < first)
    return std::nullopt;
  return Evolution{from->second < first ? Evolution::Carried
                                        : Evolution::Local};
}

std::optional<RepetitionFinder::Evolutions>
RepetitionFinder::compare(Candidate candidate, size_t iteration) const {
  size_t end = candidate.getStart(iteration + 2);
  if (end > ops.size())
    return std::nullopt;
  Evolutions evolutions;
  for (size_t place : llvm::seq(candidate.getStart(iteration),
                                candidate.getStart(iteration + 1))) {
    Operation *op = ops[place], *next = ops[place + candidate.period];
    if (lastUsers[place] >= end || !areAlike(op, next))
      return std::nullopt;
    for (auto [use, nextUse] :
         llvm::zip_equal(getNestedOperands(op), getNestedOperands(next))) {
      std::optional<Evolution> evolution =
          compare(candidate, iteration, *use, nextUse->get());
      if (!evolution)
        return std::nullopt;
      evolutions.push_back(*evolution);
    }
  }
  return evolutions;
}

/// The longest repetition of `candidate`, if it has `count` iterations or more.
std::optional<Repetition> RepetitionFinder::match(Candidate candidate,
                                                  size_t count) const {
  // Starting at the far end rejects a repetition that is too short at once.
  std::optional<Evolutions> evolutions = compare(candidate, count - 2);
  if (!evolutions)
    return std::nullopt;
  for (size_t iteration : llvm::seq(count - 2))
    if (compare(candidate, iteration) != evolutions)
      return std::nullopt;
  while (compare(candidate, count - 1) == evolutions)
    ++count;
  return Repetition{llvm::to_vector<0>(ArrayRef(ops).slice(
                        candidate.start, count * candidate.period)),
                    candidate.period, std::move(*evolutions)};
}

std::optional<Repetition> RepetitionFinder::findAt(size_t start) const {
  // The bound on the period keeps the search linear in the size of the block.
  constexpr size_t longestPeriod = 4096;
  size_t longest = std::min(longestPeriod, (ops.size() - start) /
                                               costs::fewestRerolledIterations);
  for (size_t period = 1; period <= longest; ++period) {
    uint64_t size = sizeBefore[start + period] - sizeBefore[start];
    if (size < minBodySize)
      continue;
    size_t count = std::max<size_t>(costs::fewestRerolledIterations,
                                    llvm::divideCeil(minTotalSize, size));
    if (std::optional<Repetition> found = match({start, period}, count))
      return found;
  }
  return std::nullopt;
}

SmallVector<Repetition, 0> simt::findRepetitions(Block &block,
                                                 uint64_t minBodySize,
                                                 uint64_t minTotalSize) {
  if (llvm::sum_of(llvm::map_range(llvm::make_pointer_range(block),
                                   estimateSize)) < minTotalSize)
    return {};
  // An iteration may start at any of its ops, so few places need to be tried.
  size_t stride = std::max<size_t>(minBodySize / 8, 1);
  RepetitionFinder finder(block, minBodySize, minTotalSize);
  SmallVector<Repetition, 0> repetitions;
  for (size_t start = 0; start < finder.getNumOps();) {
    std::optional<Repetition> found = finder.findAt(start);
    start += found ? found->ops.size() : stride;
    if (found)
      repetitions.push_back(std::move(*found));
  }
  return repetitions;
}
