#!/usr/bin/env bash
# Runs every formatter and linter, and fails if one objects. clang-tidy reads
# the generated and precompiled headers, so build first.
set -uo pipefail
cd "$(dirname "$0")/.." || exit 1

status=0
check() {
  echo "-- $1"
  "${@:2}" || status=1
}

files() {
  git ls-files --cached --others --exclude-standard "$@"
}

mapfile -t sources < <(files '*.cpp' '*.c' '*.h')
mapfile -t scripts < <(files '*.sh' .ci/run)

check clang-format clang-format-22 --dry-run --Werror "${sources[@]}"
check "ruff format" .venv/bin/ruff format --quiet --diff
check ruff .venv/bin/ruff check --quiet
check mypy .venv/bin/mypy
check shellcheck shellcheck "${scripts[@]}"
check clang-tidy .venv/bin/python -m utils.clang_tidy
exit $status
