//===- Tcgen05.cpp - The instructions of tensor memory --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Written from the PTX manual's chapter on tcgen05. It decodes the descriptors
// itself, and takes nothing from the compiler's table of instructions.
//
//===----------------------------------------------------------------------===//

#include "ThreadDecoder.h"

#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace kiln;
using namespace kiln::exec;
using namespace mlir;
using simt::MmaKind;

static constexpr unsigned chunkBytes = AccessSite::maxBytes, wordBytes = 4;
static constexpr unsigned quarterLanes = TensorMemory::lanes / 4;
/// Every dense instruction takes so many bytes of each row along k.
static constexpr unsigned depthBytes = 32;

static unsigned getField(uint64_t word, unsigned first, unsigned last) {
  return word >> first & llvm::maskTrailingOnes<uint64_t>(last - first + 1);
}

static Word inLane(Word address, unsigned lane) {
  return address + (Word{lane} << TensorMemory::laneShift);
}

//===----------------------------------------------------------------------===//
// Descriptors
//===----------------------------------------------------------------------===//

namespace {
/// The type of an operand's elements.
struct Element {
  /// Element `index` of those that lie side by side at `bytes`.
  double read(const uint8_t *bytes, unsigned index) const {
    constexpr Word tf32Bits = 0xFFFFE000;
    Word word =
        loadWord(bytes + size_t{index} * bits / 8, std::max(bits / 8, 1U));
    if (bits == 4)
      word = word >> index % 2 * 4 & 0xFU;
    if (!format)
      return isSigned ? llvm::SignExtend32<8>(word) : static_cast<int>(word);
    return format->decode(bits == 32 ? word & tf32Bits : word);
  }

  unsigned bits;
  /// Empty for integers.
  std::optional<FloatFormat> format;
  bool isSigned = false;
};

struct InstructionDescriptor {
  static llvm::Expected<InstructionDescriptor> decode(MmaKind kind,
                                                      uint32_t word);

  /// The lane of `row` of A and of the accumulator: the manual's layout D for
  /// 128 rows, and F for 64.
  unsigned getLane(unsigned row) const {
    return row / (m / 4) * quarterLanes + row % (m / 4);
  }

  unsigned m, n, k;
  /// For A and for B.
  std::array<Element, 2> types;
  std::array<bool, 2> isTransposed;
  std::array<unsigned, 2> scaleBytes;
};

struct SharedDescriptor {
  /// For a descriptor whose start counts from `pointer`.
  static llvm::Expected<SharedDescriptor> decode(uint64_t word, Word pointer);

  /// The address of chunk `chunk` of row `row`, by the manual's canonical
  /// layouts. A row runs along k, or across k if the matrix `isTransposed`.
  Word locate(unsigned row, unsigned chunk, bool isTransposed) const {
    constexpr unsigned groupRows = 8, lineBytes = 128;
    // Without a swizzle, a transposed matrix's two offsets change roles.
    auto [panelOffset, groupOffset] = isTransposed && rowBytes == chunkBytes
                                          ? std::pair(stride, leading)
                                          : std::pair(leading, stride);
    Word along = Word{chunk} * chunkBytes;
    Word address = start + row / groupRows * groupOffset +
                   row % groupRows * rowBytes + along / rowBytes * panelOffset +
                   along % rowBytes;
    return address ^ address / lineBytes * chunkBytes % rowBytes;
  }

  Word start, leading, stride, rowBytes;
};
} // namespace

static std::optional<Element> decodeElement(MmaKind kind, unsigned code) {
  auto floats = [](const llvm::fltSemantics &semantics) {
    return Element{APFloat::getSizeInBits(semantics), FloatFormat(semantics)};
  };
  if (kind == MmaKind::TF32 && code == 2)
    return floats(APFloat::IEEEsingle());
  if (kind == MmaKind::MXF4 && code == 1)
    return floats(APFloat::Float4E2M1FN());
  if (kind == MmaKind::TF32 || kind == MmaKind::MXF4 || code > 1)
    return std::nullopt;
  if (kind == MmaKind::I8)
    return Element{8, std::nullopt, /*isSigned=*/code == 1};
  if (kind == MmaKind::F16)
    return floats(code ? APFloat::BFloat() : APFloat::IEEEhalf());
  return floats(code ? APFloat::Float8E5M2() : APFloat::Float8E4M3FN());
}

