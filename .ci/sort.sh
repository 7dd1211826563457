#!/usr/bin/env bash
# The two other `sort` programs that the test of `fewest run` compares with GNU's.
set -euo pipefail

if ! command -v busybox >/dev/null || ! command -v coreutils >/dev/null; then
    apt-get update -qq
    apt-get install -qq -y --no-install-recommends busybox rust-coreutils >/dev/null
fi
