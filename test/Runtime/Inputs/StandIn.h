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
// With STAND_IN_EXECUTOR, that command does each launch; see execute.py.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_TEST_RUNTIME_INPUTS_STANDIN_H
#define KILN_TEST_RUNTIME_INPUTS_STANDIN_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringExtras.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <unistd.h>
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
  /// The module's, if it is text.
  std::string code = {};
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
    if (const char *command = std::getenv("STAND_IN_EXECUTOR"))
      return execute(command, function, grid, params);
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

  /// The command reads the launch, and then changes the buffers' files.
  void execute(const char *command, const Function &function,
               std::array<unsigned, 3> grid, void **params) {
    std::FILE *pipe = popen(command, "w");
    require(pipe, "the executor does not start");
    std::fprintf(pipe, "%s %u %u %u\n", function.name.c_str(), grid[0], grid[1],
                 grid[2]);
    for (auto [index, size] : llvm::enumerate(function.paramSizes))
      std::fprintf(
          pipe, "%s ",
          llvm::toHex(llvm::StringRef(static_cast<char *>(params[index]), size))
              .c_str());
    std::fputs("\n", pipe);
    std::vector<std::FILE *> files;
    for (auto [address, size] : memory) {
      std::FILE *file = files.emplace_back(std::tmpfile());
      require(file && std::fwrite(address, size, 1, file) && !std::fflush(file),
              "a buffer cannot be saved");
      std::fprintf(pipe, "%p=/proc/%d/fd/%d ", address, getpid(), fileno(file));
    }
    std::fprintf(pipe, "\n%s", function.code.c_str());
    require(pclose(pipe) == 0, "the executor failed");
    for (auto [buffer, file] : llvm::zip_equal(memory, files)) {
      auto [address, size] = buffer;
      require(pread(fileno(file), const_cast<char *>(address), size, 0) ==
                  static_cast<ssize_t>(size),
              "a buffer cannot be restored");
      std::fclose(file);
    }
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
