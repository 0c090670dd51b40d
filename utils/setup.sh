#!/usr/bin/env bash
# Installs whatever a Debian 12 machine lacks to build, test and lint Kiln, and
# configures build/. A second run does nothing.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(
  ca-certificates ccache clang-22 clang-format-22 clang-tidy-22 cmake git
  libgtest-dev libmlir-22-dev libpolly-22-dev libzstd-dev lld-22 llvm-22-dev
  llvm-22-tools mlir-22-tools ninja-build python3-dev python3-venv shellcheck
  zlib1g-dev
  # Math and printing on AMD's chips.
  rocm-device-libs
  # The HIP and Level Zero runtimes, and Intel's driver for their tests.
  intel-opencl-icd libamdhip64-dev libze-dev
  # Math in vISA, and Intel's assembler for its tests.
  libclc-22 libigc-tools
  # Packages, and their checks.
  dpkg-dev file libclang-rt-22-dev pkgconf
  # The test tool that runs SPIR-V on a CPU.
  ocl-icd-opencl-dev
)
cuda_wheels=(nvidia-cuda-nvcc==13.0.88 nvidia-nvvm==13.0.88)

install_packages() {
  local package missing=() sudo=()
  for package in "${packages[@]}"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}"
}

install_python_packages() {
  # The copy is made last, so an interrupted installation is repeated.
  cmp -s utils/requirements.txt .venv/requirements.txt && return
  echo "Installing Python packages into .venv"
  /usr/bin/python3 -m venv .venv
  .venv/bin/python -m pip install --quiet --requirement utils/requirements.txt
  cp utils/requirements.txt .venv/
}

is_cuda_toolkit() {
  [[ -x $1/bin/ptxas && -f $1/nvvm/libdevice/libdevice.10.bc ]]
}

# Of the CUDA Toolkit, Kiln needs two files, which NVIDIA also ships as wheels.
install_cuda_tools() {
  is_cuda_toolkit build/cuda && return
  is_cuda_toolkit "${CUDA_HOME:-/usr/local/cuda}" && return
  echo "Installing NVIDIA's ptxas and libdevice into build/cuda"
  local wheels=build/cuda/wheels
  .venv/bin/python -m pip install --quiet --no-deps --upgrade --target $wheels "${cuda_wheels[@]}"
  install -Dt build/cuda/bin $wheels/nvidia/cu13/bin/ptxas
  install -m 644 -Dt build/cuda/nvvm/libdevice $wheels/nvidia/cu13/nvvm/libdevice/libdevice.10.bc
  rm -r $wheels
}

# install_from_conda_forge FOLDER WHAT_IS_LOST PACKAGE...
install_from_conda_forge() {
  local prefix=$PWD/$1 wanted=${*:3}
  [[ -f $prefix/installed && $(<"$prefix/installed") == "$wanted" ]] && return
  if ! command -v micromamba >/dev/null; then
    echo "No micromamba, so $2"
    return
  fi
  echo "Installing $wanted into $1"
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "${@:3}"
  echo "$wanted" >"$prefix/installed"
}

# install_triton RELEASE PYTORCH_RELEASE
install_triton() {
  local prefix=build/triton-$1
  # The Python is Debian's release, for which build/python is built.
  install_from_conda_forge "$prefix" "the tests of the switch will be skipped" \
    python=3.11 pip redis-py redis-server "pytorch=$2=cpu_*"
  [[ ! -d $prefix || -d $prefix/lib/python3.11/site-packages/triton ]] ||
    "$prefix/bin/python" -m pip install --quiet --no-deps --root-user-action ignore "triton==$1.*"
}

install_packages
install_python_packages
install_cuda_tools
# Debian 12's PoCL is too old to run subgroup operations from SPIR-V.
install_from_conda_forge build/opencl "the tests that run SPIR-V will be skipped" \
  pocl-cpu=7.1 spirv-tools
install_from_conda_forge build/python3.12 "no wheel for the stable ABI will be checked" python=3.12
install_triton 3.6 2.10
install_triton 3.9 2.13
[[ -f build/build.ninja && -d build/python ]] ||
  cmake --preset default --log-level=WARNING -DKILN_BUILD_PYTHON=ON \
    -DPython_EXECUTABLE="$PWD/.venv/bin/python"
