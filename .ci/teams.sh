#!/usr/bin/env bash
# An S3-compatible server, a proxy and a checker of workflows, for the tests of docs/reference/teams.md.
set -euo pipefail

tools=target/teams
if [ ! -x "$tools/bin/weed" ] || [ ! -x "$tools/bin/nginx" ] || [ ! -x "$tools/bin/actionlint" ]; then
    micromamba create -q -y -p "$PWD/$tools" -c conda-forge seaweedfs=4.18 nginx actionlint >/dev/null
fi
if ! command -v curl >/dev/null || ! command -v openssl >/dev/null; then
    apt-get update -qq
    apt-get install -qq -y --no-install-recommends curl openssl >/dev/null
fi
