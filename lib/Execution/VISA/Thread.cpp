//===- Thread.cpp - Operands, masks and control flow ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Thread.h"

using namespace llvm;
using namespace kiln::exec;
using namespace kiln::exec::visa;

namespace {
/// An entry of an address variable, which remembers what it points into.
struct Pointer {
  Extent variable;
  uint32_t byte;
};
} // namespace

/// What no right kernel reads is a large number, in every type.
static constexpr uint8_t garbage = 0x7B;

Thread::Thread(Machine &machine, MutableArrayRef<uint8_t> shared)
    : machine(machine), shared(shared),
      variables(machine.assembly.variableBytes, garbage) {}

void Thread::start(ArrayRef<uint8_t> payload, uint32_t channels) {
  copy(payload.take_front(registerBytes), variables.begin());
  storeWord(&variables[controlOffset], 4, 0);
  for (const Input &input : machine.assembly.inputs)
    copy(payload.slice(input.offset, input.size)
             .take_front(input.variable.end - input.variable.begin),
         &variables[input.variable.begin]);
  next = 0;
  executionMask = channels;
}

hash_code Thread::hash() const {
  return hash_combine(next, executionMask, hash_combine_range(variables));
}

void Thread::fail(const Twine &message) {
  if (machine.error.empty()) {
    machine.line = current->line;
    machine.error = message.str();
  }
}

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

uint8_t *Thread::locate(uint32_t start, unsigned bytes, Extent variable) {
  if (start >= variable.begin && uint64_t{start} + bytes <= variable.end &&
      variable.end <= variables.size())
    return &variables[start];
  fail("an operand reaches outside its variable");
  return variables.data();
}

uint8_t *Thread::locate(const Operand &operand, unsigned channel) {
  unsigned bytes = operand.type.bytes;
  unsigned row = operand.width == 1 ? channel : channel / operand.width;
  unsigned index = (channel - row * operand.width) * operand.columnStride;
  if (operand.kind != Operand::MultiIndirect)
    index += std::exchange(row, 0) * operand.rowStride;
  if (operand.kind == Operand::Region)
    return locate(operand.start + index * bytes, bytes, operand.variable);

  Pointer pointer;
  std::memcpy(&pointer, locate(operand.start + 16 * row, 16, operand.variable),
              sizeof(pointer));
  uint32_t start = pointer.byte + operand.bits + index * bytes;
  if ((start - pointer.variable.begin) % bytes != 0)
    fail("an indirect operand is not aligned to its type");
  return locate(start, bytes, pointer.variable);
}

uint32_t Thread::readPredicate(const Operand &predicate) {
  if (current->firstChannel + current->size > predicate.width)
    fail("a predicate has too few channels");
  return loadWord(&variables[predicate.start], 4) >> current->firstChannel;
}

uint32_t Thread::getPredicateChannels() {
  auto all = maskTrailingOnes<uint32_t>(current->size);
  if (current->predicate.kind == Operand::Null)
    return all;
  uint32_t bits = readPredicate(current->predicate) & all;
  if (current->combine != Statement::Each)
    bits = (current->combine == Statement::Any ? bits != 0 : bits == all) ? all
                                                                          : 0;
  return current->predicate.isInverted ? bits ^ all : bits;
}

Thread::Lanes Thread::read(const Operand &operand, uint32_t channels) {
  Lanes values;
  // Even the disabled channels of such an operand need an address.
  if (operand.kind == Operand::MultiIndirect)
    channels = maskTrailingOnes<uint32_t>(current->size);
  forEachChannel(channels, [&](unsigned channel) {
    Word &value = values[channel];
    switch (operand.kind) {
    case Operand::Immediate:
      value = operand.bits & maxUIntN(8 * operand.type.bytes);
      break;
    case Operand::Packed:
      value = operand.bits >> 4 * (channel % 8) & 0xF;
      if (operand.type.kind == DataType::Signed)
        value = SignExtend64(value, 4) & UINT16_MAX;
      break;
    case Operand::Predicate:
      // A move takes all the bits at once.
      value = current->opcode == Opcode::Mov
                  ? readPredicate(operand) & maxUIntN(operand.width)
                  : readPredicate(operand) >> channel & 1;
      break;
    case Operand::Region:
    case Operand::Indirect:
    case Operand::MultiIndirect:
      value = loadWord(locate(operand, channel), operand.type.bytes);
      break;
    default:
      fail("this kind of operand cannot be read");
      value = 0;
    }
  });
  return values;
}

