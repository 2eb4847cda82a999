#!/usr/bin/env bash
# Installs what is missing on Debian 12 or later, and says what that is.
#
#   utils/setup.sh [build|test|lint]     each level includes the one before it
#
# System packages come from apt, Python packages go into .venv. PyTorch and JAX,
# which only test/frameworks needs, go into .venv/frameworks.
set -euo pipefail
cd "$(dirname "$0")/.."

level=${1:-lint}
case $level in
build | test | lint) ;;
*)
  echo "error: unknown level '$level'; use build, test or lint" >&2
  exit 1
  ;;
esac

mapfile -t packages < <(sed '/^#/d' utils/debian-packages.txt)
packages+=(ca-certificates ccache libgmock-dev libgtest-dev llvm-22-tools python3-venv)
requirements=(utils/requirements-build.txt)
if [[ $level != build ]]; then
  packages+=(binutils xz-utils)
  requirements+=(utils/requirements-test.txt utils/requirements-simulator.txt)
fi
if [[ $level == lint ]]; then
  packages+=(clang-format-22 clang-tidy-22 git)
  requirements+=(utils/requirements-lint.txt)
fi

fail() {
  echo "error: $*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    command -v sudo >/dev/null || fail "sudo is not installed; run as root: $*"
    sudo "$@"
  fi
}

install_system_packages() {
  command -v dpkg-query >/dev/null ||
    fail "this script needs Debian; elsewhere, install the equivalents of: ${packages[*]}"
  local package missing=()
  for package in "${packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing with apt: ${missing[*]}"
  # An unrelated source that is out of reach must not stop the installation.
  as_root apt-get update -qq || echo "warning: apt could not update every source" >&2
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Looks where cmake/CudaFiles.cmake does.
has_cuda_toolkit() {
  local root
  for root in ${CUDA_HOME:+"$CUDA_HOME"} /usr/local/cuda; do
    if [[ -f $root/include/cuda.h && -f $root/nvvm/libdevice/libdevice.10.bc ]] &&
      [[ $("$root/bin/ptxas" --version 2>/dev/null) =~ release\ ([0-9]+) ]] &&
      ((BASH_REMATCH[1] >= 13)); then
      return 0
    fi
  done
  return 1
}

install_python_packages() {
  if ! .venv/bin/python -c 'import pip' 2>/dev/null; then
    echo "Creating .venv"
    /usr/bin/python3 -m venv --clear .venv
  fi
  local file installed
  for file in "${requirements[@]}"; do
    installed=.venv/$(basename "$file")
    cmp -s "$file" "$installed" && continue
    echo "Installing into .venv: $(sed '/^#/d' "$file" | tr '\n' ' ')"
    .venv/bin/python -m pip install -q --disable-pip-version-check -r "$file"
    cp "$file" "$installed"
  done
}

# PyPI's PyTorch brings 4 GB of CUDA libraries. Without a GPU, that of conda-forge
# for the CPU will do.
install_frameworks() {
  local folder=.venv/frameworks file=utils/requirements-frameworks.txt
  cmp -s $file $folder/requirements.txt && return
  echo "Installing into $folder: PyTorch $(sed '/^#/d' $file | tr '\n' ' ')"
  rm -rf $folder
  local python torch=()
  python=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_python_version())')
  if command -v nvidia-smi >/dev/null || ! command -v micromamba >/dev/null ||
    ! micromamba create --quiet --yes --prefix "$PWD/$folder" --channel conda-forge \
      "python=$python" pip "pytorch=2.13.0=cpu_generic*" >/dev/null; then
    .venv/bin/python -m venv --clear $folder
    torch=(torch==2.11.0)
  fi
  $folder/bin/python -m pip install -q --disable-pip-version-check --root-user-action=ignore \
    --no-compile -r $file "${torch[@]}"
  cp $file $folder/requirements.txt
}

install_system_packages
has_cuda_toolkit || requirements+=(utils/requirements-cuda.txt)
install_python_packages
[[ $level == build ]] || install_frameworks
