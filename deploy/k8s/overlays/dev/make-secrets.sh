#!/usr/bin/env bash
# Writes random tokens and passwords, and a certificate for a year, to secrets/ beside this script. Needs OpenSSL 3.
set -euo pipefail
umask 077
cd "$(dirname "$0")"
if [[ -e secrets ]]; then
  echo "$PWD/secrets exists and is kept, since the database remembers its first password."
  exit
fi
draft=$(mktemp -d)
trap 'rm -rf "$draft"' EXIT

random() { openssl rand -hex 24 | tr -d '\n'; }

for role in predict manage inner; do random >"$draft/$role"; done
password=$(random)
printf '%s\n' "password=$password" "url=postgresql://kernelgate:$password@kernelgate-postgres:5432/kernelgate" \
  >"$draft/database.env"
printf '%s\n' "AWS_ACCESS_KEY_ID=kernelgate" "AWS_SECRET_ACCESS_KEY=$(random)" >"$draft/store.env"

names=IP:127.0.0.1,DNS:localhost,DNS:kernelgate-gateway.kernelgate-dev.svc
for service in gateway features classifier segmenter anomaly trainer; do names+=,DNS:kernelgate-$service; done
new=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 365)
"${new[@]}" -subj "/CN=Kernelgate dev authority" -keyout "$draft/ca.key" -out "$draft/ca.crt"
"${new[@]}" -subj /CN=kernelgate -CA "$draft/ca.crt" -CAkey "$draft/ca.key" -keyout "$draft/tls.key" -out "$draft/tls.crt" \
  -addext "subjectAltName=$names" -addext basicConstraints=CA:FALSE
rm "$draft/ca.key" # nothing else can be signed by the authority that clients will trust

mv "$draft" secrets
echo "Wrote $PWD/secrets"
