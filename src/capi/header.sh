#!/usr/bin/env bash
# Prints the C header. A macro defines the error codes, which cbindgen therefore cannot see.
set -euo pipefail
cd "$(dirname "$0")"

error_codes() {
  sed -n '/^error_codes! {/,/^}/p' ../error.rs |
    sed -nE 's|^ +///|//|p; /= [0-9]+,$/ { s/\B([A-Z])/_\1/g; s/ +(\w+) = ([0-9]+),/#define OMP_MAP_ERROR_\U\1 \2/p }'
}

cbindgen --quiet --config cbindgen.toml lib.rs | sed -e '/@ERROR_CODES@/ { r '<(error_codes) -e 'd }'
