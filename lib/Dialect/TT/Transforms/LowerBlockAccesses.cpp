//===- LowerBlockAccesses.cpp - Block pointers and descriptors ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A one-to-many type conversion: a block pointer or a descriptor becomes its
// scalar fields, which upstream's patterns carry through control flow. Pointers
// and masks are built afresh at each access, so only scalars are live in
// between.
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/TT/Transforms/DescriptorContract.h"
#include "kiln/Dialect/TT/Transforms/Passes.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"

#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Transforms/DialectConversion.h"
#include "llvm/Support/FormatVariadic.h"

namespace kiln::tt {
#define GEN_PASS_DEF_LOWERBLOCKACCESSESPASS
#include "kiln/Dialect/TT/Transforms/Passes.h.inc"
} // namespace kiln::tt

using namespace mlir;
using namespace kiln;
using namespace kiln::tt;
using arith::CmpIPredicate;

//===----------------------------------------------------------------------===//
// Fields
//===----------------------------------------------------------------------===//

namespace {
/// The fields of a converted value, in their order. All integers are i64.
struct BlockFields {
  BlockFields(ValueRange fields, size_t rank)
      : base(fields.front()), shape(fields.slice(1, rank)),
        strides(fields.slice(1 + rank, rank)),
        rest(fields.drop_front(1 + 2 * rank)) {}

  ValueRange getBlockPointerOffsets() const { return rest; }
  Value getDescriptorPadsWithNaN() const { return rest[0]; }
  Value getDescriptorRoundsToTF32() const { return rest[1]; }

  Value base;
  ValueRange shape;
  ValueRange strides;
  ValueRange rest;
};

struct Addresses {
  Value pointers;
  /// Null if no dimension is checked.
  Value mask;
};
} // namespace

static void getFieldTypes(Type type, SmallVectorImpl<Type> &fields) {
  Builder builder(type.getContext());
  if (auto descriptor = dyn_cast<TensorDescType>(type)) {
    fields.push_back(getBasePointerType(type));
    fields.append(2 * descriptor.getBlockType().getRank(),
                  builder.getI64Type());
    fields.append(2, builder.getI1Type());
  } else if (isBlockPointer(type)) {
    fields.push_back(getBasePointerType(type));
    fields.append(3 * getShape(getPointeeType(type)).size(),
                  builder.getI64Type());
  } else {
    fields.push_back(type);
  }
}

/// The fields that an op's operands give: a base, and then integers.
static SmallVector<Value> widenFields(TileBuilder &b, ValueRange operands) {
  SmallVector<Value> fields = {operands.front()};
  for (Value integer : operands.drop_front())
    fields.push_back(b.toI64(integer));
  return fields;
}

//===----------------------------------------------------------------------===//
// Addresses
//===----------------------------------------------------------------------===//

/// `size` consecutive i64 indices from `start`.
static Value countFrom(TileBuilder &b, Value start, int64_t size) {
  Value range = MakeRangeOp::create(b, 0, static_cast<int32_t>(size));
  range = b.toI64(range);
  return arith::AddIOp::create(b, b.stretch(b.toI64(start), size), range);
}

static SmallVector<Value> getBlockIndices(TileBuilder &b, ValueRange starts,
                                          ArrayRef<int64_t> shape) {
  SmallVector<Value> indices;
  for (auto [start, size] : llvm::zip_equal(starts, shape))
    indices.push_back(countFrom(b, start, size));
  return indices;
}

/// Addresses every combination of `indices`, which has a tile of rank one for
/// each dimension.
static Addresses getAddresses(TileBuilder &b, const BlockFields &view,
                              ArrayRef<Value> indices,
                              ArrayRef<int32_t> checkedDims) {
  auto shape = llvm::map_to_vector(
      indices, [](Value line) { return getShape(line.getType()).front(); });
  Addresses addresses = {b.stretch(view.base, shape), {}};
  for (auto [dim, line] : llvm::enumerate(indices)) {
    Value stride = b.stretch(view.strides[dim], shape[dim]);
    Value offsets =
        b.spread(arith::MulIOp::create(b, line, stride), dim, shape);
    addresses.pointers = AddPtrOp::create(b, addresses.pointers, offsets);
    if (!llvm::is_contained(checkedDims, static_cast<int32_t>(dim)))
      continue;
    Value afterStart = b.compare(CmpIPredicate::sge, line, 0);
    Value beforeEnd = arith::CmpIOp::create(
        b, CmpIPredicate::slt, line, b.stretch(view.shape[dim], shape[dim]));
    Value inside =
        b.spread(arith::AndIOp::create(b, afterStart, beforeEnd), dim, shape);
    addresses.mask = b.both(addresses.mask, inside);
  }
  return addresses;
}