void Thread::write(const Operand &operand, const Lanes &values,
                   uint32_t channels) {
  if (operand.kind == Operand::Region || operand.kind == Operand::Indirect) {
    forEachChannel(channels, [&](unsigned channel) {
      std::memcpy(locate(operand, channel), &values[channel],
                  operand.type.bytes);
    });
  } else if (operand.kind == Operand::Predicate) {
    (void)readPredicate(operand);
    Word bits = loadWord(&variables[operand.start], 4);
    forEachChannel(channels, [&](unsigned channel) {
      unsigned bit = current->firstChannel + channel;
      bits = (bits & ~(Word(1) << bit)) | (values[channel] & 1) << bit;
    });
    storeWord(&variables[operand.start], 4, bits);
  } else if (operand.kind != Operand::Null) {
    fail("this kind of operand cannot be written");
  }
}

void Thread::addAddress(uint32_t channels) {
  const Operand &address = current->operands[0];
  const Operand &base = current->operands[1];
  if (address.kind != Operand::Address || base.kind != Operand::Pointer)
    return fail("the executor adds only to '&variable'");
  Lanes offsets = read(current->operands[2], channels);
  forEachChannel(channels, [&](unsigned channel) {
    // The sum has 16 bits.
    Pointer pointer{base.variable,
                    base.start + static_cast<int16_t>(offsets[channel])};
    std::memcpy(locate(address.start + 16 * channel, 16, address.variable),
                &pointer, sizeof(pointer));
  });
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

void Thread::jump() {
  uint32_t target = current->number;
  uint32_t chosen = getPredicateChannels();
  if (current->size == 1)
    chosen = -chosen;
  uint32_t taken = executionMask & chosen;
  if (taken == 0)
    return;
  if (current->opcode == Opcode::Jmp) {
    if (!waiting.empty() && waiting.begin()->first < target)
      fail("a jump passes channels that wait");
    next = target;
  } else if (target < next) {
    if (taken != executionMask)
      waiting[next] |= executionMask & ~taken;
    executionMask = taken;
    next = target;
  } else {
    waiting[target] |= taken;
    executionMask &= ~taken;
    if (executionMask == 0)
      next = waiting.begin()->first;
  }
}

Status Thread::run() {
  Status status = Status::Running;
  while (status == Status::Running && machine.error.empty()) {
    if (!waiting.empty() && waiting.begin()->first == next)
      executionMask |= waiting.extract(waiting.begin()).mapped();
    current = &machine.assembly.instructions[next++];
    uint32_t channels = current->opcode == Opcode::Sel
                            ? maskTrailingOnes<uint32_t>(current->size)
                            : getPredicateChannels();
    if (!current->ignoresMask)
      channels &= executionMask >> current->firstChannel;

    switch (current->opcode) {
    case Opcode::Nothing:
      break;
    case Opcode::Ret:
      if (!waiting.empty() || current->predicate.kind != Operand::Null)
        fail("only some of the channels return");
      status = Status::Finished;
      break;
    case Opcode::Goto:
    case Opcode::Jmp:
      jump();
      break;
    case Opcode::Barrier:
      status = Status::AtBarrier;
      break;
    case Opcode::Load:
    case Opcode::Store:
    case Opcode::Atomic:
      status = access(channels);
      break;
    case Opcode::LoadBlock:
      loadBlocks();
      break;
    case Opcode::Dpas:
      multiplyMatrices();
      break;
    case Opcode::AddrAdd:
      addAddress(channels);
      break;
    default:
      compute(channels);
    }
  }
  return machine.error.empty() ? status : Status::Failed;
}
