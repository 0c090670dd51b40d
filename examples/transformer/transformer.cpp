//===- transformer.cpp - A block from recorded kernels --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Runs model.py's block on any number of tokens. INPUT holds the tokens and
// then the weights, as raw bytes. block.h is made from what record.py gathers.
// Each launch picks its kernel and computes its grid.
//
//===----------------------------------------------------------------------===//

#include "block.h"

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <vector>

static constexpr int width = 128, hidden = 256, elementBytes = 2;

[[noreturn]] static void fail(const char *message) {
  std::fprintf(stderr, "transformer: %s\n", message);
  std::exit(1);
}

static void check(kiln_error *error) {
  if (error)
    fail(kiln_error_message(error));
}

namespace {
/// Matrices of one type on a device.
class Tensors {
public:
  Tensors(kiln_device *device, const char *type) : device(device), type(type) {}
  Tensors(const Tensors &) = delete;
  ~Tensors() {
    for (void *address : addresses)
      kiln_device_free(device, address);
  }

  kiln_value make(size_t rows, size_t columns) {
    addresses.push_back(nullptr);
    check(kiln_device_allocate(device, rows * columns * elementBytes,
                               &addresses.back()));
    return kiln_pointer(addresses.back(), type);
  }

  kiln_value read(std::istream &file, size_t rows, size_t columns) {
    std::vector<char> bytes(rows * columns * elementBytes);
    if (!file.read(bytes.data(), bytes.size()))
      fail("the input is missing or too short");
    kiln_value tensor = make(rows, columns);
    check(kiln_device_upload(device, addresses.back(), bytes.data(),
                             bytes.size()));
    return tensor;
  }

  void write(std::ostream &file, kiln_value tensor, size_t rows,
             size_t columns) {
    std::vector<char> bytes(rows * columns * elementBytes);
    check(kiln_device_download(device, bytes.data(), tensor.address,
                               bytes.size()));
    if (!file.write(bytes.data(), bytes.size()).flush())
      fail("cannot write the output");
  }

private:
  kiln_device *device;
  const char *type;
  std::vector<void *> addresses;
};
} // namespace

static void runBlock(const block_module *kernels, Tensors &tensors, int head,
                     int length, std::istream &in, std::ostream &out) {
  void *stream = nullptr;
  auto normalize = [&](kiln_value x) {
    kiln_value gain = tensors.read(in, 1, width);
    kiln_value y = tensors.make(length, width);
    check(block_launch_rms_norm(kernels, stream, x, gain, y, length, width));
    return y;
  };
  auto project = [&](kiln_value x, int k, int n, kiln_value residual,
                     bool silu) {
    kiln_value weight = tensors.read(in, k, n), y = tensors.make(length, n);
    check(block_launch_linear(kernels, stream, x, weight, residual, y, length,
                              n, k, silu));
    return y;
  };

  kiln_value x = tensors.read(in, length, width), none = kiln_none();
  kiln_value qkv = project(normalize(x), width, 3 * width, none, false);
  kiln_value mixed = tensors.make(length, width);
  check(
      block_launch_attention(kernels, stream, qkv, mixed, length, width, head));
  x = project(mixed, width, width, x, false);
  kiln_value wide = project(normalize(x), width, hidden, none, true);
  tensors.write(out, project(wide, hidden, width, x, false), length, width);
}

int main(int argc, char **argv) {
  if (argc != 6 || std::atoi(argv[3]) <= 0)
    fail("usage: transformer f16|bf16 HEAD LENGTH INPUT OUTPUT");
  kiln_device *device = nullptr;
  block_module *kernels = nullptr;
  check(kiln_device_open(nullptr, &device));
  check(block_load(device, &kernels));
  {
    Tensors tensors(device, argv[1]);
    std::ifstream in(argv[4], std::ios::binary);
    std::ofstream out(argv[5], std::ios::binary);
    runBlock(kernels, tensors, std::atoi(argv[2]), std::atoi(argv[3]), in, out);
  }
  block_unload(kernels);
  kiln_device_destroy(device);
}