/// For a load or a store through a block pointer.
template <typename Op>
static Addresses getBlockPointerAddresses(TileBuilder &b, Op op,
                                          ValueRange fields) {
  ArrayRef<int64_t> shape = getShape(getPointeeType(op.getPtr().getType()));
  BlockFields view(fields, shape.size());
  return getAddresses(b, view,
                      getBlockIndices(b, view.getBlockPointerOffsets(), shape),
                      op.getBoundaryCheck());
}

/// For any access through a descriptor.
template <typename Op>
static Addresses getDescriptorAddresses(TileBuilder &b, Op op,
                                        ValueRange fields) {
  ArrayRef<int64_t> shape = op.getDesc().getType().getBlockType().getShape();
  SmallVector<Value> indices;
  if constexpr (llvm::is_one_of<Op, DescriptorGatherOp,
                                DescriptorScatterOp>::value)
    indices = {b.toI64(op.getRows()), countFrom(b, op.getColumn(), shape[1])};
  else
    indices = getBlockIndices(b, op.getIndices(), shape);
  return getAddresses(b, BlockFields(fields, shape.size()), indices,
                      llvm::to_vector(llvm::seq<int32_t>(shape.size())));
}

//===----------------------------------------------------------------------===//
// Ops: each `lower` gets its operands' fields, and returns its result's
//===----------------------------------------------------------------------===//

using Fields = SmallVector<Value>;
using Operands = ArrayRef<ValueRange>;

static Fields lower(TileBuilder &b, MakeTensorPtrOp op, Operands) {
  return widenFields(b, op.getOperands());
}

static Fields lower(TileBuilder &b, MakeTensorDescOp op, Operands) {
  Fields fields = widenFields(b, op.getOperands());
  fields.push_back(b.constant(b.getI1Type(), op.getPadding() == Padding::NaN));
  fields.push_back(b.constant(b.getI1Type(), false));
  return fields;
}

/// A descriptor argument, which `expandDescriptorArguments` casts from its
/// parameters.
static Fields lower(TileBuilder &b, UnrealizedConversionCastOp op, Operands) {
  Fields fields = widenFields(b, op.getInputs().drop_back(2));
  for (Value option : op.getInputs().take_back(2))
    fields.push_back(b.compare(CmpIPredicate::ne, option, 0));
  return fields;
}

static Fields lower(TileBuilder &b, AdvanceOp op, Operands operands) {
  Fields fields(operands.front());
  for (auto [offset, step] : llvm::zip_equal(
           MutableArrayRef(fields).take_back(op.getOffsets().size()),
           op.getOffsets()))
    offset = arith::AddIOp::create(b, offset, b.toI64(step));
  return fields;
}

static Fields lower(TileBuilder &b, arith::SelectOp op, Operands operands) {
  Fields fields;
  for (auto [onTrue, onFalse] : llvm::zip_equal(operands[1], operands[2]))
    fields.push_back(
        arith::SelectOp::create(b, op.getCondition(), onTrue, onFalse));
  return fields;
}

static Fields lower(TileBuilder &b, ub::PoisonOp op, Operands) {
  SmallVector<Type> types;
  getFieldTypes(op.getType(), types);
  return llvm::map_to_vector<6>(
      types, [&](Type type) -> Value { return ub::PoisonOp::create(b, type); });
}

static Fields lower(TileBuilder &b, LoadOp op, Operands operands) {
  auto [pointers, mask] = getBlockPointerAddresses(b, op, operands.front());
  Value other = mask && op.getPadding() == Padding::NaN
                    ? b.notANumber(op.getType())
                    : Value();
  return {LoadOp::create(b, pointers, mask, other, op.getCache(), op.getEvict(),
                         op.getIsVolatile())};
}

static Fields lower(TileBuilder &b, StoreOp op, Operands operands) {
  auto [pointers, mask] = getBlockPointerAddresses(b, op, operands.front());
  StoreOp::create(b, pointers, op.getValue(), mask, op.getCache(),
                  op.getEvict());
  return {};
}

/// Rounds f32s to the nearest tf32, and a tie to the even one. A carry out of
/// the fraction is right, also into infinity.
static Value roundToTF32(TileBuilder &b, Value numbers) {
  constexpr int64_t droppedBits = 13, unit = 1 << droppedBits;
  Value bits = b.bitcast(numbers, b.getI32Type());
  Value isOdd =
      b.binary<arith::AndIOp>(b.binary<arith::ShRUIOp>(bits, droppedBits), 1);
  bits = b.binary<arith::AddIOp>(b.binary<arith::AddIOp>(bits, unit / 2 - 1),
                                 isOdd);
  Value rounded =
      b.bitcast(b.binary<arith::AndIOp>(bits, -unit), b.getF32Type());
  Value isNaN =
      arith::CmpFOp::create(b, arith::CmpFPredicate::UNO, numbers, numbers);
  return arith::SelectOp::create(b, isNaN, numbers, rounded);
}

