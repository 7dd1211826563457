#!/usr/bin/env bash
# Compares the unscrambled Sobol and Halton points with SciPy's.
set -euo pipefail
cd "$(dirname "$0")/.."

python=target/scipy/bin/python
if ! "$python" -c 'import scipy' 2>/dev/null; then
    python3 -m venv --clear target/scipy
    "$python" -m pip install -q --disable-pip-version-check --only-binary :all: scipy
fi
cargo build -q --workspace
target/debug/fewest-bench-tables scipy --python "$python"
