#!/usr/bin/env bash
# Packages the build, and uses the result as another project would. The programs that launch run
# on the tests' stand-in for CUDA.
#
# With --fetch-all, FetchContent builds the compiler too, which takes as long as a first build.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CC=clang-22 CXX=clang++-22 CMAKE_GENERATOR=Ninja
[[ ! -d build/cuda ]] || export CUDA_HOME=$root/build/cuda

fail() {
  echo "error: $1" >&2
  exit 1
}

build() {
  cmake -S "$1" -B "$2" --log-level=WARNING "${@:3}" >/dev/null
  cmake --build "$2" --parallel "$(nproc)" --target "$(basename "$2")" >"$2.log" ||
    fail "$(tail -n 30 "$2.log")"
}

run_saxpy() {
  LD_LIBRARY_PATH=$root/build/test/stand-ins "$1" | grep '^launch saxpy.* grid=[1-9]'
  ! ldd "$1" | grep -iE 'llvm|mlir|python|cuda|hip|libze' || fail "$1 needs more than the runtime"
}

echo "-- packages"
cpack --config build/CPackConfig.cmake -B "$scratch/packages" >/dev/null
cd "$scratch"
for deb in packages/*.deb; do
  dpkg-deb --field "$deb" Package Depends
  dpkg-deb --extract "$deb" unpacked
done
dpkg-deb --field packages/kiln_*.deb Depends | grep -q 'kiln-runtime.*libc6\|libc6.*kiln-runtime'
tar xf packages/*.tar.gz
mv kiln-*-Linux "moved prefix"
prefix="$scratch/moved prefix"
diff <(cd "$prefix" && find . | sort) <(cd unpacked/usr && find . | sort)
! grep -rI "$root" "$prefix" || fail "the package refers to the tree that it was made in"
PATH=$prefix/bin:$PATH
cp -r "$prefix"/share/doc/*/examples .

echo "-- the README's example"
sed -n '/^    cd examples/,/^$/p' "$prefix"/share/doc/*/README.md >readme.sh
grep -q 'kiln compile' readme.sh || fail "the README's example is not where it was"
LD_LIBRARY_PATH=$root/build/test/stand-ins bash -e readme.sh >/dev/null

echo "-- find_package, and kernels that rebuild"
build examples/launch found/saxpy -DCMAKE_PREFIX_PATH="$prefix"
run_saxpy found/saxpy/saxpy
header=found/saxpy/kiln-kernels/saxpy/blas.h
cmake --build found/saxpy | grep 'no work to do'
sed -i 's/loc("n")/loc("length")/' examples/saxpy/saxpy.ttir
cmake --build found/saxpy >/dev/null
grep arg_length $header >/dev/null || fail "a changed kernel was not compiled again"

echo "-- many sources, of which one changes"
mkdir many
cp examples/*/*.ttir many
cp examples/launch/saxpy.cpp many
cat >many/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.25)
project(Many CXX)
find_package(Kiln REQUIRED)
kiln_add_kernels(blas SOURCES row-sums.ttir TARGETS gfx942
  SOURCE saxpy.ttir TARGETS sm_80 OPTIONS --num-warps 2
  SOURCE softmax.ttir)
add_executable(saxpy saxpy.cpp)
target_link_libraries(saxpy blas)
END
build many several/saxpy -DCMAKE_PREFIX_PATH="$prefix"
run_saxpy several/saxpy/saxpy | grep 'block=64,'
sed -i 's/arith.addf/arith.subf/' many/saxpy.ttir
cmake --build several/saxpy >rebuilt.log
[[ $(grep -o '[a-z-]*\.ttir\|saxpy\.cpp' rebuilt.log) == saxpy.ttir ]] ||
  fail "the wrong files were rebuilt: $(cat rebuilt.log)"

echo "-- a transformer block, from recorded kernels"
python=$root/build/triton-3.6/bin/python
PYTHONPATH=$root/build/python TRITON_CACHE_DIR=$scratch/triton-cache build examples/transformer \
  recorded/transformer -DCMAKE_PREFIX_PATH="$prefix" -DPython_EXECUTABLE="$python"
PYTHONPATH=$root/build/python LD_LIBRARY_PATH=$root/build/test/stand-ins \
  STAND_IN_EXECUTOR=$(printf '%q ' "$python" "$root/test/Runtime/Inputs/execute.py" \
    "$scratch/recorded/transformer/block.kiln") \
  "$python" -B examples/transformer/check.py recorded/transformer/transformer | grep 'largest error'

echo "-- pkg-config"
# Its output is a list of words, so the prefix has no space here.
flags=$(PKG_CONFIG_PATH=$(echo "$scratch"/unpacked/usr/lib*/pkgconfig) pkg-config --cflags --libs kiln-runtime)
kiln compile examples/saxpy/saxpy.ttir --target sm_90a -o blas.o --header blas.h
# shellcheck disable=SC2086
$CXX examples/launch/saxpy.cpp blas.o -I . $flags -Wl,-rpath,"$prefix/lib" -o configured
run_saxpy ./configured

echo "-- an MLIR compiler"
build examples/mlir-host host/formula -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld
host/formula/formula 'x x * 1 +' sm_90a gpu >formula.mlir
echo '{"grid": [1], "args": [{"dtype": "f32", "count": 3, "fill": 3}, 2]}' >formula.json
kiln run formula.mlir --launch formula.json --device sim:sm_90a | grep -x 'arg0: f32.3. 10 10 3'
host/formula/formula 'x x * 1 +' sm_90a ptx | grep fma.rn.f32 >/dev/null

echo "-- FetchContent"
options=(-DKILN_GIT_URL="file://$root" -DKILN_GIT_TAG="$(git -C "$root" rev-parse HEAD)")
[[ ${1-} == --fetch-all ]] || options+=(-DKILN_EXECUTABLE="$prefix/bin/kiln")
build examples/launch fetched/saxpy "${options[@]}"
run_saxpy fetched/saxpy/saxpy
