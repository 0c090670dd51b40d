//===- MemoryPatterns.cpp - Loads, stores and copies ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "DirectLoad.h"
#include "Mask.h"
#include "Patterns.h"
#include "SharedTile.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/DirectLoads.h"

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
/// addresses are consecutive. Where that is not proved it is tested, and the
/// elements of a vector that fails are accessed one by one.
class Slicer {
public:
  /// Accesses the elements at `indices` if `predicate` holds or is null, and
  /// returns the values read, if any.
  using Emit =
      function_ref<Values(ArrayRef<IndexBits> indices, Value predicate)>;

  Slicer(Value mask, const Layout &layout, ThreadBuilder &b)
      : b(b), registerBits(layout.span(Level::Register)), mask(mask, b) {}

  /// Leaves out the registers that differ only in other bits than `bits`.
  void restrictTo(IndexBits bits) { registerBits &= bits; }
  void requirePredicate(Value condition) { required = condition; }
  /// For an access that writes even where its predicate is false, and so must
  /// not be tried on a vector that fails.
  void avoidRepeats() { mayRepeat = false; }

  /// The widest vector that `addresses` allow, without the bits `excluded`.
  SmallVector<IndexBits> getVector(const Addresses &addresses,
                                   IndexBits excluded = 0) const {
    return addresses.access.getVector(b.chip.maxAccessBytes,
                                      registerBits & ~excluded);
  }

  /// Returns what was read, in ascending order of index.
  Values run(ArrayRef<IndexBits> vector, ArrayRef<const Addresses *> addresses,
             Emit emit);

private:
  ThreadBuilder &b;
  IndexBits registerBits;
  Mask mask;
  Value required;
  bool mayRepeat = true;
};

} // namespace

