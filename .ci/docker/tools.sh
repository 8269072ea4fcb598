#!/usr/bin/env bash
# Installs what .ci/compose needs on the machine, and keeps the slow parts in the cache that .ci/install uses.

engine_packages=(docker.io containerd runc tini)

install_packages() {
  local package missing=()
  for package; do
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>&1) == installed ]] || missing+=("$package")
  done
  # A machine image may have all the packages, and yet none of apt's lists, which name the mirror and the engine.
  if ((${#missing[@]})) || ! apt-cache show "${engine_packages[@]}" >/dev/null 2>&1; then
    quietly apt-get update
    DEBIAN_FRONTEND=noninteractive quietly apt-get install --yes --no-install-recommends "${missing[@]}"
  fi
}

# cached VARIABLE NAME RECIPE COMMAND... sets the variable to a folder that the command has filled. The command gets the
# folder as its last argument, and runs again only when the recipe's text changes.
cached() {
  local tools=${XDG_CACHE_HOME:-$HOME/.cache}/lowwater/tools folder
  folder=$tools/$2-$(cksum <<<"$3" | cut -d' ' -f1)
  if [[ ! -d $folder ]]; then
    echo "Making $folder"
    mkdir -p "$tools" "${work:?}/$2"
    quietly "${@:4}" "$work/$2"
    # A move between file systems is a copy, which must not get the final name until it is whole.
    rm -rf "$folder.partial"
    mv -T "$work/$2" "$folder.partial"
    mv -T "$folder.partial" "$folder"
  fi
  printf -v "$1" %s "$folder"
}

# The packages are only unpacked, because installing them would start an engine on the machine's own network.
unpack_engine() (
  cd "$1" &&
    apt-get download "${engine_packages[@]}" &&
    printf '%s\n' ./*.deb | xargs -I{} dpkg --extract {} . &&
    rm ./*.deb &&
    ln -sf tini-static usr/bin/docker-init
)
