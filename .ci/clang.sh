#!/usr/bin/env bash
# Installs clang 19, whose measure of MC/DC ours is compared with.
set -euo pipefail

if ! dpkg -s clang-19 llvm-19 libclang-rt-19-dev >/dev/null 2>&1; then
    apt-get update -qq
    apt-get install -y -qq --no-install-recommends clang-19 llvm-19 libclang-rt-19-dev >/dev/null
fi
