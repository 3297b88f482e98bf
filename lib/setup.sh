# shellcheck shell=bash
# What examples/quickstart.sh, test/run.sh and .ci/run share. They source it from the checkout.
#
#   CMAKE_PREFIX_PATH   where your own Kokkos and Kokkos Kernels are, in place of Debian's
#   MPICXX              the compiler wrapper of your own MPI, in place of Debian's MPICH

export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

is_debian() { [[ -f /etc/debian_version ]]; }

# Installs those of the named Debian packages that are missing. Elsewhere CMake says what it lacks.
install_packages() {
  is_debian || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing missing Debian packages: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

has_own_kokkos() {
  local prefix prefixes config
  IFS=':;' read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}"
  for prefix in "${prefixes[@]}"; do
    for config in "$prefix"/{.,lib*/cmake/Kokkos,lib/*/cmake/Kokkos}/KokkosConfig.cmake; do
      [[ -f $config ]] && return 0
    done
  done
  return 1
}

install_dependencies() {
  local packages=(ninja-build ccache git liblapack-dev libsuperlu-dev zlib1g-dev catch2
    nlohmann-json3-dev libkissfft-dev)
  case ${MPICXX:-mpicxx.mpich} in
    *.mpich) packages+=(libmpich-dev mpich) ;;
    *.openmpi) packages+=(libopenmpi-dev openmpi-bin) ;;
  esac
  has_own_kokkos || packages+=(libtrilinos-kokkos-dev libtrilinos-kokkos-kernels-dev)
  install_packages "${packages[@]}"
}

# configure PRESET FOLDER [CMAKE ARGUMENTS...]
configure() {
  local preset=$1 folder=$2 wrapper=${MPICXX:-}
  shift 2
  if [[ -z $wrapper ]] && is_debian; then wrapper=mpicxx.mpich; fi
  # CMake keeps the Kokkos and the MPI that it found first, so another choice needs a new cache.
  local choice="$wrapper ${CMAKE_PREFIX_PATH:-} ${CXX:-}" record=$folder/dependencies.txt
  if [[ ! -f $record || $(<"$record") != "$choice" ]]; then
    rm -f "$folder/CMakeCache.txt"
    [[ -z $wrapper ]] || set -- "-DMPI_CXX_COMPILER=$wrapper" "$@"
  fi
  cmake --preset "$preset" "$@"
  echo "$choice" >"$record"
}
