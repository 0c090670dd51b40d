//===- Scalarize.cpp - Per-thread vectors to registers --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each op on vectors is replaced by ops on scalars and a vector.from_elements
// of their results, which later ops look through. The few that are still used
// at the end feed ops that want a real vector, such as stores.
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/SIMT/Transforms/Builders.h"
#include "kiln/Dialect/SIMT/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace kiln::simt {
#define GEN_PASS_DEF_SCALARIZEPASS
#include "kiln/Dialect/SIMT/Transforms/Passes.h.inc"
} // namespace kiln::simt

using namespace mlir;
using namespace kiln;
using namespace kiln::simt;

using Scalars = SmallVector<Value, 8>;

/// The number of elements; a scalar has one.
static int64_t getLength(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getNumElements() : 1;
}

/// `length` elements of `type`; a scalar if that is one.
static Type getPieceType(Type type, int64_t length) {
  Type element = getElementTypeOrSelf(type);
  return length == 1 ? element : VectorType::get(length, element);
}

/// How many elements of `type` share a 32-bit register.
static int64_t getElementsPerWord(Type type) {
  Type element = getElementTypeOrSelf(type);
  unsigned bits = element.isIntOrFloat() ? element.getIntOrFloatBitWidth() : 0;
  if ((bits == 8 || bits == 16) && getLength(type) * bits % 32 == 0)
    return 32 / bits;
  return 1;
}

/// Whether chips have an instruction for `op` on two elements at once. LLVM
/// splits the pair again for those that lack it.
static bool worksOnPairs(Operation *op) {
  Type result = getElementTypeOrSelf(op->getResult(0));
  if (isa<arith::ExtFOp>(op))
    return getElementTypeOrSelf(op->getOperand(0)).isFloat(8);
  if (isa<arith::TruncFOp>(op))
    return getElementTypeOrSelf(op->getOperand(0)).isF32();
  if (isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op))
    return result.isInteger(16);
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return result.isFloat(16) &&
           !isa<VectorType>(select.getCondition().getType());
  return result.isFloat(16) &&
         isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::NegFOp,
             arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp,
             arith::MinNumFOp, math::AbsFOp, math::FmaOp>(op);
}

static bool isElementwise(Operation *op) {
  return op->hasTrait<OpTrait::Scalarizable>() ||
         isa<MathOp, LLVM::GEPOp, LLVM::PtrToIntOp, LLVM::IntToPtrOp,
             LLVM::ICmpOp, LLVM::SelectOp>(op);
}

static int64_t getFirst(ArrayAttr integers) {
  return cast<IntegerAttr>(integers[0]).getInt();
}

namespace {
class Scalarizer {
public:
  explicit Scalarizer(Operation *root)
      : root(root), b(root->getLoc(), root->getContext()) {}

  void run();

private:
  Scalars unpack(Value value);
  Value pack(Type type, ArrayRef<Value> scalars);
  Scalars split(Value value, int64_t pieceLength);
  Value gather(Type type, ArrayRef<Value> scalars);

  void splitArgument(BlockArgument argument);
  void splitIncomingValues(BlockArgument argument);
  void splitOp(Operation *op);
  void splitElementwise(Operation *op);
  Scalars expand(Operation *op);
  Scalars expand(arith::ConstantOp op);
  Scalars expand(vector::BitCastOp op);
  Scalars expand(vector::ExtractOp op);
  Scalars expand(vector::InsertOp op);
  Scalars expand(vector::ShuffleOp op);
  Value isAt(OpFoldResult position, int64_t index);

  Operation *root;
  ImplicitLocOpBuilder b;
  /// The elements of the vectors that stay.
  DenseMap<Value, Scalars> unpacked;
  SmallVector<vector::FromElementsOp> standIns;
};
} // namespace

