{{- if .Values.tls.certManager.enabled }}
{{- if not .Values.tls.certManager.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "usher.metadata" (list . "usher-self-signed") | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "usher.metadata" (list . "usher-serving-ca") | nindent 2 }}
spec:
  isCA: true
  commonName: usher-serving-ca
  secretName: usher-serving-ca
  duration: 87600h
  # cert-manager replaces a CA with no overlap. With the same key, old and new verify alike.
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: usher-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{- include "usher.metadata" (list . "usher-serving-ca") | nindent 2 }}
spec:
  ca: {secretName: usher-serving-ca}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{- include "usher.metadata" (list . "usher-serving") | nindent 2 }}
spec:
  secretName: usher-serving-tls
  dnsNames: [usher.{{ .Release.Namespace }}.svc]
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef: {{- toYaml (.Values.tls.certManager.issuerRef | default (dict "kind" "Issuer" "name" "usher-serving-ca")) | nindent 4 }}
{{- end }}
