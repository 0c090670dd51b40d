/*===- Compiler.h - Kiln's compiler, for C ------------------------*- C -*-===*\
|*
|* SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
|*
|*===----------------------------------------------------------------------===*|
|*
|* The interface of libkiln-compiler, which holds an LLVM and an MLIR of its own
|* and exports only these functions. Later releases add to it, and change
|* nothing. It prints nothing: every message goes to the diagnostic handler.
|*
|* Any number of threads may compile at once, with one compiler or several. A
|* function that takes a compiler without `const` needs it to itself. Strings
|* end in a zero, and no function keeps a pointer to one that it is given.
|*
\*===----------------------------------------------------------------------===*/

#ifndef KILN_C_COMPILER_H
#define KILN_C_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Rises with each release that adds to this header. */
#define KILN_COMPILER_API_VERSION 1

/** The library's KILN_COMPILER_API_VERSION, and its release, as "0.1.0". */
uint32_t kiln_compiler_api_version(void);
const char *kiln_compiler_version(void);

/** Later releases may add severities, none of which is an error. */
typedef enum kiln_severity {
  KILN_SEVERITY_ERROR = 0,
  KILN_SEVERITY_WARNING = 1,
  KILN_SEVERITY_REMARK = 2,
  /** Adds to the diagnostic before it. */
  KILN_SEVERITY_NOTE = 3
} kiln_severity;

/** Later releases may add fields at the end. */
typedef struct kiln_diagnostic {
  kiln_severity severity;
  const char *message;
  /** A source's name, or "" where there is no place. */
  const char *file;
  /** From 1, or 0 where unknown. */
  uint32_t line, column;
} kiln_diagnostic;

/** Runs on the thread that called Kiln. `diagnostic` lasts for the call. */
typedef void (*kiln_diagnostic_handler)(const kiln_diagnostic *diagnostic,
                                        void *user_data);

/** Options, and where diagnostics go. */
typedef struct kiln_compiler kiln_compiler;

/** The caller destroys the result. A null handler drops the diagnostics. */
kiln_compiler *kiln_compiler_create(kiln_diagnostic_handler handler,
                                    void *user_data);
/** Takes null too. Outputs outlive their compiler. */
void kiln_compiler_destroy(kiln_compiler *compiler);

/**
 * Takes a flag of `kiln compile`, without its dashes, such as "target" with
 * "sm_90a,gfx942". A switch takes "true", "false" or null. A later value
 * replaces an earlier one, unless the flag may be repeated. A refused one
 * changes nothing, and gives an error and false.
 */
bool kiln_compiler_set_option(kiln_compiler *compiler, const char *name,
                              const char *value);

/**
 * A file's contents, in any form that `kiln compile` reads but GenX LLVM IR.
 * The caller makes arrays of this struct, so it never grows.
 */
typedef struct kiln_source {
  /** For diagnostics; may be null. */
  const char *name;
  /** Need not end in a zero. */
  const void *data;
  size_t size;
} kiln_source;

typedef struct kiln_output kiln_output;

/** Gives an error and null, or an output that the caller destroys. */
kiln_output *kiln_compile(const kiln_compiler *compiler,
                          const kiln_source *sources, size_t count);
/** Takes null too. */
void kiln_output_destroy(kiln_output *output);

/**
 * A bundle, or the form that the option "emit" names. The output owns it. A
 * zero follows, which the size does not count.
 */
const void *kiln_output_data(const kiln_output *output);
size_t kiln_output_size(const kiln_output *output);

/** The launch plan, as `kiln inspect --json` prints it. The output owns it. */
const char *kiln_output_plan(const kiln_output *output);

#ifdef __cplusplus
}
#endif

#endif /* KILN_C_COMPILER_H */