llvm::Expected<InstructionDescriptor>
InstructionDescriptor::decode(MmaKind kind, uint32_t word) {
  bool isScaled = kind == MmaKind::MXF8F6F4 || kind == MmaKind::MXF4;
  std::optional<Element> a = decodeElement(kind, getField(word, 7, 9)),
                         b = decodeElement(kind, getField(word, 10, 12));
  bool hasWideSums =
      isScaled ? getField(word, 23, 23) == 1
               : getField(word, 4, 5) == (kind == MmaKind::I8 ? 2 : 1);
  if (!a || !b || !hasWideSums)
    return llvm::createStringError("types that the simulator lacks");
  // Reserved bits, and those for sparsity, saturation, negation and reuse.
  if (word & (isScaled ? 0x8700604FU : 0xE080604FU))
    return llvm::createStringError("options that the simulator lacks");

  InstructionDescriptor result{
      isScaled ? getField(word, 27, 28) << 7 : getField(word, 24, 28) << 4,
      getField(word, 17, 22) << 3,
      depthBytes * 8 / a->bits,
      {*a, *b},
      {getField(word, 15, 15) != 0, getField(word, 16, 16) != 0},
      {getField(word, 29, 30), getField(word, 4, 5)}};
  bool needsPairs = (kind == MmaKind::I8 && result.n > 32) ||
                    (a->bits == 8 && result.isTransposed[1]);
  if ((result.m != 128 && result.m != 64) || result.n == 0 || result.n > 256 ||
      (needsPairs && result.n % 16 != 0))
    return llvm::createStringError("a shape that its kind lacks");
  // tf32 can be transposed only in a swizzle that the simulator lacks.
  if (llvm::is_contained(result.isTransposed, true) &&
      (kind == MmaKind::TF32 || kind == MmaKind::MXF4))
    return llvm::createStringError("an operand that cannot be transposed");
  if (kind == MmaKind::MXF4 &&
      (result.scaleBytes[0] | result.scaleBytes[1]) % 2)
    return llvm::createStringError("a misaligned pair of scales");
  return result;
}

llvm::Expected<SharedDescriptor> SharedDescriptor::decode(uint64_t word,
                                                          Word pointer) {
  constexpr unsigned unit = 16;
  constexpr Word addressMask = 0x3FFFF;
  unsigned mode = getField(word, 61, 63);
  // Bits 46 to 48 are fixed, and the simulator has no base offset.
  if (getField(word, 46, 60) != 1 || mode % 2 != 0 || pointer % unit != 0)
    return llvm::createStringError("an invalid shared memory descriptor");
  return SharedDescriptor{
      (pointer & addressMask) + Word{getField(word, 0, 13)} * unit,
      Word{getField(word, 16, 29)} * unit, Word{getField(word, 32, 45)} * unit,
      mode ? 256U >> mode / 2 : chunkBytes};
}

//===----------------------------------------------------------------------===//
// MMAs and copies
//===----------------------------------------------------------------------===//

namespace {
/// What one thread has asked of the tensor core. It happens at once, but only
/// those who wait for a commit may rely on it.
class TensorCore {
public:
  /// The rows of A, or the columns of B, each with its k elements.
  using Lines = std::vector<double>;

  TensorCore(ThreadBlock &block, Operation *op, unsigned thread)
      : block(block), actor{op, thread, /*isAsync=*/true} {}

  FailureOr<Lines> readShared(const InstructionDescriptor &instruction,
                              unsigned operand, uint64_t descriptor,
                              Word pointer);
  FailureOr<Lines> readLeft(const InstructionDescriptor &instruction,
                            Word address);
  LogicalResult scale(const InstructionDescriptor &instruction,
                      unsigned operand, Word address, Lines &lines);
  LogicalResult multiply(const InstructionDescriptor &instruction,
                         const Lines &a, const Lines &b, Word address,
                         bool accumulates);
  LogicalResult copy(uint64_t descriptor, Word pointer, Word address);

private:
  FailureOr<SharedDescriptor> decode(uint64_t descriptor, Word pointer) const;
  const uint8_t *readChunk(Word address) {
    return block.memory.copyFrom(
        {actor.op, chunkBytes, true}, actor.thread, address,
        block.tensorMemory.getTensorCore(actor.thread));
  }

