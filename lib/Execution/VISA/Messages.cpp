//===- Messages.cpp - Loads, stores and atomics ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Thread.h"

using namespace llvm;
using namespace kiln::exec;
using namespace kiln::exec::visa;

/// The element at `address`; null after an error.
uint8_t *Thread::findMemory(Word address) {
  const Message &message = current->message;
  auto within = [&](Word offset, size_t size) {
    return offset < size && size - offset >= message.bytes;
  };
  // Intel's compiler gathers a byte of shared memory as the word that it
  // starts.
  bool mayBeMisaligned = message.isShared && current->opcode == Opcode::Load &&
                         !message.isTransposed && message.count == 1;
  if (address % message.bytes != 0 && !mayBeMisaligned) {
    fail(formatv("the address {0:x} is not aligned to {1} bytes", address,
                 unsigned{message.bytes}));
    return nullptr;
  }
  if (message.isShared) {
    // Intel's compiler marks its pointers in the bits that the chip ignores.
    address &= maxUIntN(24);
    if (within(address, shared.size()))
      return &shared[address];
    fail(formatv("byte {0} is outside the {1} of shared memory", address,
                 shared.size()));
    return nullptr;
  }

  // An atomic on a narrow number takes the word around it, which may reach into
  // the padding of its buffer.
  bool mayOverhang = message.bytes == 4 &&
                     (current->opcode == Opcode::Atomic || message.isUncached);
  if (std::optional<Place> place =
          machine.memory.find(address, mayOverhang ? 1 : message.bytes))
    return place->data;
  std::string &constants = machine.assembly.constants;
  if (Word offset = address - constantsAddress;
      current->opcode == Opcode::Load && within(offset, constants.size()))
    return reinterpret_cast<uint8_t *>(&constants[offset]);
  if (address == failureAddress && within(0, sizeof machine.failure)) {
    if (current->opcode != Opcode::Load && machine.failureLine == 0)
      machine.failureLine = current->line;
    return reinterpret_cast<uint8_t *>(&machine.failure);
  }
  fail("a message reaches " + machine.memory.describeStray(address));
  return nullptr;
}

static Word update(const Message &message, Word old, Word first, Word second) {
  unsigned bits = 8 * message.bytes;
  bool isLess = SignExtend64(first, bits) < SignExtend64(old, bits);
  switch (message.update) {
  case Update::Load:
    return old;
  case Update::Store:
    return first;
  case Update::Inc:
    return old + 1;
  case Update::Dec:
    return old - 1;
  case Update::Add:
    return old + first;
  case Update::Sub:
    return old - first;
  case Update::SMin:
    return isLess ? first : old;
  case Update::SMax:
    return isLess ? old : first;
  case Update::UMin:
    return std::min(old, first);
  case Update::UMax:
    return std::max(old, first);
  case Update::And:
    return old & first;
  case Update::Or:
    return old | first;
  case Update::Xor:
    return old ^ first;
  case Update::Cas:
    return old == first ? second : old;
  case Update::FAdd: {
    FloatFormat format(bits == 64   ? APFloat::IEEEdouble()
                       : bits == 32 ? APFloat::IEEEsingle()
                                    : APFloat::IEEEhalf());
    return format.encode(format.decode(old) + format.decode(first));
  }
  }
  llvm_unreachable("unknown update");
}

Status Thread::access(uint32_t channels) {
  const Message &message = current->message;
  ArrayRef<Operand> operands = current->operands;
  if (message.isTransposed && current->size != 1)
    fail("a transposed message has one channel");
  unsigned elementStride =
      message.isTransposed
          ? message.slotBytes
          : alignTo(current->size * message.slotBytes, registerBytes);
  Lanes addresses = read(operands[1], channels);
  bool hasChanged = false;

  forEachChannel(channels, [&](unsigned channel) {
    for (unsigned element : seq<unsigned>(message.count)) {
      auto getSlot = [&](const Operand &data) {
        return locate(data.start + element * elementStride +
                          channel * message.slotBytes,
                      message.slotBytes, data.variable);
      };
      auto getData = [&](const Operand &data) {
        return data.kind == Operand::Null
                   ? 0
                   : loadWord(getSlot(data), message.bytes);
      };
      uint8_t *memory = findMemory(addresses[channel] + message.offset +
                                   Word(element) * message.bytes);
      if (!memory)
        return;
      Word old = loadWord(memory, message.bytes);
      if (current->opcode != Opcode::Load) {
        Word value = getData(operands[2]);
        if (current->opcode == Opcode::Atomic)
          value = update(message, old, value, getData(operands[3]));
        hasChanged |= storeWord(memory, message.bytes,
                                value & maxUIntN(8 * message.bytes));
      }
      if (operands[0].kind != Operand::Null)
        storeWord(getSlot(operands[0]), message.slotBytes, old);
    }
  });

  machine.memory.version += hasChanged;
  bool isPoll = current->opcode == Opcode::Atomic ||
                (current->opcode == Opcode::Load && message.isUncached);
  return isPoll && !hasChanged ? polls.poll() : Status::Running;
}

/// `LOAD_BLOCK2D` in `LSC_UNTYPED.md`, for blocks that need no padding.
void Thread::loadBlocks() {
  const Message &message = current->message;
  const Operand &destination = current->operands[0];
  auto get = [&](unsigned index) {
    return static_cast<int32_t>(read(current->operands[index], 1)[0]);
  };
  Word base = read(current->operands[1], 1)[0];
  int64_t width = get(2) + 1, height = get(3) + 1, pitch = get(4) + 1;
  if (base % 64 != 0 || width < 64 || pitch < width || pitch % 16 != 0)
    return fail("a surface is misaligned or too narrow");
  if (destination.kind == Operand::Null)
    return;

  int64_t left = get(5), top = get(6);
  unsigned run = message.isPacked ? 4 / message.bytes : 1;
  for (unsigned y : seq<unsigned>(message.rows)) {
    for (unsigned across : seq<unsigned>(message.count * message.columns)) {
      unsigned x = across % message.columns;
      unsigned place = message.isTransposed
                           ? x * message.rows + y
                           : (y / run * message.columns + x) * run + y % run;
      place += (across - x) * message.rows;
      int64_t row = top + y, byte = (left + across) * message.bytes;
      const uint8_t *memory =
          row >= 0 && row < height && byte >= 0 && byte < width
              ? findMemory(base + row * pitch + byte)
              : nullptr;
      storeWord(locate(destination.start + place * message.bytes, message.bytes,
                       destination.variable),
                message.bytes, memory ? loadWord(memory, message.bytes) : 0);
    }
  }
}