Values Slicer::run(ArrayRef<IndexBits> vector,
                   ArrayRef<const Addresses *> addresses, Emit emit) {
  struct Piece {
    SmallVector<IndexBits> indices;
    /// Whether one instruction could not do; null if it always can.
    Value isBroken;
    Value predicate;
    Values read;
  };
  IndexBits bits = llvm::sum_of(vector);
  SmallVector<Piece, 0> pieces;
  for (IndexBits first : eachIndex(registerBits & ~bits)) {
    Piece &piece = pieces.emplace_back();
    for (IndexBits index : combineBits(vector))
      piece.indices.push_back(first | index);

    auto [isWhole, isUsed] = mask.cover(first, vector);
    for (const Addresses *tile : addresses)
      isWhole = b.both(isWhole, tile->areConsecutive(first, bits));
    if (isWhole != isUsed)
      piece.isBroken =
          arith::XOrIOp::create(b, isWhole, isUsed ? isUsed : b.boolean(true));
    piece.predicate = b.both(isWhole, required);
    if (mayRepeat || !piece.isBroken)
      piece.read = emit(piece.indices, piece.predicate);
  }

  // Few vectors are broken, so all the others are under way before a branch.
  Values read;
  for (Piece &piece : pieces) {
    auto emitElements = [&] {
      Values elements;
      for (IndexBits index : piece.indices)
        elements.append(emit(index, b.both(mask[index], required)));
      return elements;
    };
    if (piece.isBroken)
      piece.read = b.choose(piece.isBroken, emitElements, [&] {
        return mayRepeat ? piece.read : emit(piece.indices, piece.predicate);
      });
    if (!piece.read.empty())
      read.resize(1U << llvm::popcount(registerBits));
    for (auto [index, value] : llvm::zip(piece.indices, piece.read))
      read[extractBits(index, registerBits)] = value;
  }
  return read;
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

/// The elements of `fragment` at `indices`, as memory holds them.
static Value gather(const Fragment &fragment, ArrayRef<IndexBits> indices,
                    ThreadBuilder &b) {
  return b.join(llvm::map_to_vector(
      indices, [&](IndexBits index) { return b.toStorage(fragment[index]); }));
}

/// Loads a vector of 16-bit elements that may start in the middle of a word:
/// the words that lie within it either way, and the two elements that are left.
static Value loadByWords(VectorType type, Value first, ThreadBuilder &b,
                         function_ref<Value(Type, Value)> loadAt) {
  Type i16 = b.getI16Type(), i32 = b.getI32Type(), i64 = b.getI64Type();
  int64_t lastWord = 2 * type.getNumElements() - 4;
  Value skew = arith::AndIOp::create(
      b, arith::TruncIOp::create(b, i32, b.toStorage(first)), b.i32(2));
  Value isEven =
      arith::CmpIOp::create(b, arith::CmpIPredicate::eq, skew, b.i32(0));
  auto concatenate = [&](Value low, Value high, Type wide) -> Value {
    Value bits = arith::ConstantOp::create(
        b, b.getIntegerAttr(wide, low.getType().getIntOrFloatBitWidth()));
    return arith::OrIOp::create(
        b, arith::ExtUIOp::create(b, wide, low),
        arith::ShLIOp::create(b, arith::ExtUIOp::create(b, wide, high), bits));
  };

  Value spare = loadAt(
      i16, b.advance(first, b.select(isEven, b.i32(lastWord), b.i32(0))));
  Value last = loadAt(i16, b.advance(first, lastWord + 2));
  Values words{concatenate(spare, spare, i32)};
  Value aligned = b.advance(first, skew);
  for (int64_t offset = 0; offset < lastWord; offset += 4)
    words.push_back(loadAt(i32, b.advance(aligned, offset)));
  words.push_back(concatenate(b.select(isEven, spare, last), last, i32));

  Value shift =
      arith::ExtUIOp::create(b, i64, b.select(isEven, b.i32(32), b.i32(16)));
  Values shifted;
  for (auto [low, high] : llvm::zip(words, llvm::drop_begin(words)))
    shifted.push_back(arith::TruncIOp::create(
        b, i32, arith::ShRUIOp::create(b, concatenate(low, high, i64), shift)));
  return vector::BitCastOp::create(b, type, b.join(shifted));
}

/// The bits along which the mask of `op` cuts vectors time and again: on a
/// diagonal, or in each iteration of a loop in the copy of the code for the
/// edge. The branch for a broken vector would wait for memory every time.
static IndexBits findLastingCuts(tt::LoadOp op, ThreadBuilder &b) {
  auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
  if (op.getMask() && loop && tile::getOpPlan(loop).edge &&
      loop.isDefinedOutsideOfLoop(op.getMask()))
    return getMaskedBits(op, b.distribution.analysis);
  return Mask(op.getMask(), b).getDiagonalBits();
}

/// Whether `op` should also bring the next program's part of its rows into the
/// cache. In a loop the two drift apart, and it pays only if they share lines.
static bool isWorthNeighbours(tt::LoadOp op, const Access &access,
                              ThreadBuilder &b) {
  // What lies beyond a diagonal is not wanted.
  if (op.getIsVolatile() || Mask(op.getMask(), b).getDiagonalBits())
    return false;
  const Chip &chip = b.chip;
  bool takesWholeLines =
      access.elementBytes << access.getRun().size() >= chip.cacheLineBytes &&
      access.elementBytes << access.getVector(chip.maxAccessBytes).size() ==
          chip.maxAccessBytes;
  return access.isContinuedByNextProgram() &&
         !(takesWholeLines && op->getParentOfType<scf::ForOp>());
}

static Values load(tt::LoadOp op, tt::LoadOp::Adaptor in, ThreadBuilder &b) {
  Layout layout = b.getLayout(op);
  Type element = getElementTypeOrSelf(b.convertType(op));
  Addresses addresses(op.getPtr(), in.getPtr(), b);
  Fragment other = in.getOther() ? b.unpack(op, in.getOther()) : Fragment();

  // Registers that are known to get the same value share one load.
  IndexBits distinct = b.distribution.analysis.getForm(op).getVaryingBits() &
                       layout.span(Level::Register);
  Slicer slicer(op.getMask(), layout, b);
  slicer.restrictTo(distinct);
  bool prefetches = isWorthNeighbours(op, addresses.access, b);
  auto loadAt = [&](Type type, Value pointer, Value predicate,
                    Value fallback) -> Value {
    return simt::LoadOp::create(b, type, pointer, predicate,
                                !predicate ? Value()
                                : fallback ? fallback
                                           : b.zero(type),
                                convertHint(op.getCache()),
                                convertHint(op.getEvict()), op.getIsVolatile(),
                                prefetches);
  };
  bool isPieced = !op.getIsVolatile() && addresses.access.isLoadedByWords(
                                             b.chip.maxAccessBytes, distinct);
  SmallVector<IndexBits> vector =
      isPieced
          ? addresses.access.getUnalignedVector(b.chip.maxAccessBytes, distinct)
          : slicer.getVector(addresses, findLastingCuts(op, b));
  Values read = slicer.run(
      vector, &addresses, [&](ArrayRef<IndexBits> indices, Value predicate) {
        Type type = b.getJoinedType(indices.size(), b.getStorageType(element));
        Value first = addresses[indices.front()];
        Value fallback =
            predicate && in.getOther() ? gather(other, indices, b) : Value();
        if (!isPieced || indices.size() == 1)
          return b.getElements(loadAt(type, first, predicate, fallback));
        Value whole = loadByWords(
            cast<VectorType>(type), first, b, [&](Type piece, Value pointer) {
              return loadAt(piece, pointer, predicate, nullptr);
            });
        return b.getElements(fallback ? b.select(predicate, whole, fallback)
                                      : whole);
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

void kiln::writeInVectors(Operation *access, Value pointers,
                          const Fragment &values, ThreadBuilder &b,
                          function_ref<void(Value, Value, Value)> emit) {
  Addresses addresses(getAccessedPointers(access), pointers, b);
  Slicer slicer(getAccessMask(access), values.layout, b);
  slicer.requirePredicate(b.isFirstCopy(values.layout));
  slicer.run(addresses.access.getVector(getMaxAccessBytes(access),
                                        values.layout.span(Level::Register)),
             &addresses, [&](ArrayRef<IndexBits> indices, Value predicate) {
               Value pointer = addresses[indices.front()];
               emit(pointer, gather(values, indices, b), predicate);
               return Values();
             });
}

static Values store(tt::StoreOp op, tt::StoreOp::Adaptor in, ThreadBuilder &b) {
  writeInVectors(op, in.getPtr(), b.unpack(op.getValue(), in.getValue()), b,
                 [&](Value pointer, Value value, Value predicate) {
                   simt::StoreOp::create(b, pointer, value, predicate,
                                         convertHint(op.getCache()),
                                         convertHint(op.getEvict()));
                 });
  return {};
}

/// Copies to shared memory where `predicate` holds or is null. Elsewhere `fill`
/// writes zeros.
static void copyBytes(Value source, Value target, unsigned bytes,
                      Value predicate, bool fill, ThreadBuilder &b) {
  if (bytes >= simt::smallestAsyncCopy) {
    simt::CopyAsyncOp::create(b, source, target, bytes, predicate,
                              fill && predicate, /*direct=*/false);
    return;
  }
  Type type = b.getIntegerType(8 * bytes);
  Value value = simt::LoadOp::create(b, type, source, predicate,
                                     predicate ? b.zero(type) : Value());
  simt::StoreOp::create(b, target, value, fill ? Value() : predicate);
}

static Values copyAsync(tile::CopyAsyncOp op, tile::CopyAsyncOp::Adaptor in,
                        ThreadBuilder &b) {
  Addresses from(op.getSource(), in.getSource(), b);
  Addresses to(op.getDestination(), in.getDestination(), b);
  Layout layout = b.getLayout(op.getSource());
  Slicer slicer(op.getMask(), layout, b);
  slicer.requirePredicate(b.isFirstCopy(layout));
  SmallVector<IndexBits> vector = slicer.getVector(from);
  vector.erase(llvm::mismatch(vector, slicer.getVector(to)).first,
               vector.end());
  return slicer.run(
      vector, {&from, &to}, [&](ArrayRef<IndexBits> indices, Value predicate) {
        Value source = from[indices.front()], target = to[indices.front()];
        copyBytes(source, target, indices.size() * from.access.elementBytes,
                  predicate, /*fill=*/false, b);
        return Values();
      });
}

static Values asyncLoad(tile::AsyncLoadOp op, tile::AsyncLoadOp::Adaptor in,
                        ThreadBuilder &b) {
  if (isDirectLoad(op, b.distribution.analysis)) {
    loadDirectly(op, in.getDestination(), b);
    return {};
  }
  tile::SharedType type = op.getDestination().getType();
  Layout layout = b.getLayout(op.getSource());
  OpBuilder::InsertionGuard guard(b);
  b.enterFirstCopy(layout);

  Addresses from(op.getSource(), in.getSource(), b);
  SharedAddresses to(b, in.getDestination(), layout,
                     getByteOffsets(type.getLayout(), type.getElementBytes()));
  Slicer slicer(op.getMask(), layout, b);
  slicer.avoidRepeats();
  SmallVector<IndexBits> vector = slicer.getVector(from);
  vector.erase(llvm::mismatch(vector, type.getOffsets()).first, vector.end());
  return slicer.run(vector, &from,
                    [&](ArrayRef<IndexBits> indices, Value predicate) {
                      // The slicer's branches cannot share addresses.
                      Value target = SharedAddresses(to)[indices.front()];
                      copyBytes(from[indices.front()], target,
                                indices.size() * type.getElementBytes(),
                                predicate, /*fill=*/true, b);
                      return Values();
                    });
}

static Values prefetch(tile::PrefetchOp op, tile::PrefetchOp::Adaptor in,
                       ThreadBuilder &b) {
  Addresses addresses(op.getSource(), in.getSource(), b);
  Mask mask(op.getMask(), b);
  IndexBits registers = b.getLayout(op.getSource()).span(Level::Register) &
                        addresses.access.address.getVaryingBits();
  IndexBits line = llvm::sum_of(
      addresses.access.getUnalignedVector(b.chip.cacheLineBytes, registers));
  for (IndexBits first : eachIndex(registers & ~line)) {
    Value pointer = addresses[first];
    simt::PrefetchOp::create(b, pointer, mask[first]);
  }
  return {};
}

static Values waitCopies(tile::WaitCopiesOp, tile::WaitCopiesOp::Adaptor,
                         ThreadBuilder &b) {
  simt::AwaitCopiesOp::create(b);
  gpu::BarrierOp::create(b);
  return {};
}

static Values sharedAlloc(tile::SharedAllocOp op, tile::SharedAllocOp::Adaptor,
                          ThreadBuilder &b) {
  auto alloc = simt::SharedAllocOp::create(
      b, op.getCount() * getStorageBytes(op.getType().getPointeeType()));
  alloc->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  return {alloc};
}

void kiln::populateMemoryPatterns(const Distribution &distribution,
                                  RewritePatternSet &patterns) {
  addDistributors(distribution, patterns, load, store, copyAsync, asyncLoad,
                  prefetch, waitCopies, sharedAlloc);
}
