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
#define KILN_RUNTIME_API_VERSION 2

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
/** A null `name` finds the only kernel. It must be alone in its family. */
kiln_error *kiln_bundle_find_kernel(const kiln_bundle *bundle, const char *name,
                                    size_t *kernel);
/** These give null for a position past the end. */
const kiln_kernel *kiln_bundle_kernel(const kiln_bundle *bundle, size_t kernel);
const kiln_argument *kiln_bundle_argument(const kiln_bundle *bundle,
                                          size_t kernel, size_t argument);

/**
 * One of a kernel's entry points for one chip, and what it takes of the chip.
 * The bundle owns it. Later releases may add fields at the end.
 */
typedef struct kiln_variant {
  /** As "sm_90a". */
  const char *target;
  const char *entry;
  /** In a block; 0 where a launch gives the block's size. */
  uint32_t warps;
  /** For each thread; 0 where no assembler has reported them. */
  uint32_t registers, spill_bytes;
  /** For each block, without any that depend on a launch's arguments. */
  uint32_t shared_bytes;
  /** The shapes that a block loads and stores, as "64x32 32x64"; may be "". */
  const char *tiles;
} kiln_variant;

/** The bundle owns it. Later releases may add fields at the end. */
typedef struct kiln_binary {
  const char *target;
  /** "cubin", "ptx", "hsaco", "spirv" or "zebin". */
  const char *kind;
  const void *data;
  size_t size;
} kiln_binary;

/**
 * A kernel's variants and binaries, chip by chip, without the candidates for
 * tuning. These give null for a position past the end. Since API version 2.
 */
const kiln_variant *kiln_bundle_variant(const kiln_bundle *bundle,
                                        size_t kernel, size_t variant);
const kiln_binary *kiln_bundle_binary(const kiln_bundle *bundle, size_t kernel,
                                      size_t binary);

/*===-- Families ----------------------------------------------------------===*/

/* All that concerns families is there since API version 2. */

/** The bundle owns it. Later releases may add fields at the end. */
typedef struct kiln_parameter {
  /** May be "". */
  const char *name;
  /** No member takes it as an argument of its IR. */
  bool is_constant;
} kiln_parameter;

/**
 * The kernels of one name, which are specializations of one function. The
 * bundle owns it. Later releases may add fields at the end.
 */
typedef struct kiln_family {
  const char *name;
  size_t parameter_count;
  /** The members' positions among the bundle's kernels. */
  const size_t *members;
  size_t member_count;
  /** A call needs no grid. */
  bool has_grid;
  /** It is one kernel, and its parameters are that kernel's arguments. */
  bool is_plain;
} kiln_family;

/** A value that is part of a kernel. Later releases may add fields. */
typedef struct kiln_constant {
  const char *name;
  /** As Python prints it: "64", "True", "0.5", "None", or any other text. */
  const char *text;
  /** The value of an integer or a boolean, and else 0. */
  int64_t integer;
} kiln_constant;

/** A null `name` finds the only family. */
kiln_error *kiln_bundle_find_family(const kiln_bundle *bundle, const char *name,
                                    size_t *family);
/** These give null for a position past the end. */
const kiln_family *kiln_bundle_family(const kiln_bundle *bundle, size_t family);
const kiln_parameter *kiln_bundle_parameter(const kiln_bundle *bundle,
                                            size_t family, size_t parameter);
const kiln_constant *kiln_bundle_constant(const kiln_bundle *bundle,
                                          size_t kernel, size_t constant);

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

/**
 * Uses the primary context of CUDA's GPU `ordinal`, as CUDA's runtime API and
 * PyTorch do. Since API version 2.
 */
kiln_error *kiln_device_from_cuda_ordinal(int ordinal, kiln_device **device);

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

/**
 * Loads the binaries that best fit the device, and fails if none does. A kernel
 * that has none fails when it is launched. `bundle` may then go.
 */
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

/** How loads through a descriptor differ from the default. */
typedef enum kiln_descriptor_flag {
  /** Elements outside the array are NaN, not zero. Only for floats. */
  KILN_DESCRIPTOR_PAD_NAN = 1,
  /** Each f32 is rounded to the nearest tf32, and a tie to the even one. */
  KILN_DESCRIPTOR_ROUND_TF32 = 2
} kiln_descriptor_flag;

/**
 * As kiln_launch. `flags` is null, or has an entry for each argument: the sum
 * of a descriptor's flags, and zero for any other kind. A flag that the
 * kernel's code cannot honour is an error. Since API version 2.
 */
