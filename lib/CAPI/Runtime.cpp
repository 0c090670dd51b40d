//===- Runtime.cpp - Versions, errors and devices, for C ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Handles.h"

using namespace kiln;
using namespace kiln::capi;
using namespace llvm;

uint32_t kiln_runtime_api_version() { return KILN_RUNTIME_API_VERSION; }
const char *kiln_runtime_version() { return KILN_VERSION; }

const char *kiln_error_message(const kiln_error *error) {
  return error->message.c_str();
}

void kiln_error_destroy(kiln_error *error) { delete error; }

static kiln_device makeDevice(std::unique_ptr<Device> gpu) {
  std::string description = gpu->getDescription().str(), target;
  if (Expected<const Chip &> chip = gpu->getChip())
    target = chip->name;
  else
    consumeError(chip.takeError());
  return {std::move(gpu), std::move(description), std::move(target)};
}

kiln_error *kiln_device_open(const char *runtime, kiln_device **device) {
  return deliver(Device::open(runtime), device, makeDevice);
}

kiln_error *kiln_device_from_cuda(void *context, kiln_device **device) {
  return deliver(Device::open("cuda", HostContext{.context = context}), device,
                 makeDevice);
}

kiln_error *kiln_device_from_cuda_ordinal(int ordinal, kiln_device **device) {
  return deliver(Device::open("cuda", HostContext{.ordinal = ordinal}), device,
                 makeDevice);
}

kiln_error *kiln_device_from_hip(int ordinal, kiln_device **device) {
  return deliver(Device::open("hip", HostContext{.ordinal = ordinal}), device,
                 makeDevice);
}

kiln_error *kiln_device_from_level_zero(void *context, void *gpu,
                                        kiln_device **device) {
  return deliver(
      Device::open("ze", HostContext{.context = context, .device = gpu}),
      device, makeDevice);
}

void kiln_device_destroy(kiln_device *device) { delete device; }

const char *kiln_device_description(const kiln_device *device) {
  return device->description.c_str();
}

const char *kiln_device_target(const kiln_device *device) {
  return device->target.empty() ? nullptr : device->target.c_str();
}

kiln_error *kiln_device_allocate(kiln_device *device, size_t size,
                                 void **address) {
  Expected<uint64_t> memory = device->gpu->allocate(std::max<size_t>(size, 1));
  *address = memory ? bit_cast<void *>(*memory) : nullptr;
  return toCError(memory.takeError());
}

void kiln_device_free(kiln_device *device, void *address) {
  if (address)
    device->gpu->free(bit_cast<uint64_t>(address));
}

kiln_error *kiln_device_upload(kiln_device *device, void *address,
                               const void *data, size_t size) {
  if (size == 0)
    return nullptr;
  return toCError(device->gpu->upload(
      bit_cast<uint64_t>(address), {static_cast<const uint8_t *>(data), size}));
}

kiln_error *kiln_device_download(kiln_device *device, void *data,
                                 const void *address, size_t size) {
  if (size == 0)
    return nullptr;
  return toCError(device->gpu->download({static_cast<uint8_t *>(data), size},
                                        bit_cast<uint64_t>(address)));
}

kiln_error *kiln_device_synchronize(kiln_device *device) {
  return toCError(device->gpu->synchronize());
}
