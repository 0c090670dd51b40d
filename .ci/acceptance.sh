#!/usr/bin/env bash
# Checks Kiln against kernels and results that come from other projects, and so
# are kept outside the repository: in the folder that the argument names.
set -euo pipefail
shared=$(realpath "$1")
cd "$(dirname "$0")/.."
PATH=$PWD/build/bin:$(llvm-config-22 --bindir):$PATH
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

for device in cpu sim:sm_90a sim:gfx942 sim:gfx1100 sim:pvc sim:dg2 visa:pvc visa:xe3p; do
  echo "-- cases on $device"
  .venv/bin/python "$shared/conformance.py" "$shared/cases" --jobs "$(nproc)" \
    --run "kiln run {kernel} --launch {launch} --device $device --out {out}"
done

echo "-- every case compiles to a cubin"
find "$shared/cases" "$shared/speed" -name kernel.ttir -print0 |
  xargs -0 -P "$(nproc)" -I {} kiln compile {} --target sm_90a --emit cubin -o - >/dev/null

# The linker refuses one with an undefined symbol.
echo "-- every case compiles to an hsaco"
amd=gfx90a,gfx942,gfx950,gfx1100,gfx1201
.venv/bin/python -m utils.bundles "$shared/cases" --target $amd --out "$scratch/amd"

echo "-- dots reach AMD's matrix cores"
for kernel in "$shared"/cases/language/dot-{matmul-*f16,attention*}/kernel.ttir; do
  kiln compile "$kernel" --target gfx942 --emit amdgcn -o - | grep -c v_mfma >/dev/null
  kiln compile "$kernel" --target gfx1100 --emit amdgcn -o - | grep -c v_wmma >/dev/null
done

echo "-- every case compiles to a zebin, and its SPIR-V is valid and right on PoCL"
PATH=$PATH:$PWD/build/opencl/bin OCL_ICD_VENDORS=$PWD/build/opencl/etc/OpenCL/vendors \
  POCL_CACHE_DIR=$PWD/build/test/pocl-cache .venv/bin/python -m utils.opencl_check "$shared/cases"

echo "-- Intel's tools take every case's vISA, and the executor takes some of theirs"
.venv/bin/python -m utils.visa_check assemble "$shared/cases"
.venv/bin/python -m utils.visa_check load "$shared/cases/language"
.venv/bin/python -m utils.visa_check foreign "$shared/cases/language" --only 'reduce-s*' 'scan-*'

echo "-- dots reach Intel's tensor cores (XMX)"
.venv/bin/python -m utils.visa_check dpas "$shared/cases/language" --only 'dot-matmul-*f16' dot-attention

echo "-- reference files"
kiln compile "$shared/reference/genx_bdpas.ll" --target xe3p --emit visa -o - |
  FileCheck "$shared/reference/genx_bdpas.ll"
kiln compile "$shared/reference/log_softmax.ttir" --target sm_90a -o "$scratch/log_softmax.cubin"
reductions=$shared/reference/gpu_reduce_minmax.mlir
kiln compile "$reductions" --target sm_90a,$amd -o "$scratch/reductions.kiln"
kiln compile "$reductions" --target pvc -o "$scratch/reductions.zebin"
# MLIR 22's gpu.barrier has no `memfence` clause.
sed 's/ memfence \[.*\]$//' "$reductions" >"$scratch/checks"
kiln-opt -test-gpu-rewrite -test-gpu-subgroup-reduce-lowering=expand-to-shuffles "$reductions" |
  FileCheck "$scratch/checks"
kiln-opt -split-input-file --convert-nv-gpu-to-llvm "$shared/reference/tma_load.mlir" |
  FileCheck "$shared/reference/tma_load.mlir"
