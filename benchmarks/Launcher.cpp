//===- Launcher.cpp - Launching bundles from the benchmarks ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// benchmarks/kiln_peer.py loads this library, so that Kiln's kernels run on the
// same tensors and under the same clock as their peers.
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/DType.h"
#include "kiln/Runtime/Run.h"

#include "llvm/ADT/APFloat.h"

using namespace kiln;
using namespace llvm;

namespace {
struct Launcher {
  Error open(StringRef path, StringRef name);

  std::unique_ptr<Device> device;
  Bundle bundle;
  const Kernel *kernel = nullptr;
  std::optional<LoadedKernel> loaded;
};
} // namespace

Error Launcher::open(StringRef path, StringRef name) {
  if (Error error = readBundle(path).moveInto(bundle))
    return error;
  Expected<const Kernel &> found = bundle.lookupKernel(name);
  if (!found)
    return found.takeError();
  kernel = &*found;
  if (Error error = Device::open("cuda").moveInto(device))
    return error;
  return LoadedKernel::load(*device, bundle, *kernel).moveInto(loaded);
}

/// The bits of `argument`, given as an integer or an address, and as a float.
static uint64_t encode(const Argument &argument, uint64_t integer,
                       double real) {
  if (argument.isAddress())
    return integer;
  const DType &dtype = cantFail(lookupDType(argument.dtype));
  if (!dtype.isFloat())
    return integer & maskTrailingOnes<uint64_t>(dtype.bits);
  APFloat value(real);
  bool losesInfo = false;
  value.convert(dtype.getSemantics(), RoundingMode::NearestTiesToEven,
                &losesInfo);
  return value.bitcastToAPInt().getZExtValue();
}

/// Null for success. A message lasts until the next one.
static const char *describe(Error error) {
  static std::string message;
  if (!error)
    return nullptr;
  message = toString(std::move(error));
  return message.c_str();
}

/// A launcher lasts as long as the process.
extern "C" const char *openLauncher(const char *path, const char *kernel,
                                    void **handle) {
  auto *launcher = new Launcher;
  *handle = launcher;
  return describe(launcher->open(path, kernel));
}

extern "C" const char *launch(void *handle, const uint32_t *grid, size_t count,
                              const uint64_t *integers, const double *reals) {
  auto &launcher = *static_cast<Launcher *>(handle);
  SmallVector<ArgumentValue> values(count);
  for (auto [value, argument, integer, real] :
       zip(values, launcher.kernel->arguments, ArrayRef(integers, count),
           ArrayRef(reals, count)))
    value.bits = encode(argument, integer, real);
  return describe(launcher.loaded->launch(
      {.grid = {grid[0], grid[1], grid[2]}, .values = values}));
}
