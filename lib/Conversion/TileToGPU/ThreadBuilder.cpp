//===- ThreadBuilder.cpp - Builds one thread's share of a tile op ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ThreadBuilder.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

#include <map>

using namespace kiln;
using namespace mlir;

SmallVector<IndexBits> kiln::eachIndex(IndexBits bits) {
  return combineBits(eachBit(bits));
}

Fragment Fragment::build(const Layout &layout,
                         function_ref<Value(IndexBits)> getElement) {
  Fragment fragment{layout, {}};
  for (IndexBits index : eachIndex(layout.span(Level::Register)))
    fragment.registers.push_back(getElement(index));
  return fragment;
}

//===----------------------------------------------------------------------===//
// Vectors and scalars
//===----------------------------------------------------------------------===//

SmallVector<Value> ThreadBuilder::getElements(Value scalarOrVector) {
  auto type = dyn_cast<VectorType>(scalarOrVector.getType());
  if (!type)
    return {scalarOrVector};
  if (auto packed = scalarOrVector.getDefiningOp<vector::FromElementsOp>())
    return packed.getElements();
  if (auto splat = scalarOrVector.getDefiningOp<vector::BroadcastOp>())
    return SmallVector<Value>(type.getNumElements(), splat.getSource());
  if (SplatElementsAttr splat; matchPattern(scalarOrVector, m_Constant(&splat)))
    return SmallVector<Value>(
        type.getNumElements(),
        arith::ConstantOp::create(*this, splat.getSplatValue<TypedAttr>()));
  return vector::ToElementsOp::create(*this, scalarOrVector).getElements();
}

Fragment ThreadBuilder::unpack(Value tile, Value converted) {
  return {getLayout(tile), getElements(converted)};
}

Value ThreadBuilder::makeVector(ValueRange elements) {
  auto type = VectorType::get(elements.size(), elements.front().getType());
  return vector::FromElementsOp::create(*this, type, elements);
}

Value ThreadBuilder::pack(Value tile, const Fragment &fragment) {
  return isa<TensorType>(tile.getType()) ? makeVector(fragment.registers)
                                         : fragment.registers.front();
}

Value ThreadBuilder::join(ValueRange elements) {
  return elements.size() == 1 ? elements.front() : makeVector(elements);
}

Type ThreadBuilder::getJoinedType(size_t count, Type element) {
  return count == 1 ? element : VectorType::get(count, element);
}

Value ThreadBuilder::i32(int64_t value) {
  return arith::ConstantOp::create(*this, getI32IntegerAttr(value));
}

Value ThreadBuilder::boolean(bool value) {
  return arith::ConstantOp::create(*this, getBoolAttr(value));
}

Value ThreadBuilder::zero(Type type) {
  return arith::ConstantOp::create(*this, getZeroAttr(type));
}

Value ThreadBuilder::select(Value condition, Value a, Value b) {
  if (a == b || matchPattern(condition, m_One()))
    return a;
  if (matchPattern(condition, m_Zero()))
    return b;
  return arith::SelectOp::create(*this, condition, a, b);
}

SmallVector<Value>
ThreadBuilder::choose(Value condition,
                      function_ref<SmallVector<Value>()> buildThen,
                      function_ref<SmallVector<Value>()> buildElse) {
  auto fill = [&](function_ref<SmallVector<Value>()> build) {
    return [this, build](OpBuilder &nested, Location) {
      InsertionGuard guard(*this);
      setInsertionPointToEnd(nested.getBlock());
      SmallVector<Value> results = build();
      if (!results.empty())
        results = {join(results)};
      scf::YieldOp::create(*this, results);
    };
  };
  auto branch =
      scf::IfOp::create(*this, condition, fill(buildThen), fill(buildElse));
  return branch.getNumResults() ? getElements(branch.getResult(0))
                                : SmallVector<Value>();
}

Value ThreadBuilder::both(Value a, Value b) {
  if (!a || !b || a == b)
    return a ? a : b;
  return arith::AndIOp::create(*this, a, b);
}

//===----------------------------------------------------------------------===//
// The thread's place
//===----------------------------------------------------------------------===//

Value ThreadBuilder::getThread() {
  return arith::IndexCastUIOp::create(
      *this, getI32Type(), gpu::ThreadIdOp::create(*this, gpu::Dimension::x));
}

/// The XOR of images[b] over the set bits b of the thread's number.
Value ThreadBuilder::mapThreadBits(ArrayRef<uint32_t> images) {
  // Bits that move by the same distance take one mask and one shift.
  std::map<int, uint32_t> masksByShift;
  for (auto [from, image] : llvm::enumerate(images))
    for (IndexBits to : eachBit(image))
      masksByShift[llvm::countr_zero(to) - static_cast<int>(from)] |= 1U
                                                                      << from;
  if (masksByShift.empty())
    return i32(0);

  Value thread = getThread();
  Value result;
  for (auto [shift, mask] : masksByShift) {
    Value part = arith::AndIOp::create(*this, thread, i32(mask));
    if (shift > 0)
      part = arith::ShLIOp::create(*this, part, i32(shift));
    else if (shift < 0)
      part = arith::ShRUIOp::create(*this, part, i32(-shift));
    result = result ? arith::XOrIOp::create(*this, result, part) : part;
  }
  return result;
}

