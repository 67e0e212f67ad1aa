# The gateway replaces entries that are not as it would write them. It keeps other people's labels
# and annotations, and the exclusion that AKS adds to every selector.
#
# show: entries
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: usher
  labels: {example.com/owner: platform}
  annotations: {example.com/note: kept, usher.dev/break-glass: long-gone}
webhooks:
  - name: ignore.cluster.validate.usher.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: "https://PLUGIN_ADDRESS/elsewhere"}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.azure.com/managedby, operator: NotIn, values: [aks]}
        - {key: example.com/skip-admission, operator: DoesNotExist}
  - name: stray.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: "https://PLUGIN_ADDRESS/elsewhere"}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: platform}
spec:
  registrationNamespaces: [platform]
  scope: {cluster: true}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: platform, name: names}
spec:
  check: naming
  params: {maxLength: 20}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
