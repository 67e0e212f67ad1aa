# Written once, by the platform team.
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: studio}
spec:
  contact: "#studio"
  registrationNamespaces: [studio-policy]
  allow: {failClosed: true, mutation: true}
---
{apiVersion: v1, kind: Namespace, metadata: {name: studio-policy}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: studio, labels: {usher.dev/tenant: studio}}}