/// Narrow elements are reached through whole words, so that the code generator
/// sees which of them share a register.
Scalars Scalarizer::unpack(Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  if (!type)
    return {value};
  if (auto source = value.getDefiningOp<vector::FromElementsOp>())
    return source.getElements();
  if (auto known = unpacked.find(value); known != unpacked.end())
    return known->second;

  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointAfterValue(value);
  int64_t perWord = getElementsPerWord(type);
  Scalars scalars;
  if (perWord == 1 || perWord == getLength(type)) {
    llvm::append_range(scalars,
                       vector::ToElementsOp::create(b, value).getElements());
    return unpacked[value] = scalars;
  }
  Value words = vector::BitCastOp::create(
      b, VectorType::get(getLength(type) / perWord, b.getI32Type()), value);
  for (Value word : vector::ToElementsOp::create(b, words).getElements()) {
    Value piece = vector::BitCastOp::create(
        b, getPieceType(type, perWord),
        pack(VectorType::get(1, word.getType()), word));
    llvm::append_range(scalars,
                       vector::ToElementsOp::create(b, piece).getElements());
  }
  return unpacked[value] = scalars;
}

/// The inverse of unpack().
Value Scalarizer::pack(Type type, ArrayRef<Value> scalars) {
  if (!isa<VectorType>(type))
    return scalars.front();
  auto origin = scalars.front().getDefiningOp<vector::ToElementsOp>();
  if (origin && llvm::equal(origin.getElements(), scalars))
    return origin.getSource();

  int64_t perWord = getElementsPerWord(type);
  if (perWord == 1 || perWord == getLength(type))
    return vector::FromElementsOp::create(b, type, scalars);
  Scalars words;
  for (; !scalars.empty(); scalars = scalars.drop_front(perWord)) {
    Value piece =
        pack(getPieceType(type, perWord), scalars.take_front(perWord));
    Value word =
        vector::BitCastOp::create(b, VectorType::get(1, b.getI32Type()), piece);
    words.push_back(unpack(word).front());
  }
  auto wordsType = VectorType::get(std::ssize(words), b.getI32Type());
  return vector::BitCastOp::create(b, type, pack(wordsType, words));
}

Scalars Scalarizer::split(Value value, int64_t pieceLength) {
  Scalars scalars = unpack(value);
  Type pieceType = getPieceType(value.getType(), pieceLength);
  Scalars pieces;
  for (size_t first = 0; first < scalars.size(); first += pieceLength)
    pieces.push_back(
        pack(pieceType, ArrayRef(scalars).slice(first, pieceLength)));
  return pieces;
}

/// A stand-in for the value of `type` that `scalars` make up.
Value Scalarizer::gather(Type type, ArrayRef<Value> scalars) {
  if (!isa<VectorType>(type))
    return scalars.front();
  return standIns.emplace_back(
      vector::FromElementsOp::create(b, type, scalars));
}

/// Adds arguments of one register each to the block, to stand for `argument`.
void Scalarizer::splitArgument(BlockArgument argument) {
  Type type = argument.getType();
  int64_t pieceLength = getElementsPerWord(type);
  Block *block = argument.getOwner();
  b.setInsertionPointToStart(block);
  Scalars scalars;
  while (std::ssize(scalars) < getLength(type))
    scalars.append(unpack(block->addArgument(getPieceType(type, pieceLength),
                                             argument.getLoc())));
  argument.replaceAllUsesWith(gather(type, scalars));
}

static SuccessorOperands getPassedValues(BlockOperand &edge) {
  return cast<BranchOpInterface>(edge.getOwner())
      .getSuccessorOperands(edge.getOperandNumber());
}

/// Passes values for the arguments that splitArgument() added.
void Scalarizer::splitIncomingValues(BlockArgument argument) {
  for (BlockOperand &edge : argument.getOwner()->getUses()) {
    b.setInsertionPoint(edge.getOwner());
    SuccessorOperands values = getPassedValues(edge);
    values.append(split(values[argument.getArgNumber()],
                        getElementsPerWord(argument.getType())));
  }
}

static void eraseArgument(BlockArgument argument) {
  for (BlockOperand &edge : argument.getOwner()->getUses())
    getPassedValues(edge).erase(argument.getArgNumber());
  argument.getOwner()->eraseArgument(argument.getArgNumber());
}

