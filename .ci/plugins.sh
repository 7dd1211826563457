#!/usr/bin/env bash
# Real plugins in all five formats, for the tests of docs/audio.md.
set -euo pipefail

packages=(zam-plugins dpf-plugins-vst dpf-plugins-lv2 mda-lv2 caps)
if ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
    apt-get update -qq
    apt-get install -qq -y --no-install-recommends "${packages[@]}" >/dev/null
fi
