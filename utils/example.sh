#!/usr/bin/env bash
# Sets up and builds Kiln, compiles the softmax example, and runs it: on a GPU
# if there is one, else on the CPU.
set -euo pipefail
cd "$(dirname "$0")/.."

utils/setup.sh
cmake --build build --parallel "$(nproc)" --target kiln kiln-launch
PATH=$PWD/build/bin:$PATH

set -x
kiln compile examples/softmax/softmax.ttir --target sm_80,sm_90a -o build/softmax.kiln
.venv/bin/python examples/softmax/run.py
