//===- VISAOps.cpp - The visa dialect's verifiers -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/VISA/IR/VISA.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace kiln::visa;

#define GET_OP_CLASSES
#include "kiln/Dialect/VISA/IR/VISAOps.cpp.inc"

//===----------------------------------------------------------------------===//
// Kernels and variables
//===----------------------------------------------------------------------===//

LogicalResult KernelOp::verify() {
  if (!lookupPlatform(getChip(), getLoc()))
    return failure();
  if (getLanes() != 1 && getLanes() != laneCount)
    return emitOpError("needs 1 or 16 lanes");
  // The name is printed between quotes, and Intel's tools name files by it.
  auto isPlain = [](char c) {
    return llvm::isAlnum(c) || StringRef("_$.-").contains(c);
  };
  if (getKernelName().empty() || !llvm::all_of(getKernelName(), isPlain))
    return emitOpError("needs a name of ASCII letters, digits and '_$.-'");

  // With this, the other verifiers can look at the ops behind their operands.
  DenseSet<Operation *> above;
  for (Block &block : getBody()) {
    if (block.getNumArguments() != 0)
      return emitOpError("has a block with arguments");
    for (Operation &op : block) {
      if (op.getDialect() != (*this)->getDialect())
        return op.emitOpError("is not part of vISA");
      for (Value operand : op.getOperands())
        if (!above.contains(operand.getDefiningOp()))
          return op.emitOpError("uses a value that is not defined above it");
      above.insert(&op);
    }
  }
  return success();
}

LogicalResult KernelOp::verifyRegions() {
  auto inputs = llvm::to_vector(getBody().getOps<InputOp>());
  llvm::sort(inputs, [](InputOp a, InputOp b) {
    return a.getOffset() < b.getOffset();
  });
  for (auto [first, second] : llvm::zip(inputs, llvm::drop_begin(inputs)))
    if (second.getOffset() - first.getOffset() <
        Variable(first.getVariable()).getSizeInBytes())
      return second.emitOpError("overlaps the input at byte ")
             << first.getOffset();
  return success();
}

LogicalResult DeclOp::verify() {
  unsigned elementBytes = getBytes(getElementType());
  uint64_t bytes = uint64_t{getCount()} * elementBytes;
  if (bytes == 0 || bytes > maxVariableBytes)
    return emitOpError("has ")
           << bytes << " bytes; a variable has 1 to " << maxVariableBytes;
  unsigned alignment = getBytes(getAlignment());
  unsigned needed = bytes >= registerBytes ? registerBytes : elementBytes;
  if (alignment < needed)
    return emitOpError("must be aligned to ") << needed << " bytes";
  return success();
}

LogicalResult InputOp::verify() {
  if (!getVariable().getDefiningOp<DeclOp>())
    return emitOpError("cannot fill an alias");
  Variable variable(getVariable());
  uint64_t bytes = variable.getSizeInBytes();
  constexpr unsigned registerFileBytes = 128 * registerBytes;
  if (getOffset() < registerBytes || getOffset() + bytes > registerFileBytes)
    return emitOpError("is outside bytes ")
           << registerBytes << " to " << registerFileBytes;
  if (getOffset() % variable.baseAlignment != 0)
    return emitOpError("is at a misaligned offset");
  if (bytes < registerBytes &&
      getOffset() % registerBytes + bytes > registerBytes)
    return emitOpError("is small, and straddles two registers");
  return success();
}

LogicalResult AliasOp::verify() {
  if (!getBase().getDefiningOp<DeclOp>())
    return emitOpError("is an alias of an alias");
  Variable base(getBase());
  uint64_t elementBytes = getBytes(getElementType());
  if (getCount() == 0 ||
      getOffset() + getCount() * elementBytes > base.getSizeInBytes())
    return emitOpError("is not a part of the ")
           << base.getSizeInBytes() << " bytes of its base";
  if (base.getAlignmentAt(getOffset()) < elementBytes)
    return emitOpError("is not aligned to its elements");
  return success();
}

static LogicalResult verifyChannelCount(Operation *op, unsigned count) {
  if (!llvm::isPowerOf2_32(count) || count > maxChannels)
    return op->emitOpError("needs 1, 2, 4, 8, 16 or 32 channels");
  return success();
}

LogicalResult AddressOp::verify() {
  if (!llvm::isPowerOf2_32(getCount()) || getCount() > 16)
    return emitOpError("needs 1, 2, 4, 8 or 16 entries");
  return success();
}

LogicalResult PredicateOp::verify() {
  return verifyChannelCount(*this, getCount());
}

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

static LogicalResult verifyStrides(Operation *op, Strides strides) {
  if (!strides.isEncodable())
    return op->emitOpError("needs powers of two: a row stride up to 32, a "
                           "width up to 16 and a column stride up to 4");
  return success();
}

