#!/usr/bin/env bash
# The runners and tools that the recipes of `fewest order` are tested with.
set -euo pipefail

if ! command -v llvm-cov-19 >/dev/null || ! command -v ctest >/dev/null || ! command -v xz >/dev/null; then
    apt-get update -qq
    apt-get install -qq -y --no-install-recommends llvm-19 cmake make xz-utils >/dev/null
fi
if ! target/pytest/bin/python -c 'import pytest_cov' 2>/dev/null; then
    python3 -m venv --clear target/pytest
    target/pytest/bin/python -m pip install -q --disable-pip-version-check pytest pytest-cov
fi
if ! cargo nextest --version >/dev/null 2>&1; then
    cargo install -q --locked --debug cargo-nextest --version 0.9.143
fi
