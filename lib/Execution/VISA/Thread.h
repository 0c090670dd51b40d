//===- Thread.h - One hardware thread ---------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_EXECUTION_VISA_THREAD_H
#define KILN_LIB_EXECUTION_VISA_THREAD_H

#include "../Memory.h"
#include "../Scheduler.h"
#include "Assembly.h"

#include <map>

namespace kiln::exec::visa {

/// What all threads of a launch share.
struct Machine {
  Assembly assembly;
  GlobalMemory &memory;
  /// Of the first error.
  unsigned line = 0;
  std::string error = {};
  /// The word at `failureAddress`, and the line of the first store to it.
  uint32_t failure = 0;
  unsigned failureLine = 0;
};

class Thread {
public:
  Thread(Machine &machine, llvm::MutableArrayRef<uint8_t> shared);

  /// `payload` is what the register file holds at the start.
  void start(llvm::ArrayRef<uint8_t> payload, uint32_t channels);
  /// Runs until it ends, reaches a barrier or has polled for a while.
  Status run();

  llvm::hash_code hash() const;
  /// Of the instruction that it ran last.
  unsigned getLine() const { return current->line; }

private:
  using Lanes = std::array<Word, maxChannels>;

  // Thread.cpp
  void fail(const llvm::Twine &message);
  /// The `bytes` bytes at `start`, or after an error any, if `variable` lacks
  /// them.
  uint8_t *locate(uint32_t start, unsigned bytes, Extent variable);
  uint8_t *locate(const Operand &operand, unsigned channel);
  uint32_t readPredicate(const Operand &predicate);
  uint32_t getPredicateChannels();
  Lanes read(const Operand &operand, uint32_t channels);
  void write(const Operand &operand, const Lanes &values, uint32_t channels);
  void addAddress(uint32_t channels);
  void jump();

  // Arithmetic.cpp
  void compute(uint32_t channels);
  void multiplyMatrices();

  // Messages.cpp
  uint8_t *findMemory(Word address);
  Status access(uint32_t channels);
  void loadBlocks();

  Machine &machine;
  llvm::MutableArrayRef<uint8_t> shared;
  std::vector<uint8_t> variables;
  const Statement *current = nullptr;
  uint32_t next = 0;
  uint32_t executionMask = 0;
  /// The channels that wait at each later instruction.
  std::map<uint32_t, uint32_t> waiting;
  PollCounter polls;
};

/// Calls `visit` with the number of each bit that is set.
template <typename Function>
void forEachChannel(uint32_t channels, Function visit) {
  for (; channels != 0; channels &= channels - 1)
    visit(static_cast<unsigned>(std::countr_zero(channels)));
}

} // namespace kiln::exec::visa

#endif // KILN_LIB_EXECUTION_VISA_THREAD_H