  ThreadBlock &block;
  TensorMemory::Actor actor;
};
} // namespace

FailureOr<SharedDescriptor> TensorCore::decode(uint64_t descriptor,
                                               Word pointer) const {
  auto layout = SharedDescriptor::decode(descriptor, pointer);
  if (!layout)
    return actor.op->emitOpError("has ") << toString(layout.takeError());
  return *layout;
}

FailureOr<TensorCore::Lines>
TensorCore::readShared(const InstructionDescriptor &instruction,
                       unsigned operand, uint64_t descriptor, Word pointer) {
  FailureOr<SharedDescriptor> layout = decode(descriptor, pointer);
  if (failed(layout))
    return failure();
  const Element &type = instruction.types[operand];
  bool isTransposed = instruction.isTransposed[operand];
  unsigned count = operand ? instruction.n : instruction.m, k = instruction.k;
  auto [rows, length] =
      isTransposed ? std::pair(k, count) : std::pair(count, k);
  unsigned perChunk = chunkBytes * 8 / type.bits;

  Lines lines(size_t{count} * k);
  for (unsigned row = 0; row < rows; ++row) {
    for (unsigned first = 0; first < length; first += perChunk) {
      const uint8_t *chunk =
          readChunk(layout->locate(row, first / perChunk, isTransposed));
      if (!chunk)
        return failure();
      for (unsigned at = first; at < first + perChunk; ++at)
        lines[isTransposed ? at * k + row : row * k + at] =
            type.read(chunk, at - first);
    }
  }
  return lines;
}

FailureOr<TensorCore::Lines>
TensorCore::readLeft(const InstructionDescriptor &instruction, Word address) {
  if (instruction.isTransposed[0])
    return actor.op->emitOpError("cannot transpose a tile of tensor memory");
  Lines lines;
  for (unsigned row = 0; row < instruction.m; ++row) {
    std::array<uint32_t, depthBytes / wordBytes> words{};
    if (failed(block.tensorMemory.read(
            actor, inLane(address, instruction.getLane(row)), words)))
      return failure();
    auto bytes = std::bit_cast<std::array<uint8_t, depthBytes>>(words);
    for (unsigned at = 0; at < instruction.k; ++at)
      lines.push_back(instruction.types[0].read(bytes.data(), at));
  }
  return lines;
}

/// Each 32 lines have their scales in one column, a word to a lane, and each
/// quarter of the lanes has them all. A scale serves 32 elements.
LogicalResult TensorCore::scale(const InstructionDescriptor &instruction,
                                unsigned operand, Word address, Lines &lines) {
  constexpr unsigned run = 32;
  static const FloatFormat format(APFloat::Float8E8M0FNU());
  for (unsigned line = 0; line < lines.size() / instruction.k; ++line) {
    std::array<uint32_t, 4> copies{};
    for (auto [quarter, word] : llvm::enumerate(copies)) {
      unsigned lane = quarter * quarterLanes + line % quarterLanes;
      if (failed(block.tensorMemory.read(
              actor, inLane(address, lane) + line / quarterLanes, {&word, 1})))
        return failure();
    }
    if (!llvm::all_equal(copies))
      return actor.op->emitError("the quarters of the lanes differ in a scale");
    for (unsigned at = 0; at < instruction.k; ++at) {
      unsigned byte = instruction.scaleBytes[operand] + at / run;
      lines[line * instruction.k + at] *=
          format.decode(copies[0] >> 8 * byte & 0xFFU);
    }
  }
  return success();
}

