//===- Matrices.cpp - Matrix instructions ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fragments.h"
#include "ThreadDecoder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/SetVector.h"

using namespace kiln;
using namespace kiln::exec;
using namespace mlir;

static constexpr unsigned chunkBytes = AccessSite::maxBytes;

//===----------------------------------------------------------------------===//
// Loads and stores
//===----------------------------------------------------------------------===//

/// Calls `move(word, offset)` for each element of the row that lane `pointing`
/// points to, with its word in the fragment and its byte in the row.
static void forEachInRow(unsigned pointing, unsigned lanes, unsigned bytes,
                         bool isTransposed,
                         function_ref<void(size_t, unsigned)> move) {
  unsigned matrix = pointing / 8, row = pointing % 8, packed = 4 / bytes;
  for (unsigned column = 0; column < chunkBytes / bytes; ++column) {
    unsigned lane =
        isTransposed ? 4 * column + row / 2 : 4 * row + column / packed;
    unsigned element = matrix * packed + (isTransposed ? row : column) % packed;
    move(size_t{element} * lanes + lane, column * bytes);
  }
}

LogicalResult ThreadDecoder::emitMatrixMove(Operation *op, Value pointer,
                                            Value fragment, bool isTransposed) {
  bool isLoad = op->getNumResults() != 0;
  if (!(isLoad ? chip.hasMatrixLoad : chip.hasMatrixStore))
    return op->emitOpError("is not an instruction of ") << chip.name;
  emitConvergenceCheck(op);
  emit([=, &context = context, site = AccessSite{op, chunkBytes, true},
        address = getSlot(pointer), slot = getSlot(fragment),
        bytes = ElementType(fragment.getType()).getBytes(),
        rows = simt::getBitWidth(fragment.getType()) / 32 * 8](Frame &frame) {
    BlockMemory &memory = context.block->memory;
    return forEachLane(
        llvm::maskTrailingOnes<LaneMask>(rows), [&](unsigned lane) {
          unsigned thread = context.firstThread + lane;
          std::array<uint8_t, chunkBytes> stored{};
          const uint8_t *loaded =
              isLoad ? memory.read(site, thread, frame[address][lane])
                     : nullptr;
          if (isLoad && !loaded)
            return failure();
          forEachInRow(lane, frame.getLanes(), bytes, isTransposed,
                       [&](size_t word, unsigned offset) {
                         if (isLoad)
                           frame[slot][word] = loadWord(loaded + offset, bytes);
                         else
                           storeWord(&stored[offset], bytes, frame[slot][word]);
                       });
          return isLoad ? success()
                        : memory.write(site, thread, frame[address][lane],
                                       stored.data());
        });
  });
  return success();
}

LogicalResult ThreadDecoder::decode(simt::LoadColumnsOp op) {
  constexpr unsigned pieceBytes = 8;
  emitConvergenceCheck(op);
  emit([&context = context, site = AccessSite{op, pieceBytes, true},
        address = getSlot(op.getPtr()), slot = getSlot(op),
        bytes = ElementType(op.getType()).getBytes(),
        columns = chip.transposedLoadColumns](Frame &frame) {
    unsigned lanes = frame.getLanes(), length = pieceBytes / bytes;
    return forEachLane(
        llvm::maskTrailingOnes<LaneMask>(lanes), [&](unsigned lane) {
          const uint8_t *piece = context.block->memory.read(
              site, context.firstThread + lane, frame[address][lane]);
          if (!piece)
            return failure();
          unsigned group = lane / columns * columns;
          for (size_t index = 0; index < length; ++index) {
            size_t place = size_t{lane - group} * length + index;
            frame[slot][place / columns * lanes + group + place % columns] =
                loadWord(piece + index * bytes, bytes);
          }
          return success();
        });
  });
  return success();
}

//===----------------------------------------------------------------------===//
// MMAs
//===----------------------------------------------------------------------===//

