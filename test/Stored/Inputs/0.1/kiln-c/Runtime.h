/*===- Runtime.h - Kiln's runtime, for C --------------------------*- C -*-===*\
|*
|* SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
|*
|*===----------------------------------------------------------------------===*|
|*
|* The interface of libkiln-runtime, which launches the kernels of bundles. It
|* finds the GPU's driver at run time, and prints nothing. Later releases add to
|* it, and change nothing.
|*
|* The caller destroys each error, bundle, device and module that it receives.
|* The `destroy` functions take null too. After an error, a result is null.
|* Threads may share whatever a function takes as `const`.
|*
\*===----------------------------------------------------------------------===*/

#ifndef KILN_C_RUNTIME_H
#define KILN_C_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Rises with each release that adds to this header. */
#define KILN_RUNTIME_API_VERSION 1

/** The library's KILN_RUNTIME_API_VERSION, and its release, as "0.1.0". */
uint32_t kiln_runtime_api_version(void);
const char *kiln_runtime_version(void);

/*===-- Errors ------------------------------------------------------------===*/

/** A function that can fail returns one of these, or null for success. */
typedef struct kiln_error kiln_error;

/** The error owns the text. */
const char *kiln_error_message(const kiln_error *error);
void kiln_error_destroy(kiln_error *error);

/*===-- Bundles -----------------------------------------------------------===*/

/** Compiled kernels, for any number of chips. Reading one needs no GPU. */
typedef struct kiln_bundle kiln_bundle;

/** Copies what it needs of `data`. */
kiln_error *kiln_bundle_from_memory(const void *data, size_t size,
                                    kiln_bundle **bundle);
kiln_error *kiln_bundle_from_file(const char *path, kiln_bundle **bundle);
void kiln_bundle_destroy(kiln_bundle *bundle);

/**
 * What an entry of kiln_launch's `arguments` points to. Later releases may add
 * kinds, for arguments that this one cannot compile.
 */
typedef enum kiln_argument_kind {
  /** A `void *` that holds a device address. */
  KILN_ARGUMENT_POINTER = 0,
  /** One value of the argument's type. An i1 is a byte. */
  KILN_ARGUMENT_SCALAR = 1,
  /** `length` such values. */
  KILN_ARGUMENT_VECTOR = 2,
  /** A kiln_descriptor of `length` dimensions. */
  KILN_ARGUMENT_DESCRIPTOR = 3
} kiln_argument_kind;

/** The bundle owns it. Later releases may add fields at the end. */
typedef struct kiln_argument {
  /** May be "". */
  const char *name;
  kiln_argument_kind kind;
  /** Of the scalar or the elements, as "f32"; "" for a pointer to anything. */
  const char *type;
  uint32_t length;
  /** The integer or the address must be a multiple of this. */
  uint64_t divisibility;
  /**
   * The least and the most bytes that the kernel assumes from the address to
   * its buffer's end. A launch cannot see that end, so the caller checks.
   */
  uint64_t min_bytes, max_bytes;
} kiln_argument;

/** The bundle owns it. Later releases may add fields at the end. */
typedef struct kiln_kernel {
  const char *name;
  size_t argument_count;
} kiln_kernel;

/** A kernel is known by its position, which is less than this count. */
size_t kiln_bundle_kernel_count(const kiln_bundle *bundle);
/** A null `name` finds the only kernel. */
kiln_error *kiln_bundle_find_kernel(const kiln_bundle *bundle, const char *name,
                                    size_t *kernel);
/** These give null for a position past the end. */
const kiln_kernel *kiln_bundle_kernel(const kiln_bundle *bundle, size_t kernel);
const kiln_argument *kiln_bundle_argument(const kiln_bundle *bundle,
                                          size_t kernel, size_t argument);

/*===-- Devices -----------------------------------------------------------===*/

/** One GPU, in one of its driver's contexts. */
typedef struct kiln_device kiln_device;

/**
 * For a program with no GPU code of its own: opens the first GPU of `runtime`,
 * which is "cuda", "hip", "ze", or null for any.
 */
kiln_error *kiln_device_open(const char *runtime, kiln_device **device);

/**
 * These use the caller's context, which must outlive the device: a CUcontext,
 * or null for the thread's current one; HIP's number for a GPU; a
 * ze_context_handle_t with a ze_device_handle_t.
 */
kiln_error *kiln_device_from_cuda(void *context, kiln_device **device);
kiln_error *kiln_device_from_hip(int ordinal, kiln_device **device);
kiln_error *kiln_device_from_level_zero(void *context, void *gpu,
                                        kiln_device **device);

/** Destroy its modules first. */
void kiln_device_destroy(kiln_device *device);

/** As "NVIDIA H100 80GB HBM3 (cuda, sm_90)". The device owns the text. */
const char *kiln_device_description(const kiln_device *device);
/** The best target to compile for, as "sm_90a", or null if Kiln has none. */
const char *kiln_device_target(const kiln_device *device);

/**
 * Memory, for a program that has no other way to it. Copies wait for launches
 * on the null stream, and so does kiln_device_synchronize, which reports the
 * faults and failed assertions of kernels. No other thread may launch on that
 * stream meanwhile.
 */
kiln_error *kiln_device_allocate(kiln_device *device, size_t size,
                                 void **address);
void kiln_device_free(kiln_device *device, void *address);
kiln_error *kiln_device_upload(kiln_device *device, void *address,
                               const void *data, size_t size);
kiln_error *kiln_device_download(kiln_device *device, void *data,
                                 const void *address, size_t size);
kiln_error *kiln_device_synchronize(kiln_device *device);

/*===-- Launches ----------------------------------------------------------===*/

/** A bundle's kernels, loaded on a device. */
typedef struct kiln_module kiln_module;

/** Loads the binaries that best fit the device. `bundle` may then go. */
kiln_error *kiln_module_load(kiln_device *device, const kiln_bundle *bundle,
                             kiln_module **module);
/** Its launches must have finished, and graphs that hold them must be gone. */
void kiln_module_destroy(kiln_module *module);

/** The caller makes these two structs, so they never grow. */
typedef struct kiln_dim3 {
  uint32_t x, y, z;
} kiln_dim3;

/** A strided array on the device. The sizes and strides count elements. */
typedef struct kiln_descriptor {
  const void *address;
  const int64_t *shape;
  const int64_t *strides;
} kiln_descriptor;

/**
 * Checks the arguments, chooses among the kernel's variants, and queues it on
 * `stream`: a CUstream, a hipStream_t, a ze_command_list_handle_t, or null for
 * the device's default. It allocates nothing, waits for nothing and keeps no
 * pointer, so a stream that is capturing a graph may take it.
 *
 * `arguments` has an entry for each argument in the kernel's IR, and no more.
 * `block` is null, but for a gpu-dialect kernel that leaves its size open.
 */
kiln_error *kiln_launch(const kiln_module *module, size_t kernel, void *stream,
                        kiln_dim3 grid, const kiln_dim3 *block,
                        const void *const *arguments, size_t count);

#ifdef __cplusplus
}
#endif

#endif /* KILN_C_RUNTIME_H */