LogicalResult RegionOp::verify() {
  if (getOffset() >= Variable(getVariable()).count)
    return emitOpError("starts outside its variable");
  return verifyStrides(*this, getStrides());
}

LogicalResult IndirectOp::verify() {
  return verifyStrides(*this, getStrides());
}

LogicalResult ImmediateOp::verify() {
  if (getElementType() == ElementType::BF)
    return emitOpError("cannot have type bf");
  if (!llvm::isUIntN(8 * getBytes(getElementType()), getBits()))
    return emitOpError("has more bits than its type");
  return success();
}

static std::optional<Strides> getStrides(Value operand) {
  if (auto region = operand.getDefiningOp<RegionOp>())
    return region.getStrides();
  if (auto indirect = operand.getDefiningOp<IndirectOp>())
    return indirect.getStrides();
  return std::nullopt;
}

static bool isModified(Value operand) {
  auto region = operand.getDefiningOp<RegionOp>();
  return region && (region.getNegated() || region.getAbsolute());
}

static unsigned countAddresses(Value operand) {
  auto indirect = operand.getDefiningOp<IndirectOp>();
  return indirect ? indirect.getAddress().getDefiningOp<AddressOp>().getCount()
                  : 0;
}

/// Checks the elements that `size` channels of `op` reach through `operand`.
static LogicalResult verifyReach(Operation *op, Value operand, unsigned size) {
  if (operand.getDefiningOp<CountOp>() && size > 8)
    return op->emitOpError("counts more than 8 channels");
  if (unsigned entries = countAddresses(operand); entries > 1 && entries < size)
    return op->emitOpError("needs an address for each channel");
  std::optional<Strides> strides = getStrides(operand);
  if (!strides)
    return success();
  if (strides->width > size)
    return op->emitOpError("has a region wider than its channels");
  auto region = operand.getDefiningOp<RegionOp>();
  if (!region)
    return success();

  Variable variable(region.getVariable());
  unsigned last = region.getOffset() + strides->getOffset(size - 1);
  if (last >= variable.count)
    return op->emitOpError("reaches element ")
           << last << " of a variable of " << variable.count;
  unsigned bytes = getBytes(variable.type);
  if (variable.countRegisters(region.getOffset() * bytes, (last + 1) * bytes) >
      2)
    return op->emitOpError("has a region that spans more than two registers");
  return success();
}

static LogicalResult verifyWritable(Operation *op, Value operand,
                                    unsigned size) {
  if (isa<ImmediateOp, CountOp>(operand.getDefiningOp()) ||
      isModified(operand) || countAddresses(operand) > 1)
    return op->emitOpError("has a destination that can only be read");
  std::optional<Strides> strides = getStrides(operand);
  if (size > 1 && !(strides && strides->isWritable()))
    return op->emitOpError(
        "needs a destination of width 1 and row stride 1, 2 or 4");
  return success();
}

//===----------------------------------------------------------------------===//
// Elementwise instructions
//===----------------------------------------------------------------------===//

/// Checks the channels of `op` against each of its operands.
static LogicalResult verifyChannels(Operation *op, Mask mask, unsigned size) {
  if (failed(verifyChannelCount(op, size)))
    return failure();
  unsigned first = getFirstChannel(mask);
  if (first % size != 0)
    return op->emitOpError("starts at channel ")
           << first << ", which is no multiple of " << size;
  for (Value operand : op->getOperands()) {
    auto predicate = operand.getDefiningOp<PredicateOp>();
    if (predicate && predicate.getCount() < first + size)
      return op->emitOpError("needs a predicate of ")
             << first + size << " channels";
    if (failed(verifyReach(op, operand, size)))
      return failure();
  }
  return success();
}

/// Integers of any sizes mix. Floats do not.
static LogicalResult verifyArithmeticTypes(Operation *op,
                                           ArrayRef<ElementType> types) {
  if (llvm::any_of(types, isFloat) &&
      (!llvm::all_equal(types) || types.front() == ElementType::BF))
    return op->emitOpError("needs integers, or one of hf, f and df throughout");
  return success();
}

namespace {
/// What an opcode takes.
struct Signature {
  unsigned sources;
  /// The types of the destination and the sources, but for a shift's count.
  SmallVector<ElementType, 12> types;
  bool takesModifiers = true;
};
} // namespace