namespace {

/// A row-major matrix. A double holds every element that an instruction takes.
using Matrix = std::vector<double>;

/// One operand of an instruction.
struct Operand {
  Operand(const Chip &chip, MatrixRole role, ArrayRef<int32_t> shape,
          Type element, unsigned elementsPerLane)
      : type(element), rows(shape[role == MatrixRole::B ? 2 : 0]),
        columns(shape[role == MatrixRole::A ? 2 : 1]),
        fragment{role, unsigned(shape[0]), unsigned(shape[1]),
                 unsigned(shape[2]), type.getWidth()} {
    isTF32 = role != MatrixRole::Accumulator && element.isF32() &&
             takesTF32(chip, fragment);
    for (unsigned index = 0; index < elementsPerLane; ++index) {
      for (unsigned lane = 0; lane < chip.subgroupSize; ++lane) {
        auto [row, column] = locateElement(chip, fragment, lane, index);
        places.push_back(row * columns + column);
      }
    }
  }

  double decode(Word word) const {
    constexpr Word tf32Bits = 0xFFFFE000;
    word &= isTF32 ? tf32Bits : type.getMask();
    return type.isFloat() ? type.read<double>(word) : type.read<int64_t>(word);
  }

  Matrix read(const Word *words) const {
    Matrix matrix(rows * columns);
    for (auto [index, place] : llvm::enumerate(places))
      matrix[place] = decode(words[index]);
    return matrix;
  }

  /// Whether the lanes that hold one element agree on it.
  bool hasEqualCopies(const Word *words) const {
    if (places.size() <= rows * columns)
      return true;
    std::vector<Word> last(rows * columns);
    for (auto [index, place] : llvm::enumerate(places))
      last[place] = words[index];
    return llvm::all_of(llvm::seq(places.size()), [&](size_t index) {
      return ((last[places[index]] ^ words[index]) & type.getMask()) == 0;
    });
  }

  void write(Word *words, const Matrix &matrix, Word tag = 0) const {
    for (auto [index, place] : llvm::enumerate(places))
      words[index] =
          tag |
          (type.isFloat() ? type.write(matrix[place])
                          : type.write(static_cast<int64_t>(matrix[place])));
  }

  ElementType type;
  bool isTF32;
  size_t rows, columns;
  FragmentShape fragment;
  /// For each word of a fragment.
  std::vector<unsigned> places;
};

} // namespace

static unsigned getLength(Value vector) {
  return cast<VectorType>(vector.getType()).getNumElements();
}

static void multiplyAdd(Matrix &accumulator, const Matrix &a, const Matrix &b,
                        size_t depth) {
  size_t columns = b.size() / depth;
  for (size_t row = 0; row < a.size() / depth; ++row)
    for (size_t k = 0; k < depth; ++k)
      for (size_t column = 0; column < columns; ++column)
        accumulator[row * columns + column] +=
            a[row * depth + k] * b[k * columns + column];
}

/// The e2m1 numbers that start at bit `shift` of each byte.
static Matrix unpackE2M1(Matrix bytes, unsigned shift) {
  static const FloatFormat format(APFloat::Float4E2M1FN());
  for (double &element : bytes)
    element = format.decode(
        static_cast<uint8_t>(static_cast<int>(element)) >> shift & 0xFU);
  return bytes;
}

namespace {
/// The scales of one operand.
struct Scales {
  Scales(const Chip &chip, const Operand &operand, unsigned length, Slot slot)
      : slot(slot) {
    for (unsigned row = 0; row < operand.rows; ++row) {
      for (unsigned column = 0; column < operand.columns; ++column) {
        auto [lane, element] =
            locateScale(chip, operand.fragment, length, {row, column});
        words.push_back(element * chip.subgroupSize + lane);
      }
    }
  }

  void apply(Matrix &matrix, Frame &frame) const {
    static const FloatFormat format(APFloat::Float8E8M0FNU());
    for (auto [element, word] : llvm::zip_equal(matrix, words))
      element *= format.decode(frame[slot][word] & 0xFFU);
  }

  Slot slot;
  /// For each element of the operand.
  std::vector<unsigned> words;
};
} // namespace