template <typename Op>
  requires llvm::is_one_of<Op, DescriptorLoadOp, DescriptorGatherOp>::value
static Fields lower(TileBuilder &b, Op op, Operands operands) {
  auto [pointers, mask] = getDescriptorAddresses(b, op, operands.front());
  Type type = getPointeeType(pointers.getType());
  BlockFields view(operands.front(), getShape(type).size());
  Value other;
  if (isa<FloatType>(getElementTypeOrSelf(type))) {
    Value nan = b.notANumber(type);
    other = arith::SelectOp::create(b, view.getDescriptorPadsWithNaN(), nan,
                                    b.constant(type, 0));
  }
  auto load = LoadOp::create(b, pointers, mask, other);
  if constexpr (std::is_same_v<Op, DescriptorLoadOp>) {
    load.setCache(op.getCache());
    load.setEvict(op.getEvict());
  }
  Value block = load;
  if (getElementTypeOrSelf(type).isF32())
    block = arith::SelectOp::create(b, view.getDescriptorRoundsToTF32(),
                                    roundToTF32(b, block), block);
  return {b.reshape(block, op.getType().getShape())};
}

template <typename Op>
  requires llvm::is_one_of<Op, DescriptorStoreOp, DescriptorScatterOp>::value
static Fields lower(TileBuilder &b, Op op, Operands operands) {
  auto [pointers, mask] = getDescriptorAddresses(b, op, operands.front());
  StoreOp::create(b, pointers,
                  b.reshape(op.getSrc(), getShape(pointers.getType())), mask);
  return {};
}

static AtomicKind getAtomicKind(DescriptorReduceKind kind, Type element) {
  bool isUnsigned = element.isUnsignedInteger();
  switch (kind) {
  case DescriptorReduceKind::Add:
    return element.isInteger() ? AtomicKind::Add : AtomicKind::FAdd;
  case DescriptorReduceKind::Min:
    return isUnsigned ? AtomicKind::UMin : AtomicKind::Min;
  case DescriptorReduceKind::Max:
    return isUnsigned ? AtomicKind::UMax : AtomicKind::Max;
  case DescriptorReduceKind::And:
    return AtomicKind::And;
  case DescriptorReduceKind::Or:
    return AtomicKind::Or;
  case DescriptorReduceKind::Xor:
    return AtomicKind::Xor;
  case DescriptorReduceKind::Inc:
  case DescriptorReduceKind::Dec:
    break;
  }
  llvm_unreachable("refused by checkSupported");
}

static Fields lower(TileBuilder &b, DescriptorReduceOp op, Operands operands) {
  auto [pointers, mask] = getDescriptorAddresses(b, op, operands.front());
  Value value = b.reshape(op.getSrc(), getShape(pointers.getType()));
  auto update = [&](AtomicKind kind, Value where) {
    AtomicRMWOp::create(b, kind, pointers, value, where, Ordering::Relaxed,
                        Scope::Device);
  };
  Type element = op.getDesc().getType().getBlockType().getElementType();
  AtomicKind kind = getAtomicKind(op.getKind(), element);
  if (element.isInteger() || kind == AtomicKind::FAdd) {
    update(kind, mask);
    return {};
  }

  // Floats are ordered as their bits are if positive, else the other way round.
  Type bits =
      IntegerType::get(op.getContext(), element.getIntOrFloatBitWidth());
  pointers = b.bitcast(pointers, PointerType::get(bits));
  value = b.bitcast(value, bits);
  auto whereValueIs = [&](CmpIPredicate comparedToZero) {
    return arith::AndIOp::create(b, mask, b.compare(comparedToZero, value, 0));
  };
  update(kind, whereValueIs(CmpIPredicate::sge));
  update(kind == AtomicKind::Max ? AtomicKind::UMin : AtomicKind::UMax,
         whereValueIs(CmpIPredicate::slt));
  return {};
}

namespace {
template <typename Op>
struct LowerToFields : OpConversionPattern<Op> {
  using OpConversionPattern<Op>::OpConversionPattern;
  using Adaptor = typename OpConversionPattern<Op>::OneToNOpAdaptor;

  LogicalResult
  matchAndRewrite(Op op, Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    TileBuilder b(rewriter, op.getLoc());
    Fields fields = lower(b, op, adaptor.getOperands());
    if (fields.empty())
      rewriter.eraseOp(op);
    else
      rewriter.replaceOpWithMultiple(op, {fields});
    return success();
  }
};
} // namespace

