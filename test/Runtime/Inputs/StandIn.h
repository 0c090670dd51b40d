//===- StandIn.h - What the stand-in drivers share --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A stand-in keeps "device" memory on the host, prints each launch, and aborts
// on a misuse that a real driver might let pass. It cannot run a binary, so it
// gives some entry names a meaning:
//
//   increment(ptr, n)   adds one to n 32-bit integers
//   hurry(ptr, n)       does the same in half the time
//   claim(ptr)          fails unless an integer is zero, and then sets it
//   fail                fails an assertion, and breaks the driver for good
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TEST_RUNTIME_INPUTS_STANDIN_H
#define KILN_TEST_RUNTIME_INPUTS_STANDIN_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <vector>

namespace standin {

inline void require(bool condition, const char *rule) {
  if (condition)
    return;
  std::fprintf(stderr, "stand-in driver: %s\n", rule);
  std::abort();
}

inline llvm::StringRef getSetting(const char *variable, const char *fallback) {
  const char *value = std::getenv(variable);
  return value ? value : fallback;
}

inline std::string describeStream(const void *stream) {
  char text[32] = {};
  if (stream)
    std::snprintf(text, sizeof(text), " stream=%p", stream);
  return text;
}

struct Function {
  std::string name;
  std::vector<size_t> paramSizes;
};

class GPU {
public:
  ~GPU() {
    require(memory.empty() && numHandles == 0,
            "memory, a module or an event leaked");
  }

  void *allocate(size_t size) {
    require(size != 0, "an empty allocation");
    void *address = std::aligned_alloc(256, (size + 255) / 256 * 256);
    memory[static_cast<char *>(address)] = size;
    return address;
  }

  void free(void *address) {
    require(memory.erase(static_cast<char *>(address)),
            "a free of what was not allocated");
    std::free(address);
  }

  void checkRange(const void *address, size_t size) const {
    auto allocation = find(address);
    require(allocation != memory.end() &&
                static_cast<const char *>(address) + size <=
                    allocation->first + allocation->second,
            "an access outside an allocation");
  }

  /// Only advances the clock, as the buffer is large.
  void flushCache(void *address, size_t size) {
    checkRange(address, size);
    isCacheCold = true;
    clock += 1000;
  }

  /// A launch takes 2 ms on a cold cache, and 1 ms on a warm one.
  void launch(const Function &function, std::array<unsigned, 3> grid,
              std::array<unsigned, 3> block, unsigned sharedBytes,
              const std::string &flags, void **params) {
    clock += (std::exchange(isCacheCold, false) ? 2.0F : 1.0F) /
             (function.name == "hurry" ? 2.0F : 1.0F);
    std::printf("launch %s grid=%u,%u,%u block=%u,%u,%u shared=%u%s (",
                function.name.c_str(), grid[0], grid[1], grid[2], block[0],
                block[1], block[2], sharedBytes, flags.c_str());
    for (size_t i = 0; i < function.paramSizes.size(); ++i)
      printParam(i,
                 {static_cast<uint8_t *>(params[i]), function.paramSizes[i]});
    std::printf(")\n");

    hasFaulted |= function.name == "fail";
    if (function.name == "claim")
      hasFaulted |= std::exchange(**static_cast<int32_t **>(params[0]), 1) != 0;
    if (function.name == "increment" || function.name == "hurry") {
      int32_t *data = *static_cast<int32_t **>(params[0]);
      int32_t count = *static_cast<int32_t *>(params[1]);
      checkRange(data, count * sizeof(int32_t));
      for (int32_t i = 0; i < count; ++i)
        ++data[i];
    }
  }

  int numHandles = 0;
  float clock = 0;
  bool hasFaulted = false;

private:
  using Memory = std::map<const char *, size_t, std::greater<>>;

  Memory::const_iterator find(const void *address) const {
    auto found = memory.lower_bound(static_cast<const char *>(address));
    return found != memory.end() && address <= found->first + found->second
               ? found
               : memory.end();
  }

  /// An address prints as `buffer<size>+offset`, anything else in hexadecimal.
  void printParam(size_t index, llvm::ArrayRef<uint8_t> bytes) const {
    const char *address = nullptr;
    if (bytes.size() == sizeof(address))
      std::memcpy(&address, bytes.data(), sizeof(address));
    std::fputs(index ? ", " : "", stdout);
    if (auto allocation = find(address); allocation != memory.end()) {
      std::printf("buffer<%zu>+%td", allocation->second,
                  address - allocation->first);
      return;
    }
    for (uint8_t byte : llvm::reverse(bytes))
      std::printf("%02x", byte);
  }

  Memory memory;
  bool isCacheCold = false;
};

} // namespace standin

#endif // KILN_TEST_RUNTIME_INPUTS_STANDIN_H