LogicalResult ThreadDecoder::decode(simt::MmaOp op) {
  auto describe = [&](MatrixRole role, Value value) {
    return std::pair(Operand(chip, role, op.getShape(),
                             getElementTypeOrSelf(value), getLength(value)),
                     getSlot(value));
  };
  auto a = describe(MatrixRole::A, op.getA());
  auto b = describe(MatrixRole::B, op.getB());
  std::vector<Scales> scales;
  for (auto [operand, value] :
       llvm::zip(std::array{&a.first, &b.first}, op.getScales()))
    scales.emplace_back(chip, *operand, getLength(value), getSlot(value));
  emitConvergenceCheck(op);
  emit([a, b, scales, c = describe(MatrixRole::Accumulator, op.getC()),
        result = getSlot(op), op = op.getOperation()](Frame &frame) {
    if (!a.first.hasEqualCopies(frame[a.second]) ||
        !b.first.hasEqualCopies(frame[b.second])) {
      op->emitError(
          "lanes that must hold copies of an operand hold different values");
      return Status::Failed;
    }
    auto read = [&](const std::pair<Operand, Slot> &operand) {
      return operand.first.read(frame[operand.second]);
    };
    Matrix accumulator = read(c);
    auto add = [&](Matrix left, Matrix right) {
      if (!scales.empty()) {
        scales[0].apply(left, frame);
        scales[1].apply(right, frame);
      }
      multiplyAdd(accumulator, left, right, a.first.columns);
    };
    if (a.first.type.isFloat() == c.first.type.isFloat())
      add(read(a), read(b));
    else
      for (unsigned shift : {0, 4})
        add(unpackE2M1(read(a), shift), unpackE2M1(read(b), shift));
    c.first.write(frame[result], accumulator);
    return Status::Running;
  });
  return success();
}

/// Starts to read the operand at `start`, from its row or column `first` across
/// k on. Returns nothing after an error.
static Matrix readShared(ThreadContext &context, Operation *op,
                         const Operand &operand, MatrixRole role,
                         simt::SharedMatrixAttr layout, Word start,
                         unsigned first) {
  constexpr unsigned lineBytes = 128, groupRows = 8;
  unsigned bytes = operand.type.getBytes(), swizzle = layout.getSwizzle();
  // Memory's rows run along the matrix's rows, or along its columns.
  bool isRowMajor = (role == MatrixRole::A) != layout.getTransposed();
  size_t lines = isRowMajor ? operand.rows : operand.columns;
  size_t length = isRowMajor ? operand.columns : operand.rows;
  auto [firstLine, firstElement] =
      layout.getTransposed() ? std::pair(0U, first) : std::pair(first, 0U);

  Matrix matrix(lines * length);
  for (size_t line = 0; line < lines; ++line) {
    for (size_t element = 0; element < length; element += chunkBytes / bytes) {
      Word row = firstLine + line, along = (firstElement + element) * bytes;
      Word address = start + row / groupRows * layout.getGroupStride() +
                     row % groupRows * swizzle +
                     along / swizzle * layout.getPanelStride() +
                     along % swizzle;
      address ^= address / lineBytes * chunkBytes % swizzle;
      const uint8_t *chunk = context.block->memory.startRead(
          AsyncReader::Wgmma, {op, chunkBytes, true}, context.firstThread,
          address);
      if (!chunk)
        return {};
      for (size_t at = element; at < element + chunkBytes / bytes;
           ++at, chunk += bytes)
        matrix[isRowMajor ? line * length + at : at * lines + line] =
            operand.decode(loadWord(chunk, bytes));
    }
  }
  return matrix;
}

/// The first op that computes with `accumulator`, as opposed to moving it,
/// accumulating into it by another wgmma, or waiting for it.
static Operation *findConsumer(Value accumulator) {
  llvm::SetVector<Value> copies;
  copies.insert(accumulator);
  for (size_t next = 0; next < copies.size(); ++next) {
    for (OpOperand &use : copies[next].getUses()) {
      Operation *user = use.getOwner();
      bool isYield = isa<scf::YieldOp>(user) &&
                     isa<scf::ForOp, scf::IfOp>(user->getParentOp());
      if (auto loop = dyn_cast<scf::ForOp>(user->getParentOp());
          loop && isYield)
        copies.insert(loop.getRegionIterArg(use.getOperandNumber()));
      if (isYield)
        copies.insert(user->getParentOp()->getResult(use.getOperandNumber()));
      else if (isa<vector::ToElementsOp, vector::FromElementsOp>(user))
        copies.insert_range(user->getResults());
      else if (!isa<simt::AwaitMmaOp>(user) &&
               !(isa<simt::MmaAsyncOp>(user) && use.getOperandNumber() != 0))
        return user;
    }
  }
  return nullptr;
}

