//===- kiln-c-launch.c - Drives the runtime's C library -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// kiln-c-launch BUNDLE list|arguments|contexts|threads
//
// It runs on the stand-in for CUDA, with the bundle of ../runtime.test.
//
//===----------------------------------------------------------------------===//

#include "kiln-c/Runtime.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 8, LAUNCHES = 2000 };

static kiln_bundle *bundle;
static kiln_device *device;
static kiln_module *module;
static const kiln_dim3 one = {1, 1, 1};

static _Thread_local size_t allocations;
#ifndef KILN_SANITIZED
void *__libc_malloc(size_t size);
void *malloc(size_t size) {
  ++allocations;
  return __libc_malloc(size);
}
#endif

/// Prints an error, and says whether there was none.
static bool show(kiln_error *error) {
  if (error)
    printf("error: %s\n", kiln_error_message(error));
  kiln_error_destroy(error);
  return !error;
}

static void check(kiln_error *error) {
  if (show(error))
    return;
  // At a normal exit, the stand-in looks for leaks.
  fflush(stdout);
  _Exit(1);
}

static size_t find(const char *name) {
  size_t kernel = 0;
  check(kiln_bundle_find_kernel(bundle, name, &kernel));
  return kernel;
}

static void list(void) {
  const kiln_kernel *kernel;
  const kiln_argument *argument;
  for (size_t k = 0; (kernel = kiln_bundle_kernel(bundle, k)); ++k) {
    printf("%s takes %zu\n", kernel->name, kernel->argument_count);
    for (size_t i = 0; (argument = kiln_bundle_argument(bundle, k, i)); ++i)
      printf("  '%s' kind=%d type=%s length=%u multiple=%lu bytes=%lu..%lx\n",
             argument->name, argument->kind, argument->type, argument->length,
             argument->divisibility, argument->min_bytes, argument->max_bytes);
    const kiln_variant *variant;
    for (size_t i = 0; (variant = kiln_bundle_variant(bundle, k, i)); ++i)
      printf("  %s on %s has %u warps\n", variant->entry, variant->target,
             variant->warps);
    const kiln_binary *binary;
    for (size_t i = 0; (binary = kiln_bundle_binary(bundle, k, i)); ++i)
      printf("  %s %s %.14s\n", binary->target, binary->kind,
             (const char *)binary->data);
  }
  size_t index = 0;
  show(kiln_bundle_find_kernel(bundle, "absent", &index));
  kiln_bundle *other = bundle;
  show(kiln_bundle_from_memory("KILNBNDL", 8, &other));
  printf("the result is %s\n", other ? "left over" : "null");
}

static void preview(size_t kernel, kiln_dim3 grid, const void *const *values,
                    size_t count) {
  const kiln_variant *variant = NULL;
  uint64_t blocks = 0;
  show(kiln_preview_launch(module, kernel, grid, NULL, values, NULL, count,
                           &variant, &blocks));
  printf("would run %s on %lu blocks\n", variant ? variant->entry : "nothing",
         blocks);
}

static void pass_arguments(void) {
  size_t types = find("types");
  check(kiln_device_open("cuda", &device));
  printf("%s is %s\n", kiln_device_description(device),
         kiln_device_target(device));
  check(kiln_module_load(device, bundle, &module));
  kiln_bundle_destroy(bundle);
  bundle = NULL;

  char *memory = NULL;
  check(kiln_device_allocate(device, 64, (void **)&memory));
  bool flag = true;
  int16_t number = -2;
  uint16_t halves[] = {0x3C00, 0x7E00};
  int64_t shape[] = {3, 4}, strides[] = {8, 1};
  kiln_descriptor view = {memory + 16, shape, strides};
  char *address = memory;
  const void *values[] = {&address, &flag, &number, halves, &view};
  void *stream = (void *)0x57;
  show(kiln_launch(module, types, stream, one, NULL, values, 5));
  preview(types, one, values, 5);
  number = 4;
  preview(types, (kiln_dim3){1 << 30, 3, 4}, values, 5);
  preview(types, (kiln_dim3){2, 0, 4}, values, 5);
  preview(types, one, values, 4);
  show(kiln_launch(module, types, NULL, (kiln_dim3){2, 3, 4}, NULL, values, 5));
  show(kiln_launch(module, types, NULL, (kiln_dim3){2, 0, 4}, NULL, values, 5));

  show(kiln_launch(module, types, NULL, one, NULL, values, 4));
  show(kiln_launch(module, 9, NULL, one, NULL, values, 5));
  show(kiln_launch(module, types, NULL, one, &one, values, 5));
  address = memory + 4;
  show(kiln_launch(module, types, NULL, one, NULL, values, 5));
  values[2] = NULL;
  show(kiln_launch(module, types, NULL, one, NULL, values, 5));
  kiln_device_free(device, memory);
}

