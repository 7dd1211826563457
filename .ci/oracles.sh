#!/usr/bin/env bash
# Installs Z3 for the prover's ignored test, and compares the fuzzy controller with scikit-fuzzy.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! target/oracles/bin/python -c 'import z3, skfuzzy.control' 2>/dev/null; then
    python3 -m venv --clear target/oracles
    target/oracles/bin/python -m pip install -q --disable-pip-version-check --only-binary :all: \
        z3-solver scikit-fuzzy scipy networkx packaging
fi
cargo build -q --workspace
target/debug/fewest-bench-fuzzy --python target/oracles/bin/python -n 100
