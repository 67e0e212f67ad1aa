#!/bin/sh
# Writes the compose cluster's keys, tokens and kubeconfigs, keeping those of an
# earlier run.
#
#   credentials.sh DIR URL_FOR_SERVICES USER_KUBECONFIG URL_FOR_USER
set -eu
dir=$1 inside=$2 user_kubeconfig=$3 outside=$4

if [ ! -f "$dir/tokens.csv" ]; then
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 3650 \
		-subj /CN=apiserver -addext subjectAltName=DNS:apiserver,DNS:localhost,IP:127.0.0.1 \
		-keyout "$dir/apiserver.key" -out "$dir/apiserver.crt"
	openssl ecparam -name prime256v1 -genkey -noout -out "$dir/service-account.key"
	for name in admin gateway prometheus; do
		openssl rand -hex 24 >"$dir/$name.token"
	done
	cat >"$dir/tokens.csv" <<CSV
$(cat "$dir/admin.token"),admin,admin,system:masters
$(cat "$dir/gateway.token"),system:serviceaccount:usher-system:usher,gateway
$(cat "$dir/prometheus.token"),prometheus,prometheus,system:monitoring
CSV
fi

kubeconfig() {
	cat <<YAML
apiVersion: v1
kind: Config
current-context: usher-compose
contexts: [{name: usher-compose, context: {cluster: usher-compose, user: $1}}]
users: [{name: $1, user: {token: "$(cat "$dir/$1.token")"}}]
clusters:
  - name: usher-compose
    cluster:
      server: $2
      certificate-authority-data: $(openssl base64 -A -in "$dir/apiserver.crt")
YAML
}

kubeconfig admin "$inside" >"$dir/admin.kubeconfig"
kubeconfig gateway "$inside" >"$dir/gateway.kubeconfig"
# The services that read these run under several UIDs.
chmod a+r "$dir"/*

umask 077
kubeconfig admin "$outside" >"$user_kubeconfig"
# It runs as root, and the file belongs to whoever owns the checkout.
if [ "$(id -u)" = 0 ]; then
	chown --reference="$(dirname "$user_kubeconfig")" "$user_kubeconfig"
fi