static LogicalResult reportEarlyUse(Operation *consumer, Operation *producer) {
  InFlightDiagnostic error =
      consumer->emitError("use before an MMA has finished");
  error.attachNote(producer->getLoc())
      << "the accumulator is still in flight after this";
  return error;
}

/// An accumulator's elements have 32 bits. While they are in flight, the rest
/// of each word is the number of their group, counted from one.
static constexpr unsigned groupShift = 32;

LogicalResult ThreadDecoder::decode(simt::MmaAsyncOp op) {
  if (Operation *consumer = findConsumer(op))
    return reportEarlyUse(consumer, op);
  const MatrixInstruction &instruction = *simt::requireMatrixInstruction(
      op, op.getShape(), op.getAElement(), op.getBMatrix().getElement(),
      op.getType().getElementType());
  std::array<int32_t, 3> share = instruction.getShape();
  share[0] /= instruction.subgroups;
  size_t steps = op.getBMatrix().getStarts().size();

  emitConvergenceCheck(op);
  emit([op, steps, &context = context, warpgroupSize = instruction.subgroups,
        a = Operand(chip, MatrixRole::A, share, op.getAElement(),
                    op.getAMatrix() ? 0 : getLength(op.getA()) / steps),
        b = Operand(chip, MatrixRole::B, share, op.getBMatrix().getElement(),
                    0),
        c = Operand(chip, MatrixRole::Accumulator, share,
                    op.getType().getElementType(), getLength(op)),
        aSlot = getSlot(op.getA()), bSlot = getSlot(op.getB()),
        cSlot = getOptionalSlot(op.getC()),
        result = getSlot(op)](Frame &frame) mutable {
    auto readStep = [&](const Operand &operand, MatrixRole role,
                        simt::SharedMatrixAttr layout, Slot slot, size_t step,
                        unsigned first) {
      return layout
                 ? readShared(context, op, operand, role, layout,
                              frame[slot][0] + layout.getStarts()[step], first)
                 : operand.read(frame[slot] + step * operand.places.size());
    };
    unsigned firstRow =
        context.firstThread / frame.getLanes() % warpgroupSize * a.rows;
    Matrix accumulator =
        cSlot ? c.read(frame[*cSlot]) : Matrix(c.rows * c.columns);
    for (size_t step = 0; step < steps; ++step) {
      Matrix left = readStep(a, MatrixRole::A, op.getAMatrixAttr(), aSlot, step,
                             firstRow);
      Matrix right = left.empty() ? Matrix()
                                  : readStep(b, MatrixRole::B, op.getBMatrix(),
                                             bSlot, step, 0);
      if (right.empty())
        return Status::Failed;
      multiplyAdd(accumulator, left, right, a.columns);
    }
    Word group = context.block->memory.getCommittedReads(AsyncReader::Wgmma,
                                                         context.firstThread) +
                 1;
    c.write(frame[result], accumulator, group << groupShift);
    return Status::Running;
  });
  return success();
}

LogicalResult ThreadDecoder::decode(simt::CommitMmaOp op) {
  emitConvergenceCheck(op);
  emit([&context = context](Frame &) {
    context.block->memory.commitReads(AsyncReader::Wgmma, context.firstThread);
  });
  return success();
}

LogicalResult ThreadDecoder::decode(simt::AwaitMmaOp op) {
  emitConvergenceCheck(op);
  emit([op, &context = context, consumer = findConsumer(op),
        isTagged = op.getType().getElementTypeBitWidth() <= groupShift,
        words = getWords(op.getType()),
        accumulator = getSlot(op.getAccumulator()),
        result = getSlot(op)](Frame &frame) mutable {
    BlockMemory &memory = context.block->memory;
    if (failed(memory.waitForReads(AsyncReader::Wgmma, context.firstThread,
                                   op.getPending())))
      return Status::Failed;
    Word committed =
        memory.getCommittedReads(AsyncReader::Wgmma, context.firstThread);
    for (size_t index = 0; index < words; ++index) {
      Word word = frame[accumulator][index],
           group = isTagged ? word >> groupShift : 0;
      bool isInFlight = group != 0 && group + op.getPending() > committed;
      if (isInFlight && consumer && failed(reportEarlyUse(consumer, op)))
        return Status::Failed;
      frame[result][index] = isInFlight ? word : word ^ group << groupShift;
    }
    return Status::Running;
  });
  return success();
}