void Scalarizer::splitElementwise(Operation *op) {
  int64_t length = getLength(op->getResult(0).getType());
  int64_t pieceLength = length % 2 == 0 && worksOnPairs(op) ? 2 : 1;
  SmallVector<Scalars> operands;
  for (Value operand : op->getOperands())
    operands.push_back(isa<VectorType>(operand.getType())
                           ? split(operand, pieceLength)
                           : Scalars(length / pieceLength, operand));

  SmallVector<Scalars> results(op->getNumResults());
  for (int64_t index : llvm::seq(length / pieceLength)) {
    Operation *piece = b.clone(*op);
    for (auto [operand, pieces] : llvm::zip(piece->getOpOperands(), operands))
      operand.set(pieces[index]);
    for (auto [result, scalars] : llvm::zip(piece->getResults(), results)) {
      result.setType(getPieceType(result.getType(), pieceLength));
      llvm::append_range(scalars, unpack(result));
    }
  }
  for (auto [result, scalars] : llvm::zip(op->getResults(), results))
    result.replaceAllUsesWith(gather(result.getType(), scalars));
}

Scalars Scalarizer::expand(arith::ConstantOp op) {
  auto elements = dyn_cast<DenseElementsAttr>(op.getValue());
  if (!elements)
    return {};
  Scalars scalars;
  for (TypedAttr element : elements.getValues<TypedAttr>())
    scalars.push_back(elements.isSplat() && !scalars.empty()
                          ? scalars.front()
                          : arith::ConstantOp::create(b, element).getResult());
  return scalars;
}

Scalars Scalarizer::expand(vector::BitCastOp op) {
  VectorType from = op.getSourceVectorType();
  VectorType to = op.getResultVectorType();
  if (from.getElementType().isIndex() || to.getElementType().isIndex())
    return {};
  int64_t fromBits = from.getElementTypeBitWidth();
  int64_t toBits = to.getElementTypeBitWidth();
  int64_t chunkBits =
      std::lcm(std::lcm(fromBits, toBits), getBitWidth(to) % 32 ? 1 : 32);
  Scalars source = unpack(op.getSource());
  Scalars scalars;
  for (ArrayRef<Value> rest = source; !rest.empty();
       rest = rest.drop_front(chunkBits / fromBits)) {
    Value chunk =
        pack(VectorType::get(chunkBits / fromBits, from.getElementType()),
             rest.take_front(chunkBits / fromBits));
    llvm::append_range(
        scalars,
        unpack(vector::BitCastOp::create(
            b, VectorType::get(chunkBits / toBits, to.getElementType()),
            chunk)));
  }
  return scalars;
}

Value Scalarizer::isAt(OpFoldResult position, int64_t index) {
  return arith::CmpIOp::create(b, arith::CmpIPredicate::eq,
                               cast<Value>(position),
                               arith::ConstantIndexOp::create(b, index));
}

Scalars Scalarizer::expand(vector::ExtractOp op) {
  Scalars scalars = unpack(op.getSource());
  if (op.getNumIndices() == 0)
    return scalars;
  // A negative index gives poison, for which any element will do.
  if (!op.hasDynamicPosition())
    return {scalars[std::max<int64_t>(op.getStaticPosition()[0], 0)]};
  Value result = scalars.front();
  for (int64_t index : llvm::seq<int64_t>(1, std::ssize(scalars)))
    result = arith::SelectOp::create(b, isAt(op.getMixedPosition()[0], index),
                                     scalars[index], result);
  return {result};
}

Scalars Scalarizer::expand(vector::InsertOp op) {
  if (op.getNumIndices() == 0)
    return unpack(op.getValueToStore());
  Value value = unpack(op.getValueToStore()).front();
  Scalars scalars = unpack(op.getDest());
  for (auto [index, scalar] : llvm::enumerate(scalars)) {
    auto at = static_cast<int64_t>(index);
    if (op.hasDynamicPosition())
      scalar = arith::SelectOp::create(b, isAt(op.getMixedPosition()[0], at),
                                       value, scalar);
    else if (op.getStaticPosition()[0] == at)
      scalar = value;
  }
  return scalars;
}

Scalars Scalarizer::expand(vector::ShuffleOp op) {
  Scalars both = unpack(op.getV1());
  both.append(unpack(op.getV2()));
  Scalars scalars;
  for (int64_t index : op.getMask())
    scalars.push_back(both[std::max<int64_t>(index, 0)]);
  return scalars;
}

