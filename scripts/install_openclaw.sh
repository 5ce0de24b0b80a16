#!/usr/bin/env bash
# Puts Node and OpenClaw in a scratch folder, for the end-to-end test. Both commands end up in FOLDER/bin.
set -euo pipefail

version=2026.9.6
mkdir -p "${1:?Usage: install_openclaw.sh FOLDER}/bin"
folder=$(cd "$1" && pwd)

# OpenClaw takes Node 24.16 and later 24s, or 26.1 and later.
suits() {
  "$1" -e 'const [major, minor] = process.versions.node.split(".").map(Number);
    process.exit((major === 24 && minor >= 16) || (major === 26 && minor >= 1) || major > 26 ? 0 : 1)' 2>/dev/null
}

node=$folder/node/bin/node
if suits node; then
  node=$(node -p process.execPath)
elif ! suits "$node"; then
  if ! command -v micromamba >/dev/null; then
    echo "OpenClaw needs Node 24.16 or later. Put such a node on PATH, or micromamba, which then installs one." >&2
    exit 2
  fi
  micromamba create --yes --quiet --prefix "$folder/node" --override-channels --channel conda-forge 'nodejs>=24.16,<25'
fi
ln -sf "$node" "$folder/bin/node"
PATH=$(dirname "$node"):$PATH

if [ "$(cat "$folder/version" 2>/dev/null)" != "$version" ]; then
  npm install --prefix "$folder" --no-audit --no-fund --no-update-notifier --loglevel error "openclaw@$version"
  echo "$version" >"$folder/version"
fi
ln -sf "$folder/node_modules/.bin/openclaw" "$folder/bin/openclaw"