//===----------------------------------------------------------------------===//
// Arguments
//===----------------------------------------------------------------------===//

/// Passes the fields of each descriptor argument, and makes it from them.
static LogicalResult expandDescriptorArguments(FuncOp func) {
  if (llvm::none_of(func.getArgumentTypes(), llvm::IsaPred<TensorDescType>))
    return success();
  TileBuilder builder(OpBuilder::atBlockBegin(&func.front()), func.getLoc());
  auto setParam = [&](BlockArgument argument, const Twine &expression) {
    func.setArgAttr(argument.getArgNumber(), kParamAttrName,
                    builder.getStringAttr(expression));
  };

  SmallVector<BlockArgument> originals(func.getArguments());
  for (auto [index, original] : llvm::enumerate(originals)) {
    std::string self = llvm::formatv("arg({0})", index);
    auto type = dyn_cast<TensorDescType>(original.getType());
    if (!type) {
      setParam(original, self);
      continue;
    }
    auto addField = [&](Type fieldType, const Twine &expression) {
      unsigned place = original.getArgNumber();
      (void)func.insertArgument(place, fieldType, {}, original.getLoc());
      setParam(func.getArgument(place), expression);
      return func.getArgument(place);
    };
    BlockArgument base = addField(getBasePointerType(type), self);
    func.setArgAttr(base.getArgNumber(), kDivisibilityAttrName,
                    builder.getI32IntegerAttr(kDescriptorAlignment));
    Type i32 = builder.getI32Type(), i64 = builder.getI64Type();
    Fields fields = {base};
    for (auto [function, integer] : {std::pair("shape", i32), {"stride", i64}})
      for (int64_t dim : llvm::seq(type.getBlockType().getRank()))
        fields.push_back(addField(
            integer, llvm::formatv("{0}({1},{2})", function, index, dim)));
    Type element = type.getBlockType().getElementType();
    for (auto [function, applies] :
         {std::pair("pads_with_nan", isa<FloatType>(element)),
          {"rounds_to_tf32", element.isF32()}})
      fields.push_back(
          applies ? addField(i32, llvm::formatv("{0}({1})", function, index))
                  : builder.constant(i32, 0));
    original.replaceAllUsesWith(
        UnrealizedConversionCastOp::create(builder, type, fields).getResult(0));
    if (failed(func.eraseArgument(original.getArgNumber())))
      return failure();
  }
  return success();
}

static LogicalResult checkSupported(FuncOp func) {
  if (llvm::any_of(func.getArgumentTypes(), isBlockPointer))
    return func.emitError() << "a block pointer cannot be a kernel's argument";
  WalkResult result = func.walk([](DescriptorReduceOp op) -> WalkResult {
    if (op.getKind() != DescriptorReduceKind::Inc &&
        op.getKind() != DescriptorReduceKind::Dec)
      return WalkResult::advance();
    return op.emitError() << "there is no atomic '"
                          << stringifyEnum(op.getKind()) << "' to compile to";
  });
  return failure(result.wasInterrupted());
}

static LogicalResult lowerBlockAccesses(FuncOp func) {
  if (failed(checkSupported(func)) || failed(expandDescriptorArguments(func)))
    return failure();

  TypeConverter converter;
  converter.addConversion([](Type type, SmallVectorImpl<Type> &fields) {
    getFieldTypes(type, fields);
    return success();
  });
  MLIRContext *context = func.getContext();
  ConversionTarget target(*context);
  target.markUnknownOpDynamicallyLegal(
      [&](Operation *op) { return converter.isLegal(op); });
  RewritePatternSet patterns(context);
  scf::populateSCFStructuralTypeConversions(converter, patterns);
  patterns
      .add<LowerToFields<MakeTensorPtrOp>, LowerToFields<MakeTensorDescOp>,
           LowerToFields<UnrealizedConversionCastOp>, LowerToFields<AdvanceOp>,
           LowerToFields<arith::SelectOp>, LowerToFields<ub::PoisonOp>,
           LowerToFields<LoadOp>, LowerToFields<StoreOp>,
           LowerToFields<DescriptorLoadOp>, LowerToFields<DescriptorGatherOp>,
           LowerToFields<DescriptorStoreOp>, LowerToFields<DescriptorScatterOp>,
           LowerToFields<DescriptorReduceOp>>(converter, context);
  return applyPartialConversion(func, target, std::move(patterns));
}

namespace {
struct LowerBlockAccesses
    : kiln::tt::impl::LowerBlockAccessesPassBase<LowerBlockAccesses> {
  void runOnOperation() override {
    if (failed(lowerBlockAccesses(getOperation())))
      signalPassFailure();
  }
};
} // namespace