/// The elements of `op`'s results; none if it stays as it is.
Scalars Scalarizer::expand(Operation *op) {
  Type type = op->getResult(0).getType();
  return TypeSwitch<Operation *, Scalars>(op)
      .Case<arith::ConstantOp, vector::BitCastOp, vector::ExtractOp,
            vector::InsertOp, vector::ShuffleOp>(
          [&](auto typed) { return expand(typed); })
      .Case([&](vector::FromElementsOp from) { return from.getElements(); })
      .Case<vector::ToElementsOp, vector::ShapeCastOp>(
          [&](auto) { return unpack(op->getOperand(0)); })
      .Case([&](vector::BroadcastOp broadcast) {
        Scalars scalars = unpack(broadcast.getSource());
        scalars.resize(getLength(type), scalars.front());
        return scalars;
      })
      .Case([&](vector::ExtractStridedSliceOp slice) {
        Scalars scalars = unpack(slice.getSource());
        return Scalars(ArrayRef(scalars).slice(getFirst(slice.getOffsets()),
                                               getLength(type)));
      })
      .Case([&](vector::InsertStridedSliceOp slice) {
        Scalars scalars = unpack(slice.getDest());
        llvm::copy(unpack(slice.getValueToStore()),
                   scalars.begin() + getFirst(slice.getOffsets()));
        return scalars;
      })
      .Case([&](vector::InterleaveOp interleave) {
        Scalars even = unpack(interleave.getLhs());
        Scalars scalars;
        for (auto [lhs, rhs] : llvm::zip(even, unpack(interleave.getRhs())))
          scalars.append({lhs, rhs});
        return scalars;
      })
      .Case([&](vector::StepOp) {
        Scalars scalars;
        for (int64_t index : llvm::seq(getLength(type)))
          scalars.push_back(arith::ConstantIndexOp::create(b, index));
        return scalars;
      })
      .Case<ub::PoisonOp, LLVM::PoisonOp, LLVM::ZeroOp>([&](auto) {
        Value scalar = b.clone(*op)->getResult(0);
        scalar.setType(getElementTypeOrSelf(type));
        return Scalars(getLength(type), scalar);
      })
      .Default(Scalars());
}

void Scalarizer::splitOp(Operation *op) {
  b.setLoc(op->getLoc());
  b.setInsertionPoint(op);
  if (isElementwise(op))
    return splitElementwise(op);
  Scalars scalars = expand(op);
  if (scalars.empty())
    return;
  if (isa<vector::ToElementsOp>(op))
    return op->replaceAllUsesWith(scalars);
  Value result = op->getResult(0);
  result.replaceAllUsesWith(gather(result.getType(), scalars));
}

static void eraseDeadOps(Operation *root) {
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op->getNumResults() != 0 && isOpTriviallyDead(op))
      op->erase();
  });
}

void Scalarizer::run() {
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (op->getNumResults() != 0 &&
        (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<VectorType>) ||
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<VectorType>)))
      ops.push_back(op);
  });
  SmallVector<BlockArgument> arguments;
  root->walk([&](Block *block) {
    for (BlockArgument argument : block->getArguments())
      if (!block->isEntryBlock() && isa<VectorType>(argument.getType()))
        arguments.push_back(argument);
  });

  for (BlockArgument argument : arguments)
    splitArgument(argument);
  for (Operation *op : ops)
    splitOp(op);
  for (BlockArgument argument : arguments)
    splitIncomingValues(argument);
  for (vector::FromElementsOp standIn : standIns) {
    // Packing pointers or whole words again would change nothing.
    if (getElementsPerWord(standIn.getType()) == 1)
      continue;
    b.setInsertionPoint(standIn);
    standIn.replaceAllUsesWith(
        pack(standIn.getType(), Scalars(standIn.getElements())));
  }
  llvm::for_each(arguments, eraseArgument);
  eraseDeadOps(root);
}

namespace {
struct ScalarizePass : simt::impl::ScalarizePassBase<ScalarizePass> {
  void runOnOperation() override { Scalarizer(getOperation()).run(); }
};
} // namespace
