{{- range $name, $spec := .Values.tenants }}
{{- if not (kindIs "invalid" $spec) }}
{{- if and (eq $name "platform") (not (hasKey $spec "registrationNamespaces")) }}
{{- $spec = merge (dict "registrationNamespaces" (list $.Release.Namespace)) $spec }}
{{- end }}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {{- include "usher.clusterMetadata" (list $ (quote $name)) | nindent 2 }}
spec: {{- toYaml $spec | nindent 2 }}
{{- end }}
{{- end }}
