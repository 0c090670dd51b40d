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

# on_files PATTERN... -- COMMAND...: appends the project's matching files to the command.
on_files() {
  local patterns=()
  while [[ $1 != -- ]]; do
    patterns+=("$1")
    shift
  done
  git ls-files -z --cached --others --exclude-standard "${patterns[@]}" | xargs -0 "${@:2}"
}

check clang-format on_files '*.cpp' '*.c' '*.h' -- clang-format-22 --dry-run --Werror
check "ruff format" .venv/bin/ruff format --quiet --diff
check ruff .venv/bin/ruff check --quiet
check mypy .venv/bin/mypy
check shellcheck on_files '*.sh' .ci/run -- shellcheck
check clang-tidy .venv/bin/python -m utils.clang_tidy
exit $status
