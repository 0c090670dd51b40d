//===- Access.cpp - The shape of a memory access --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/Access.h"

#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace kiln;
using namespace mlir;

unsigned kiln::getStorageBytes(Type element) {
  if (isa<tt::PointerType>(element))
    return 8;
  return llvm::divideCeil(element.getIntOrFloatBitWidth(), 8);
}

Value kiln::getAccessedPointers(Operation *op) {
  auto access = dyn_cast<tt::AccessOpInterface>(op);
  return access ? access.getPointers() : Value();
}

bool kiln::writesThrough(Operation *op) {
  Value pointers = getAccessedPointers(op);
  return pointers && hasEffect<MemoryEffects::Write>(op, pointers);
}

bool kiln::isGlobal(Value pointers) {
  return cast<tt::PointerType>(getElementTypeOrSelf(pointers))
             .getAddressSpace() == tt::kGlobalAddressSpace;
}

unsigned kiln::getMaxAccessBytes(Operation *op) {
  const Chip &chip = *simt::getChip(op);
  if (!isa<tt::AtomicRMWOp, tt::AtomicCASOp>(op))
    return chip.maxAccessBytes;
  auto update = dyn_cast<tt::AtomicRMWOp>(op);
  return update && update.getKind() == tt::AtomicKind::FAdd &&
                 op->use_empty() && isGlobal(update.getPtr()) &&
                 isa<Float16Type, BFloat16Type, Float32Type>(
                     getElementTypeOrSelf(update.getValue()))
             ? chip.maxAtomicBytes
             : 0;
}

Value kiln::getAccessMask(Operation *op) {
  auto access = dyn_cast<tt::AccessOpInterface>(op);
  return access ? access.getAccessMask() : Value();
}

IndexBits kiln::getMaskedBits(Operation *op, const AddressAnalysis &analysis) {
  Value mask = getAccessMask(op);
  return mask ? analysis.getForm(mask).getVaryingBits() : 0;
}

Access::Access(Value pointers, const AddressAnalysis &analysis)
    : address(analysis.getForm(pointers)),
      tileBits(allBits(tt::getShape(pointers.getType()))),
      elementBytes(getStorageBytes(
          getElementTypeOrSelf(tt::getPointeeType(pointers.getType())))) {}

SmallVector<IndexBits> Access::getOrder() const {
  // Where no step is known, guess that computed indices stay fairly close, and
  // that a stride given at run time is large.
  constexpr uint64_t computed = 256, strided = uint64_t{1} << 40,
                     unmoving = UINT64_MAX;
  auto getDistance = [&](IndexBits bit) {
    std::optional<int64_t> step = address.getStep(bit).getConstant();
    if (!step)
      return strided;
    if (*step != 0)
      return llvm::AbsoluteValue(*step);
    return address.getVaryingBits() & bit ? computed : unmoving;
  };
  SmallVector<IndexBits> order = getRun();
  size_t runLength = order.size();
  llvm::append_range(order, eachBit(tileBits & ~llvm::sum_of(order)));
  llvm::sort(llvm::drop_begin(order, runLength), [&](IndexBits a, IndexBits b) {
    return std::pair(getDistance(a), a) < std::pair(getDistance(b), b);
  });
  return order;
}

SmallVector<IndexBits> Access::getRun() const {
  SmallVector<IndexBits> run;
  SmallVector<IndexBits> bits = eachBit(tileBits);
  for (int64_t step = elementBytes;; step *= 2) {
    const auto *next = llvm::find_if(bits, [&](IndexBits bit) {
      return address.getStep(bit).getConstant() == step;
    });
    if (next == bits.end())
      return run;
    run.push_back(*next);
  }
}

SmallVector<IndexBits> Access::getUnalignedVector(unsigned maxBytes,
                                                  IndexBits available) const {
  SmallVector<IndexBits> vector;
  for (IndexBits bit : getRun()) {
    if (elementBytes << (vector.size() + 1) > maxBytes || !(bit & available) ||
        (bit & address.irregular))
      break;
    vector.push_back(bit);
  }
  return vector;
}

SmallVector<IndexBits> Access::getVector(unsigned maxBytes,
                                         IndexBits available) const {
  SmallVector<IndexBits> vector = getUnalignedVector(maxBytes, available);
  while (!vector.empty() && address.getAlignment(llvm::sum_of(vector)) <
                                llvm::Log2_32(elementBytes) + vector.size())
    vector.pop_back();
  return vector;
}

bool Access::isLoadedByWords(unsigned maxBytes, IndexBits available) const {
  return elementBytes == 2 && getVector(maxBytes, available).empty() &&
         getUnalignedVector(maxBytes, available).size() >= 3;
}

/// Whether `index` is a remainder that never reaches `bound`.
static bool wrapsBefore(Value index, uint64_t bound) {
  Operation *op = index.getDefiningOp();
  APInt modulus;
  return isa_and_present<arith::RemSIOp, arith::RemUIOp>(op) &&
         matchPattern(op->getOperand(1), m_ConstantInt(&modulus)) &&
         modulus.ult(bound);
}

bool Access::isContinuedByNextProgram() const {
  constexpr uint64_t shortRowBytes = 256;
  SmallVector<IndexBits> run = getRun();
  uint64_t rowBytes = uint64_t{elementBytes} << run.size();
  // A guess: what is no argument or counter comes from the program's number.
  auto stepsByRow = [&](const Polynomial::Term &term) {
    return term.coefficient == rowBytes && term.factors.size() == 1 &&
           !isa<BlockArgument>(term.factors.front()->origin);
  };
  auto wrapsSoon = [&](const Polynomial::Term &term) {
    return term.coefficient == elementBytes && term.factors.size() == 1 &&
           wrapsBefore(term.factors.front()->origin,
                       shortRowBytes / elementBytes);
  };
  return !run.empty() && rowBytes <= shortRowBytes &&
         (address.getVaryingBits() & ~llvm::sum_of(run)) &&
         llvm::any_of(address.base.getTerms(), stepsByRow) &&
         llvm::none_of(address.base.getTerms(), wrapsSoon);
}
