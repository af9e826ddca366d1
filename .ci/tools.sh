# shellcheck shell=bash
# For steps to source.

# Puts the programs of these conda-forge packages first on PATH. They are installed once, into the user's cache.
from_conda_forge() {
  local packages="$*"
  local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/anteroom/${packages//[^[:alnum:].]/-}
  if [[ ! -e $prefix/.installed ]]; then
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
    touch "$prefix/.installed"
  fi
  PATH=$prefix/bin:$PATH
}
