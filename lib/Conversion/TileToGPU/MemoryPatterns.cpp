//===- MemoryPatterns.cpp - Loads, stores and copies ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"
#include "kiln/Analysis/Access.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace kiln;
using namespace mlir;

namespace {

/// One thread's addresses in a tile of pointers.
class Addresses {
public:
  Addresses(Value tile, Value converted, ThreadBuilder &b)
      : access(tile, b.distribution.analysis),
        pointers(b.unpack(tile, converted)), b(b) {}

  /// Where addresses are a known distance apart, only the first is computed.
  Value operator[](IndexBits index) const {
    const IndexForm &form = access.address;
    int64_t distance = 0;
    for (IndexBits bit : eachBit(index & ~form.irregular & ~form.seams)) {
      if (std::optional<int64_t> step = form.getStep(bit).getConstant()) {
        distance += *step;
        index ^= bit;
      }
    }
    return b.advance(pointers[index], distance);
  }

  /// Whether the elements from `first` on that differ in `vector` are
  /// consecutive; null if they always are.
  Value areConsecutive(IndexBits first, IndexBits vector) const {
    if (!(vector & access.address.seams))
      return nullptr;
    int64_t bytes = access.elementBytes * ((1 << llvm::popcount(vector)) - 1);
    Value expected = b.toStorage(b.advance((*this)[first], bytes));
    return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, expected,
                                 b.toStorage((*this)[first | vector]));
  }

  const Access access;

private:
  Fragment pointers;
  ThreadBuilder &b;
};

/// Cuts one thread's share of an access into instructions.
///
/// A vector can be one instruction only if its mask is all the same and its
/// addresses are consecutive. Where that is not proved it is tested, and a
/// thread that fails the test accesses its elements one by one.
class Slicer {
public:
  /// Accesses the elements at `indices` if `predicate` holds or is null, and
  /// returns the values read, if any.
  using Emit =
      function_ref<Values(ArrayRef<IndexBits> indices, Value predicate)>;

  Slicer(Value mask, Value convertedMask, const Layout &layout,
         ThreadBuilder &b)
      : b(b), registerBits(layout.span(Level::Register)) {
    if (!mask)
      return;
    masks = b.unpack(mask, convertedMask);
    maskBits = b.distribution.analysis.getForm(mask).getVaryingBits();
  }

  /// Leaves out the registers that differ only in other bits than `bits`.
  void restrictTo(IndexBits bits) { registerBits &= bits; }
  void requirePredicate(Value condition) { required = condition; }

  /// The widest vector that `addresses` allow.
  SmallVector<IndexBits> getVector(const Addresses &addresses) const {
    return addresses.access.getVector(b.chip.maxAccessBytes, registerBits);
  }

  /// Returns what was read, in ascending order of index.
  Values run(ArrayRef<IndexBits> vector, ArrayRef<const Addresses *> addresses,
             Emit emit);

private:
  Value getMask(IndexBits index) const {
    return maskBits ? masks[index & *maskBits] : Value();
  }
  Value testVectors(IndexBits vector, ArrayRef<const Addresses *> addresses);
  Values emitAll(ArrayRef<IndexBits> vector, Emit emit);

  ThreadBuilder &b;
  IndexBits registerBits;
  Fragment masks;
  std::optional<IndexBits> maskBits;
  Value required;
};

} // namespace

Value Slicer::testVectors(IndexBits vector,
                          ArrayRef<const Addresses *> addresses) {
  SmallVector<IndexBits> lanes = eachIndex(vector & maskBits.value_or(0));
  Value passes;
  for (IndexBits first : eachIndex(registerBits & ~vector)) {
    for (IndexBits lane : llvm::drop_begin(lanes))
      passes = b.both(passes, arith::CmpIOp::create(b, arith::CmpIPredicate::eq,
                                                    getMask(first),
                                                    getMask(first | lane)));
    for (const Addresses *tile : addresses)
      passes = b.both(passes, tile->areConsecutive(first, vector));
  }
  return passes;
}

Values Slicer::emitAll(ArrayRef<IndexBits> vector, Emit emit) {
  Values read;
  for (IndexBits first : eachIndex(registerBits & ~llvm::sum_of(vector))) {
    SmallVector<IndexBits> indices{first};
    for (IndexBits bit : vector)
      for (size_t i = 0, known = indices.size(); i < known; ++i)
        indices.push_back(indices[i] | bit);

    Values values = emit(indices, b.both(getMask(first), required));
    if (!values.empty())
      read.resize(1U << llvm::popcount(registerBits));
    for (auto [index, value] : llvm::zip(indices, values))
      read[extractBits(index, registerBits)] = value;
  }
  return read;
}

Values Slicer::run(ArrayRef<IndexBits> vector,
                   ArrayRef<const Addresses *> addresses, Emit emit) {
  Value passes = testVectors(llvm::sum_of(vector), addresses);
  if (!passes)
    return emitAll(vector, emit);

  auto emitBranch = [&](ArrayRef<IndexBits> bits) {
    return [&, bits](OpBuilder &nested, Location) {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToEnd(nested.getBlock());
      Values read = emitAll(bits, emit);
      scf::YieldOp::create(b, read.empty() ? Values() : Values{b.join(read)});
    };
  };
  auto branch =
      scf::IfOp::create(b, passes, emitBranch(vector), emitBranch({}));
  return branch.getNumResults() ? b.getElements(branch.getResult(0)) : Values();
}

