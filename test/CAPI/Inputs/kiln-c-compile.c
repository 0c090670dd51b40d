//===- kiln-c-compile.c - Drives the compiler's C library -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// kiln-c-compile [OPTION[=VALUE]]... -- FILE...
//
// Prints the diagnostics, the output and the plan. With THREADS=N in the
// environment it compiles on N threads at once, which are also the first to use
// the library, and then compares each output with one that was made alone.
//
//===----------------------------------------------------------------------===//

#include "kiln-c/Compiler.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FILES = 16, MAX_THREADS = 64, MAX_BYTES = 1 << 20 };

static kiln_compiler *compiler;
static kiln_source sources[MAX_FILES];
static size_t count;

static void print(const kiln_diagnostic *diagnostic, void *stream) {
  static const char *const names[] = {"error", "warning", "remark", "note"};
  fprintf(stream, "[%s] %s:%u:%u: %s\n", names[diagnostic->severity],
          diagnostic->file, diagnostic->line, diagnostic->column,
          diagnostic->message);
}

static void require(bool condition, const char *fault) {
  if (condition)
    return;
  fprintf(stderr, "%s\n", fault);
  exit(2);
}

static kiln_source read_source(const char *path) {
  FILE *file = fopen(path, "rb");
  require(file, "cannot open a source");
  // What follows the text is not a zero.
  char *data = memset(malloc(MAX_BYTES), '!', MAX_BYTES);
  size_t size = fread(data, 1, MAX_BYTES, file);
  fclose(file);
  return (kiln_source){path, data, size};
}

static void *compile(void *unused) {
  return kiln_compile(compiler, sources, count);
}

static void compare_threads(int number) {
  pthread_t threads[MAX_THREADS];
  void *outputs[MAX_THREADS];
  for (int i = 0; i < number; ++i)
    pthread_create(&threads[i], NULL, compile, NULL);
  for (int i = 0; i < number; ++i)
    pthread_join(threads[i], &outputs[i]);
  kiln_output *alone = compile(NULL);
  require(alone, "the compilation failed");
  size_t size = kiln_output_size(alone);
  for (int i = 0; i < number; ++i) {
    require(outputs[i] && kiln_output_size(outputs[i]) == size &&
                !memcmp(kiln_output_data(outputs[i]), kiln_output_data(alone),
                        size),
            "a thread's output differs");
    kiln_output_destroy(outputs[i]);
  }
  kiln_output_destroy(alone);
  printf("%d threads agree\n", number);
}

int main(int argc, char **argv) {
  require(kiln_compiler_api_version() == KILN_COMPILER_API_VERSION,
          "the library is not the header's");
  compiler = kiln_compiler_create(print, stdout);
  int next = 1;
  for (; next < argc && strcmp(argv[next], "--") != 0; ++next) {
    char *value = strchr(argv[next], '=');
    if (value)
      *value++ = 0;
    if (!kiln_compiler_set_option(compiler, argv[next], value))
      printf("refused %s\n", argv[next]);
  }
  while (++next < argc && count < MAX_FILES)
    sources[count++] = read_source(argv[next]);

  if (getenv("THREADS")) {
    compare_threads(atoi(getenv("THREADS")));
    return 0;
  }
  kiln_output *output = compile(NULL);
  kiln_compiler_destroy(compiler);
  require(signal(SIGSEGV, SIG_DFL) == SIG_DFL, "the library took a signal");
  if (!output)
    return 1;
  fwrite(kiln_output_data(output), 1, kiln_output_size(output), stdout);
  fputs(kiln_output_plan(output), stderr);
  kiln_output_destroy(output);
  return 0;
}