kiln_error *kiln_launch_with_flags(const kiln_module *module, size_t kernel,
                                   void *stream, kiln_dim3 grid,
                                   const kiln_dim3 *block,
                                   const void *const *arguments,
                                   const uint32_t *flags, size_t count);

/**
 * Gives the variant that kiln_launch_with_flags would run and the number of its
 * blocks, and launches nothing. The module owns the variant, which is null if
 * there are no blocks. Since API version 2.
 */
kiln_error *kiln_preview_launch(const kiln_module *module, size_t kernel,
                                kiln_dim3 grid, const kiln_dim3 *block,
                                const void *const *arguments,
                                const uint32_t *flags, size_t count,
                                const kiln_variant **variant, uint64_t *blocks);

/*===-- Calls of families -------------------------------------------------===*/

typedef enum kiln_value_kind {
  /** Stands for any constant, if the other values leave no doubt. */
  KILN_VALUE_OMITTED = 0,
  KILN_VALUE_NONE = 1,
  KILN_VALUE_INTEGER = 2,
  KILN_VALUE_FLOAT = 3,
  KILN_VALUE_TEXT = 4,
  KILN_VALUE_POINTER = 5,
  KILN_VALUE_VECTOR = 6,
  KILN_VALUE_VIEW = 7
} kiln_value_kind;

/**
 * A value that states its type. The functions below make one. The caller makes
 * arrays of this struct, so it never grows.
 */
typedef struct kiln_value {
  kiln_value_kind kind;
  /** A descriptor's flags. */
  uint32_t flags;
  /** Of the elements, as "f16". With null, all members must have one type. */
  const char *type;
  const void *address;
  /** Also lanes, dimensions, or the bytes of a buffer if they are known. */
  int64_t integer;
  double real;
} kiln_value;

/* NOLINTBEGIN(modernize-use-nullptr) */

/** Python's None. A null pointer is None too. */
static inline kiln_value kiln_none(void) {
  kiln_value value = {KILN_VALUE_NONE, 0, NULL, NULL, 0, 0};
  return value;
}

/** For an integer of any type that holds it, or a boolean. */
static inline kiln_value kiln_integer(int64_t number) {
  kiln_value value = {KILN_VALUE_INTEGER, 0, NULL, NULL, number, 0};
  return value;
}

static inline kiln_value kiln_float(double number) {
  kiln_value value = {KILN_VALUE_FLOAT, 0, NULL, NULL, 0, number};
  return value;
}

/** For any other constant, as `kiln inspect` prints it. */
static inline kiln_value kiln_text(const char *text) {
  kiln_value value = {KILN_VALUE_TEXT, 0, NULL, text, 0, 0};
  return value;
}

static inline kiln_value kiln_pointer(const void *address, const char *type) {
  kiln_value value = {KILN_VALUE_POINTER, 0, type, address, 0, 0};
  return value;
}

/** A pointer with the bytes to its buffer's end, so that hints are checked. */
static inline kiln_value kiln_buffer(const void *address, int64_t bytes,
                                     const char *type) {
  kiln_value value = {KILN_VALUE_POINTER, 0, type, address, bytes, 0};
  return value;
}

static inline kiln_value kiln_vector(const void *lanes, uint32_t count,
                                     const char *type) {
  kiln_value value = {KILN_VALUE_VECTOR, 0, type, lanes, count, 0};
  return value;
}

static inline kiln_value kiln_view(const kiln_descriptor *descriptor,
                                   uint32_t rank, const char *type,
                                   uint32_t flags) {
  kiln_value value = {KILN_VALUE_VIEW, flags, type, descriptor, rank, 0};
  return value;
}

/* NOLINTEND(modernize-use-nullptr) */

/**
 * Chooses the family's member that best suits `values`, which has an entry for
 * each parameter, and launches it as kiln_launch does. With a null `grid`, the
 * member computes its own. If no member takes the values, the error says what
 * each needs.
 */
kiln_error *kiln_call(const kiln_module *module, size_t family, void *stream,
                      const kiln_dim3 *grid, const kiln_dim3 *block,
                      const kiln_value *values, size_t count);

/** Gives the position in `members` of the one that kiln_call would launch. */
kiln_error *kiln_choose(const kiln_module *module, size_t family,
                        const kiln_value *values, size_t count, size_t *member);

#ifdef __cplusplus
}
#endif

#endif /* KILN_C_RUNTIME_H */
