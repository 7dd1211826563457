#!/usr/bin/env bash
# Real plugins in all five formats, for the tests of docs/reference/audio.md.
set -euo pipefail

packages=(zam-plugins dpf-plugins-vst dpf-plugins-lv2 mda-lv2 caps)
newer=$(realpath -m "$(dirname "$0")/../target/zam-plugins-4.2")
if [ ! -d "$newer" ] || ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
    apt-get update -qq
    apt-get install -qq -y --no-install-recommends "${packages[@]}" >/dev/null
fi

# Debian 13's build of the same plugins is the newer of a real pair. It is unpacked, and not installed.
if [ ! -d "$newer" ]; then
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch"
    mkdir -p lists/partial parts
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sort -u | sed -n 1p)
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg target=Packages] $mirror trixie main" >sources.list
    apt=(apt-get -qq -o APT::Sandbox::User="$(id -un)" -o Dir::Etc::SourceList="$scratch/sources.list"
        -o Dir::Etc::SourceParts="$scratch/parts" -o Dir::State::Lists="$scratch/lists" -o Dir::Cache="$scratch")
    "${apt[@]}" update
    "${apt[@]}" download zam-plugins/trixie
    dpkg-deb -x zam-plugins_*.deb unpacked
    mkdir -p "$(dirname "$newer")"
    mv unpacked "$newer"
fi