static simt::CacheHint convertHint(tt::CacheModifier cache) {
  return simt::symbolizeCacheHint(tt::stringifyCacheModifier(cache))
      .value_or(simt::CacheHint::None);
}

static simt::Eviction convertHint(tt::EvictionPolicy policy) {
  return policy == tt::EvictionPolicy::First  ? simt::Eviction::First
         : policy == tt::EvictionPolicy::Last ? simt::Eviction::Last
                                              : simt::Eviction::Normal;
}

static Type getVectorType(size_t count, Type element) {
  return count == 1 ? element : VectorType::get(count, element);
}

/// The elements of `fragment` at `indices`, as memory holds them.
static Value gather(const Fragment &fragment, ArrayRef<IndexBits> indices,
                    ThreadBuilder &b) {
  return b.join(llvm::map_to_vector(
      indices, [&](IndexBits index) { return b.toStorage(fragment[index]); }));
}

static Values load(tt::LoadOp op, tt::LoadOp::Adaptor in, ThreadBuilder &b) {
  Layout layout = b.getLayout(op);
  Type element = getElementTypeOrSelf(b.convertType(op));
  Addresses addresses(op.getPtr(), in.getPtr(), b);
  Fragment other = in.getOther() ? b.unpack(op, in.getOther()) : Fragment();

  // Registers that are known to get the same value share one load.
  IndexBits distinct = b.distribution.analysis.getForm(op).getVaryingBits() &
                       layout.span(Level::Register);
  Slicer slicer(op.getMask(), in.getMask(), layout, b);
  slicer.restrictTo(distinct);
  Values read =
      slicer.run(slicer.getVector(addresses), &addresses,
                 [&](ArrayRef<IndexBits> indices, Value predicate) {
                   Type type =
                       getVectorType(indices.size(), b.getStorageType(element));
                   Value fallback = !predicate      ? Value()
                                    : in.getOther() ? gather(other, indices, b)
                                                    : b.zero(type);
                   return b.getElements(simt::LoadOp::create(
                       b, type, addresses[indices.front()], predicate, fallback,
                       convertHint(op.getCache()), convertHint(op.getEvict()),
                       op.getIsVolatile()));
                 });
  for (Value &value : read)
    value = b.fromStorage(value, element);
  Fragment result = Fragment::build(layout, [&](IndexBits index) {
    return read[extractBits(index, distinct)];
  });

  // Memory may change between two threads' reads, and their copies must agree.
  if (op.getIsVolatile())
    result = shareFirstCopy(b, result);
  return {b.pack(op, result)};
}

static Values store(tt::StoreOp op, tt::StoreOp::Adaptor in, ThreadBuilder &b) {
  Addresses addresses(op.getPtr(), in.getPtr(), b);
  Fragment values = b.unpack(op.getValue(), in.getValue());
  Slicer slicer(op.getMask(), in.getMask(), values.layout, b);
  slicer.requirePredicate(b.isFirstCopy(values.layout));
  return slicer.run(slicer.getVector(addresses), &addresses,
                    [&](ArrayRef<IndexBits> indices, Value predicate) {
                      Value pointer = addresses[indices.front()];
                      simt::StoreOp::create(
                          b, pointer, gather(values, indices, b), predicate,
                          convertHint(op.getCache()),
                          convertHint(op.getEvict()));
                      return Values();
                    });
}

static Values copyAsync(tile::CopyAsyncOp op, tile::CopyAsyncOp::Adaptor in,
                        ThreadBuilder &b) {
  constexpr unsigned smallestAsyncCopy = 4;
  Addresses from(op.getSource(), in.getSource(), b);
  Addresses to(op.getDestination(), in.getDestination(), b);
  Layout layout = b.getLayout(op.getSource());
  Slicer slicer(op.getMask(), in.getMask(), layout, b);
  slicer.requirePredicate(b.isFirstCopy(layout));

  SmallVector<IndexBits> vector = slicer.getVector(from);
  vector.erase(llvm::mismatch(vector, slicer.getVector(to)).first,
               vector.end());
  return slicer.run(
      vector, {&from, &to}, [&](ArrayRef<IndexBits> indices, Value predicate) {
        unsigned bytes = indices.size() * from.access.elementBytes;
        Value source = from[indices.front()], target = to[indices.front()];
        if (bytes >= smallestAsyncCopy) {
          simt::CopyAsyncOp::create(b, source, target, bytes, predicate);
          return Values();
        }
        Type type = b.getIntegerType(8 * bytes);
        Value value = simt::LoadOp::create(b, type, source, predicate,
                                           predicate ? b.zero(type) : Value());
        simt::StoreOp::create(b, target, value, predicate);
        return Values();
      });
}

static Values awaitCopies(tile::AwaitCopiesOp, tile::AwaitCopiesOp::Adaptor,
                          ThreadBuilder &b) {
  simt::AwaitCopiesOp::create(b);
  gpu::BarrierOp::create(b);
  return {};
}

static Values sharedAlloc(tile::SharedAllocOp op, tile::SharedAllocOp::Adaptor,
                          ThreadBuilder &b) {
  return {simt::SharedAllocOp::create(
      b, op.getCount() * getStorageBytes(op.getType().getPointeeType()))};
}

void kiln::populateMemoryPatterns(const Distribution &distribution,
                                  RewritePatternSet &patterns) {
  addDistributors(distribution, patterns, load, store, copyAsync, awaitCopies,
                  sharedAlloc);
}
