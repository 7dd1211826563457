#!/usr/bin/env bash
# The browser that the tests of docs/reference/reports.md open pages in.
set -euo pipefail

if ! command -v "${CHROMIUM:-chromium}" >/dev/null; then
    apt-get update -qq
    apt-get install -qq -y --no-install-recommends chromium fonts-dejavu-core >/dev/null
fi
