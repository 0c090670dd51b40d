#!/usr/bin/env bash
# Builds the runtime with ThreadSanitizer in build/tsan, and runs its tests there. Those that also
# compile a kernel take the compiler from build/bin.
set -euo pipefail
cd "$(dirname "$0")/.."

sanitize="-fsanitize=thread -gline-tables-only"
cmake --preset default -B build/tsan --log-level=WARNING -DKILN_BUILD_C_COMPILER=OFF \
  -DCMAKE_C_FLAGS="$sanitize" -DCMAKE_CXX_FLAGS="$sanitize" -DCMAKE_CXX_FLAGS_RELEASE=-O0 >/dev/null
cmake --build build/tsan --parallel "$(nproc)" --target kiln-launch kiln-c-launch kiln-pack
PATH=$PATH:$PWD/build/bin "$(llvm-config-22 --bindir)/lit" --succinct --verbose \
  build/tsan/test/Runtime build/tsan/test/CAPI/runtime.test
