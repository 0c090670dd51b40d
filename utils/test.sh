#!/usr/bin/env bash
# Sets up, builds and runs every test. Arguments go to lit, as in `--filter Import`.
set -euo pipefail
cd "$(dirname "$0")/.."

utils/setup.sh
cmake --build build --parallel "$(nproc)"

results=build/test/results.json
rm -f $results
status=0
"$(llvm-config-22 --bindir)/lit" --succinct --verbose --output $results "$@" build/test || status=$?

.venv/bin/python - $results <<'PYTHON'
import json, sys
with open(sys.argv[1]) as results:
    codes = [test["code"] for test in json.load(results)["tests"]]
passed = codes.count("PASS")
skipped = sum(code in ("UNSUPPORTED", "SKIPPED", "EXCLUDED") for code in codes)
failed = len(codes) - passed - skipped
print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
PYTHON
exit $status