static void use_callers_context(void) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context = NULL, *now = NULL;
  int (*retain)(void **, int) = dlsym(driver, "cuDevicePrimaryCtxRetain");
  int (*release)(int) = dlsym(driver, "cuDevicePrimaryCtxRelease_v2");
  int (*set_current)(void *) = dlsym(driver, "cuCtxSetCurrent");
  int (*get_current)(void **) = dlsym(driver, "cuCtxGetCurrent");
  show(kiln_device_from_cuda(NULL, &device));

  retain(&context, 0);
  set_current(context);
  check(kiln_device_from_cuda(NULL, &device));
  kiln_device_destroy(device);

  void *another = &now;
  set_current(another);
  check(kiln_device_from_cuda(context, &device));
  check(kiln_module_load(device, bundle, &module));
  int32_t word = 0, *address = &word, value = 7;
  const void *values[] = {&address, &value};
  check(kiln_launch(module, find("store"), NULL, one, NULL, values, 2));
  kiln_module_destroy(module);
  kiln_device_destroy(device);
  module = NULL, device = NULL;
  get_current(&now);
  printf("stored %d; the thread's context is %s\n", word,
         now == another ? "as it was" : "changed");
  // The stand-in aborts if the library has released it too.
  release(0);
}

/// The kernel's shared memory grows with the grid.
static void *launch_often(void *stream) {
  size_t store = find("store"), wrong = 0;
  // The stand-in's thread-local variables are allocated at their first use.
  int32_t word = 0, *address = &word, value = 0;
  const void *values[] = {&address, &value};
  check(kiln_launch(module, store, stream, one, NULL, values, 2));
  allocations = 0;
  for (value = 1; value <= LAUNCHES; ++value) {
    kiln_dim3 grid = {value % 200 + 1, 1, 1};
    check(kiln_launch(module, store, stream, grid, NULL, values, 2));
    wrong += word != value;
  }
  size_t counted = allocations;
  printf("%zu wrong, %zu allocations\n", wrong, counted);
  return NULL;
}

static void launch_on_threads(void) {
  check(kiln_device_open(NULL, &device));
  check(kiln_module_load(device, bundle, &module));
#ifndef KILN_SANITIZED
  if (allocations == 0)
    puts("error: allocations are not counted");
#endif
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; ++i)
    pthread_create(&threads[i], NULL, launch_often, &threads[i]);
  for (int i = 0; i < THREADS; ++i)
    pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
  if (argc != 3 || kiln_runtime_api_version() != KILN_RUNTIME_API_VERSION)
    return 2;
  check(kiln_bundle_from_file(argv[1], &bundle));
  if (!strcmp(argv[2], "list"))
    list();
  if (!strcmp(argv[2], "arguments"))
    pass_arguments();
  if (!strcmp(argv[2], "contexts"))
    use_callers_context();
  if (!strcmp(argv[2], "threads"))
    launch_on_threads();
  kiln_module_destroy(module);
  kiln_device_destroy(device);
  kiln_bundle_destroy(bundle);
  return 0;
}
