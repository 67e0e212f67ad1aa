{{- /*
A first install takes the CRDs from crds/, because the release's Tenants cannot
be built before they exist. Helm never upgrades that folder, so an upgrade
renders the same files here and adopts them.
*/}}
{{- if and .Release.IsUpgrade .Values.crds.upgrade }}
{{- range $path, $_ := .Files.Glob "crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := set $crd.metadata.annotations "meta.helm.sh/release-name" $.Release.Name }}
{{- $_ := set $crd.metadata.annotations "meta.helm.sh/release-namespace" $.Release.Namespace }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
