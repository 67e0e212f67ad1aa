# ResolvedRefs says what is wrong with a backend's Service, and Available that it has no
# endpoints. The spec is accepted and routed all the same.
#
# show: statuses
{apiVersion: v1, kind: Namespace, metadata: {name: games, labels: {usher.dev/tenant: games}}}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: games}
spec:
  registrationNamespaces: [games]
---
{apiVersion: v1, kind: Service, metadata: {namespace: games, name: plugin}, spec: {ports: [{port: 9000}]}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: games, name: alias}, spec: {type: ExternalName, externalName: localhost}}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: external-name}
spec:
  check: naming
  params: {maxLength: 20}
  backend: {service: {name: alias, port: 9000}}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: no-endpoints}
spec:
  check: naming
  params: {maxLength: 20}
  backend: {service: {name: plugin, port: 9000}}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: no-port}
spec:
  check: naming
  params: {maxLength: 20}
  backend: {service: {name: plugin, port: 9001}}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: no-service}
spec:
  check: naming
  params: {maxLength: 20}
  backend: {service: {name: missing, port: 9000}}
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}
--- # Then the missing Service is made.
{apiVersion: v1, kind: Service, metadata: {namespace: games, name: missing}, spec: {ports: [{port: 9000}]}}
