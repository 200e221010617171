#!/usr/bin/env bash
# Installs whichever of the cluster tests' programs are missing. Needs Debian or Ubuntu, and micromamba.
set -euo pipefail

tools="${XDG_CACHE_HOME:-$HOME/.cache}/kernelgate/tools" # servers.py looks here
debian=(buildah debootstrap ffmpeg openssl postgresql prometheus)
conda=(etcd grpcurl kubernetes-client kubernetes-server kustomize mediamtx minio-server)

missing=()
for package in "${debian[@]}"; do
  [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
if ((${#missing[@]})); then
  apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  "${apt[@]}" update
  "${apt[@]}" install --no-install-recommends "${missing[@]}"
fi

if [[ $(cat "$tools/installed" 2>/dev/null) != "${conda[*]}" ]]; then
  micromamba create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge "${conda[@]}"
  echo "${conda[*]}" >"$tools/installed"
fi
