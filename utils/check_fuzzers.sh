#!/usr/bin/env bash
# Builds the libFuzzer targets, and runs each once on its seeds, which it leaves in build/seeds.
set -euo pipefail
cd "$(dirname "$0")/.."

readers=(bundle genx import launch npy)
cmake --build build --parallel "$(nproc)" --target "${readers[@]/#/kiln-fuzz-}"

mkdir -p "${readers[@]/#/build/seeds/}"
cp test/Stored/Inputs/*/*.kiln build/seeds/bundle
cp test/Target/VISA/*.ll build/seeds/genx
"$(llvm-config-22 --bindir)/split-file" test/Target/VISA/invalid.test build/seeds/genx/invalid
cp -r test/Import/Inputs/[0-9]* examples/*/*.ttir test/Stored/Inputs/0.1/*.mlir build/seeds/import
cp examples/saxpy/*.json examples/softmax/summarize.json test/Stored/Inputs/0.1/*.json build/seeds/launch
cp test/Stored/Inputs/0.1/*.npy build/seeds/npy

for reader in "${readers[@]}"; do
  echo "-- $reader"
  "build/bin/kiln-fuzz-$reader" "build/seeds/$reader" -runs=0 -verbosity=0
done