/// Only moves take bytes. Of the instructions on 64-bit integers, pvc has just
/// moves, sums and shifts.
static Signature getSignature(Opcode opcode) {
  using enum ElementType;
  using enum Opcode;
  switch (opcode) {
  case MOV:
    return {1, {UB, UW, UD, UQ, B, W, D, Q, HF, BF, F, DF}};
  case ADD:
    return {2, {UW, UD, UQ, W, D, Q, HF, F, DF}};
  case SEL:
  case MUL:
  case MIN:
  case MAX:
    return {2, {UW, UD, W, D, HF, F, DF}};
  case MAD:
    return {3, {UW, UD, W, D, HF, F, DF}};
  case ADD3:
    return {3, {UW, UD, W, D}};
  case MULH:
    return {2, {UD, D}};
  case NOT:
    return {1, {UW, UD, W, D}, false};
  case AND:
  case OR:
  case XOR:
  case ROL:
    return {2, {UW, UD, W, D}, false};
  case BFN:
    return {3, {UW, UD, W, D}, false};
  case SHL:
    return {2, {UW, UD, UQ, W, D, Q}};
  case SHR:
    return {2, {UW, UD, UQ}};
  case ASR:
    return {2, {W, D, Q}};
  case LZD:
  case FBL:
  case CBIT:
  case BFREV:
    return {1, {UD}, false};
  case RNDD:
  case RNDU:
  case RNDE:
  case RNDZ:
    return {1, {F}};
  case DIVM:
    return {2, {F, DF}, false};
  case SQRTM:
    return {1, {F, DF}, false};
  default:
    return {1, {HF, F}};
  }
}

/// No instruction converts between sizes that are far apart, and bf only to f.
static LogicalResult verifyConversion(AluOp op, ElementType to,
                                      ElementType from) {
  using enum ElementType;
  auto isFar = [](ElementType narrow, ElementType wide) {
    return (narrow == BF && wide != BF && wide != F) ||
           (getBytes(wide) == 8 && (narrow == HF || getBytes(narrow) == 1));
  };
  if (isFar(to, from) || isFar(from, to))
    return op.emitOpError("cannot convert ")
           << stringifyEnum(from) << " to " << stringifyEnum(to);
  return success();
}

LogicalResult AluOp::verify() {
  Opcode opcode = getOpcode();
  Signature signature = getSignature(opcode);
  auto refuse = [&] { return emitOpError() << stringifyEnum(opcode) << " "; };
  if (getSources().size() != signature.sources)
    return refuse() << "needs " << signature.sources << " sources";
  if (!getPredicate() && (getInverted() || opcode == Opcode::SEL))
    return refuse() << "needs a predicate";
  if (getPredicate() && (opcode == Opcode::MIN || opcode == Opcode::MAX))
    return refuse() << "takes no predicate";
  if (!signature.takesModifiers && llvm::any_of(getSources(), isModified))
    return refuse() << "takes no modifiers";
  if ((opcode == Opcode::BFN) != (getTable() && *getTable() < 256))
    return emitOpError("needs a table of 8 bits for bfn, and for no other");
  if (failed(verifyChannels(*this, getMask(), getSize())) ||
      failed(verifyWritable(*this, getDestination(), getSize())))
    return failure();

  SmallVector<ElementType> types = {getElementType(getDestination())};
  llvm::append_range(types, llvm::map_range(getSources(), getElementType));
  if (opcode == Opcode::MOV)
    return verifyConversion(*this, types[0], types[1]);
  if (failed(verifyArithmeticTypes(*this, types)))
    return failure();
  bool isShift = opcode == Opcode::SHR || opcode == Opcode::ASR;
  for (ElementType type : ArrayRef(types).drop_back(isShift))
    if (!llvm::is_contained(signature.types, type))
      return refuse() << "does not take " << stringifyEnum(type);
  return success();
}

LogicalResult CmpOp::verify() {
  if (failed(verifyChannels(*this, getMask(), getSize())))
    return failure();
  ElementType types[] = {getElementType(getLhs()), getElementType(getRhs())};
  for (ElementType type : types)
    if (!llvm::is_contained(getSignature(Opcode::SEL).types, type))
      return emitOpError("does not take ") << stringifyEnum(type);
  return verifyArithmeticTypes(*this, types);
}

LogicalResult LogicOp::verify() {
  using enum Opcode;
  if (!llvm::is_contained({AND, OR, XOR, NOT}, getOpcode()) ||
      getSources().size() != getSignature(getOpcode()).sources)
    return emitOpError("needs 'not' of one predicate, or 'and', 'or' or 'xor' "
                       "of two");
  auto getCount = [](Value value) {
    return value.getDefiningOp<PredicateOp>().getCount();
  };
  if (!llvm::all_equal(llvm::map_range(getOperands(), getCount)))
    return emitOpError("needs predicates of one size");
  return success();
}

LogicalResult AddrAddOp::verify() {
  if (getOffset() >= Variable(getVariable()).getSizeInBytes())
    return emitOpError("starts outside its variable");
  if (getElementType(getDisplacement()) != ElementType::UW)
    return emitOpError("needs a displacement of type uw");
  return verifyReach(*this, getDisplacement(),
                     getDestination().getDefiningOp<AddressOp>().getCount());
}