LogicalResult TensorCore::multiply(const InstructionDescriptor &instruction,
                                   const Lines &a, const Lines &b, Word address,
                                   bool accumulates) {
  bool isFloat = instruction.types[0].format.has_value();
  size_t k = instruction.k;
  std::vector<uint32_t> words(instruction.n);
  for (unsigned row = 0; row < instruction.m; ++row) {
    Word place = inLane(address, instruction.getLane(row));
    llvm::fill(words, 0);
    if (accumulates && failed(block.tensorMemory.read(actor, place, words)))
      return failure();
    for (auto [column, word] : llvm::enumerate(words)) {
      double sum =
          std::inner_product(&a[row * k], &a[row * k] + k, &b[column * k], 0.0);
      word = isFloat ? std::bit_cast<uint32_t>(
                           static_cast<float>(std::bit_cast<float>(word) + sum))
                     : word + static_cast<int32_t>(sum);
    }
    if (failed(block.tensorMemory.write(actor, place, words)))
      return failure();
  }
  return success();
}

LogicalResult TensorCore::copy(uint64_t descriptor, Word pointer,
                               Word address) {
  FailureOr<SharedDescriptor> layout = decode(descriptor, pointer);
  if (failed(layout))
    return failure();
  for (unsigned lane = 0; lane < TensorMemory::lanes; ++lane) {
    const uint8_t *chunk = readChunk(
        layout->locate(lane % quarterLanes, 0, /*isTransposed=*/false));
    if (!chunk)
      return failure();
    std::array<uint32_t, chunkBytes / wordBytes> words{};
    std::memcpy(words.data(), chunk, chunkBytes);
    if (failed(block.tensorMemory.write(actor, inLane(address, lane), words)))
      return failure();
  }
  return success();
}

LogicalResult ThreadDecoder::decode(simt::TmemMmaOp op) {
  auto decoded =
      InstructionDescriptor::decode(op.getKind(), op.getDescriptor());
  if (!decoded)
    return op.emitOpError("has an instruction descriptor with ")
           << toString(decoded.takeError());
  return emitWhere(nullptr, [op, &context = context, instruction = *decoded,
                             a = getSlot(op.getA()), b = getSlot(op.getB()),
                             c = getSlot(op.getC()),
                             accumulates = getSlot(op.getAccumulates()),
                             scales = getSlots(op.getScales())](
                                Frame &frame, BlockMemory &, unsigned lane,
                                unsigned thread) mutable {
    TensorCore core(*context.block, op, thread);
    std::optional<uint64_t> shared = op.getADescriptor();
    auto lhs = shared ? core.readShared(instruction, 0, *shared, frame[a][lane])
                      : core.readLeft(instruction, frame[a][lane]);
    if (failed(lhs))
      return failure();
    auto rhs =
        core.readShared(instruction, 1, op.getBDescriptor(), frame[b][lane]);
    if (failed(rhs))
      return failure();
    for (auto [operand, slot] : llvm::enumerate(scales))
      if (failed(core.scale(instruction, operand, frame[slot][lane],
                            operand ? *rhs : *lhs)))
        return failure();
    return core.multiply(instruction, *lhs, *rhs, frame[c][lane],
                         frame[accumulates][lane]);
  });
}

LogicalResult ThreadDecoder::decode(simt::TmemCopyOp op) {
  return emitWhere(
      nullptr,
      [op, &context = context, descriptor = op.getDescriptor(),
       source = getSlot(op.getSource()), address = getSlot(op.getAddress())](
          Frame &frame, BlockMemory &, unsigned lane, unsigned thread) {
        return TensorCore(*context.block, op, thread)
            .copy(descriptor, frame[source][lane], frame[address][lane]);
      });
}

LogicalResult ThreadDecoder::decode(simt::TmemCommitOp op) {
  return emitWhere(nullptr, [op, &context = context,
                             barrier = getSlot(op.getBarrier())](
                                Frame &frame, BlockMemory &memory,
                                unsigned lane, unsigned thread) {
    Signal *signal = requireSignal(op, memory, thread, frame[barrier][lane]);
    if (!signal)
      return failure();
    memory.signals.track(
        *signal, context.block->tensorMemory.getTensorCore(thread).source,
        memory.tick());
    return arrive(op, memory, *signal, thread, /*count=*/1, /*bytes=*/0);
  });
}

//===----------------------------------------------------------------------===//
// What a whole subgroup does
//===----------------------------------------------------------------------===//

