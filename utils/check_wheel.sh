#!/usr/bin/env bash
# Builds the wheel, installs it in a new virtual environment, and uses it away from the checkout.
# After a build, ccache has all of its code but the extension modules.
#
# The argument is the Python to build for. By default that is the 3.12 of utils/setup.sh, whose
# wheel has the stable ABI; the lit tests cover the system's.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
python=$root/build/python3.12/bin/python
[[ -x $python ]] || python=/usr/bin/python3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONPATH

cd "$scratch"
"${1-$python}" -m venv venv
venv/bin/pip wheel --quiet --no-deps "$root"
wheel=$(echo kiln-*.whl)
echo "$wheel"
venv/bin/pip install --quiet "${wheel}[cuda]"

cp "$root"/test/Python/installed_test.py .
env -u CUDA_HOME -u CUDA_PATH PATH="$scratch/venv/bin" python installed_test.py
