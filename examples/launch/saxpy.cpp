//===- saxpy.cpp - A program that launches a kernel -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// blas.h is made from saxpy.ttir when this is built; see CMakeLists.txt. A
// program with a CUDA context of its own would call kiln_device_from_cuda, and
// pass its own stream and pointers.
//
//===----------------------------------------------------------------------===//

#include "blas.h"

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

static void check(kiln_error *error) {
  if (!error)
    return;
  std::fprintf(stderr, "saxpy: %s\n", kiln_error_message(error));
  std::exit(1);
}

static float *upload(kiln_device *device, const std::vector<float> &values) {
  size_t size = values.size() * sizeof(float);
  void *address = nullptr;
  check(kiln_device_allocate(device, size, &address));
  check(kiln_device_upload(device, address, values.data(), size));
  return static_cast<float *>(address);
}

int main() {
  constexpr int n = 5000, tile = 1024;
  std::vector<float> x(n), y(n, 1);
  std::iota(x.begin(), x.end(), 0);

  kiln_device *device = nullptr;
  blas_module *blas = nullptr;
  check(kiln_device_open(nullptr, &device));
  check(blas_load(device, &blas));
  float *deviceX = upload(device, x), *deviceY = upload(device, y);

  kiln_dim3 grid = {(n + tile - 1) / tile, 1, 1};
  check(blas_launch_saxpy(blas, /*stream=*/nullptr, grid, 2, deviceX, deviceY,
                          n));
  check(kiln_device_download(device, y.data(), deviceY, n * sizeof(float)));
  std::printf("%s: 2 * x + 1 = %g, %g, %g ... %g\n",
              kiln_device_description(device), y[0], y[1], y[2], y[n - 1]);

  kiln_device_free(device, deviceX);
  kiln_device_free(device, deviceY);
  blas_unload(blas);
  kiln_device_destroy(device);
}