LogicalResult ThreadDecoder::decode(simt::TmemAllocOp op) {
  context.device.sharedGranule =
      std::min(context.device.sharedGranule, wordBytes);
  emit([op, &context = context, count = op.getColumns(),
        capacity = chip.tensorMemoryColumns,
        slot = getSlot(op.getSlot())](Frame &frame) {
    unsigned thread = context.firstThread;
    FailureOr<Word> address = context.block->tensorMemory.allocate(
        {op, thread, /*isAsync=*/false}, count, capacity);
    std::array<uint8_t, wordBytes> bytes{};
    storeWord(bytes.data(), wordBytes, address.value_or(0));
    return failed(address) || failed(context.block->memory.write(
                                  {op, wordBytes, true}, thread, *frame[slot],
                                  bytes.data()))
               ? Status::Failed
               : Status::Running;
  });
  return success();
}

/// The shapes `.16x128b` and `.16x256b`. The manual has them only as pictures;
/// CUTLASS's `Copy_Traits` give them as strides.
LogicalResult ThreadDecoder::emitTmemMove(Operation *op, Value address,
                                          Value words, unsigned run) {
  return emitWhere(
      nullptr,
      [op, run, &context = context, address = getSlot(address),
       slot = getSlot(words), count = getRows(words.getType())](
          Frame &frame, BlockMemory &, unsigned lane,
          unsigned thread) -> LogicalResult {
        constexpr unsigned quad = 4, rows = 8;
        Word start = frame[address][lane];
        if (start != *frame[address] ||
            (start >> TensorMemory::laneShift) % (2 * rows))
          return op->emitError(
                     "all lanes must give one address, at a multiple of ")
                 << 2 * rows << " lanes of tensor memory";
        TensorMemory &memory = context.block->tensorMemory;
        TensorMemory::Actor actor{op, thread, /*isAsync=*/false};
        for (size_t index = 0; index < count; ++index) {
          Word place = inLane(start, lane / quad + index / run % 2 * rows) +
                       (index / run / 2 * quad + lane % quad) * run +
                       index % run;
          Word &held = frame[slot][index * frame.getLanes() + lane];
          auto word = static_cast<uint32_t>(held);
          if (failed(isa<simt::TmemLoadOp>(op)
                         ? memory.read(actor, place, {&word, 1})
                         : memory.write(actor, place, {&word, 1})))
            return failure();
          held = word;
        }
        return success();
      });
}

LogicalResult ThreadDecoder::decodeTensorMemoryOp(Operation *op) {
  bool isByOneThread =
      isa<simt::TmemMmaOp, simt::TmemCopyOp, simt::TmemCommitOp>(op);
  if (!isByOneThread &&
      !isa<simt::TmemAllocOp, simt::TmemFreeOp, simt::TmemLoadOp,
           simt::TmemStoreOp, simt::TmemReleaseOp, simt::TmemAcquireOp>(op))
    return refuse(op);
  if (!chip.tensorMemoryColumns)
    return op->emitOpError("is not an instruction of ") << chip.name;
  if (!isByOneThread)
    emitConvergenceCheck(op);

  auto emitFence = [&](auto fence) {
    emit([fence, &context = context](Frame &) {
      ThreadBlock &block = *context.block;
      (block.tensorMemory.*
       fence)(block.memory.getSubgroup(context.firstThread));
    });
    return success();
  };
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<simt::TmemAllocOp, simt::TmemMmaOp, simt::TmemCopyOp,
            simt::TmemCommitOp>([&](auto op) { return decode(op); })
      .Case([&](simt::TmemLoadOp op) {
        return emitTmemMove(op, op.getAddress(), op, op.getRun());
      })
      .Case([&](simt::TmemStoreOp op) {
        return emitTmemMove(op, op.getAddress(), op.getValue(), op.getRun());
      })
      .Case([&](simt::TmemReleaseOp) {
        return emitFence(&TensorMemory::release);
      })
      .Case([&](simt::TmemAcquireOp) {
        return emitFence(&TensorMemory::acquire);
      })
      .Case([&](simt::TmemFreeOp op) {
        emit([op, &context = context, count = op.getColumns(),
              address = getSlot(op.getAddress())](Frame &frame) {
          return failed(context.block->tensorMemory.free(
                     {op, context.firstThread, /*isAsync=*/false},
                     *frame[address], count))
                     ? Status::Failed
                     : Status::Running;
        });
        return success();
      });
}