Value ThreadBuilder::mapSubgroup(ArrayRef<uint32_t> images) {
  if (llvm::sum_of(images) == 0)
    return i32(0);
  // No pass would hoist the shuffle out of a loop.
  InsertionGuard guard(*this);
  setInsertionPointToStart(&distribution.kernel->getRegion(0).front());
  SmallVector<uint32_t> all(llvm::Log2_32(partition.lanes), 0);
  llvm::append_range(all, images);
  Value mapped = mapThreadBits(all);
  return shuffleFrom(mapped, i32(0));
}

Value ThreadBuilder::mapThread(const Layout &layout,
                               function_ref<uint32_t(IndexBits)> transform) {
  SmallVector<uint32_t> images;
  for (Level level : threadLevels)
    llvm::append_range(images, llvm::map_range(layout[level], transform));
  return mapThreadBits(images);
}

Value ThreadBuilder::getThreadIndex(const Layout &layout, IndexBits bits) {
  return mapThread(layout, [&](IndexBits index) { return index & bits; });
}

Value ThreadBuilder::hasIndex(const Layout &layout, IndexBits bits,
                              IndexBits value) {
  return arith::CmpIOp::create(*this, arith::CmpIPredicate::eq,
                               getThreadIndex(layout, bits), i32(value & bits));
}

Value ThreadBuilder::isFirstCopy(const Layout &layout) {
  if (!layout.hasCopies())
    return nullptr;
  SmallVector<uint32_t> images;
  for (Level level : threadLevels)
    for (IndexBits basis : layout[level])
      images.push_back(basis ? 0 : 1U << images.size());
  return arith::CmpIOp::create(*this, arith::CmpIPredicate::eq,
                               mapThreadBits(images), i32(0));
}

void ThreadBuilder::enterFirstCopy(const Layout &layout) {
  if (Value isFirst = isFirstCopy(layout))
    setInsertionPointToStart(scf::IfOp::create(*this, isFirst).thenBlock());
}

//===----------------------------------------------------------------------===//
// Moving data
//===----------------------------------------------------------------------===//

Value ThreadBuilder::advance(Value pointer, Value bytes) {
  return LLVM::GEPOp::create(*this, pointer.getType(), getI8Type(), pointer,
                             ValueRange(bytes));
}

Value ThreadBuilder::advance(Value pointer, int64_t bytes) {
  if (bytes == 0)
    return pointer;
  return advance(pointer,
                 arith::ConstantOp::create(*this, getI64IntegerAttr(bytes)));
}

Type ThreadBuilder::getStorageType(Type element) {
  if (isa<LLVM::LLVMPointerType>(element))
    return getI64Type();
  return element.isInteger(1) ? getI8Type() : element;
}

Value ThreadBuilder::toStorage(Value scalar) {
  Type stored = getStorageType(scalar.getType());
  if (stored == scalar.getType())
    return scalar;
  if (scalar.getType().isInteger(1))
    return arith::ExtUIOp::create(*this, stored, scalar);
  return LLVM::PtrToIntOp::create(*this, stored, scalar);
}

Value ThreadBuilder::fromStorage(Value stored, Type element) {
  if (stored.getType() == element)
    return stored;
  if (element.isInteger(1))
    return arith::CmpIOp::create(*this, arith::CmpIPredicate::ne, stored,
                                 zero(stored.getType()));
  return LLVM::IntToPtrOp::create(*this, element, stored);
}

static Value shuffle(ThreadBuilder &b, Value scalar, Value operand,
                     gpu::ShuffleMode mode) {
  Value stored = b.toStorage(scalar);
  Value width = b.i32(b.partition.lanes);
  auto op = gpu::ShuffleOp::create(b, stored, operand, width, mode);
  return b.fromStorage(op.getShuffleResult(), scalar.getType());
}

Value ThreadBuilder::shuffleXor(Value scalar, uint32_t mask) {
  return shuffle(*this, scalar, i32(mask), gpu::ShuffleMode::XOR);
}

Value ThreadBuilder::shuffleFrom(Value scalar, Value lane) {
  return shuffle(*this, scalar, lane, gpu::ShuffleMode::IDX);
}

SmallVector<Value> ThreadBuilder::apply(Region &region, ValueRange arguments) {
  // The copies are converted later, and until then have tile types.
  auto retype = [&](Value value, Type type) -> Value {
    if (value.getType() == type)
      return value;
    return UnrealizedConversionCastOp::create(*this, type, value).getResult(0);
  };
  IRMapping mapping;
  for (auto [parameter, argument] :
       llvm::zip_equal(region.getArguments(), arguments))
    mapping.map(parameter, retype(argument, parameter.getType()));
  for (Operation &op : region.front().without_terminator())
    clone(op, mapping);

  SmallVector<Value> results;
  for (Value yielded : region.front().getTerminator()->getOperands())
    results.push_back(
        retype(mapping.lookupOrDefault(yielded), convertType(yielded)));
  return results;
}
