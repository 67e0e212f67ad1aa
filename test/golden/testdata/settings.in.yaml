# The flags that shape the entries: a Service in place of a URL, more exempt namespaces, and
# another tenant label. A label that is not Usher's own gets no guard.
#
# show: entries guard statuses
# flags: --external-url= --service-name=gateway --service-port=8443 --exempt-namespaces=monitoring,dns --tenant-label=example.com/team
{apiVersion: v1, kind: Namespace, metadata: {name: games, labels: {example.com/team: games}}}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: games}
spec:
  registrationNamespaces: [games]
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: names}
spec:
  check: naming
  params: {maxLength: 20}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
