# Seventeen teams have seventeen sets of rules, which is above the limit of 16 groups. Those with
# equal Fail rules and conversions are merged: all but t16, which fails closed, and t17, which
# names a version of a resource that has two.
#
# show: entries
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
    - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
---
{apiVersion: usher.dev/v1alpha1, kind: Tenant, metadata: {name: t01}, spec: {registrationNamespaces: [t01]}}
---
{apiVersion: usher.dev/v1alpha1, kind: Validator, metadata: {namespace: t01, name: names}, spec: {check: naming, params: {maxLength: 20},
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [CREATE]}]}}}
---
{apiVersion: usher.dev/v1alpha1, kind: Tenant, metadata: {name: t02}, spec: {registrationNamespaces: [t02]}}
---
{apiVersion: usher.dev/v1alpha1, kind: Validator, metadata: {namespace: t02, name: names}, spec: {check: naming, params: {maxLength: 20},
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [endpoints], operations: [CREATE]}]}}}
---
{apiVersion: usher.dev/v1alpha1, kind: Tenant, metadata: {name: t03}, spec: {registrationNamespaces: [t03]}}
---
{apiVersion: usher.dev/v1alpha1, kind: Validator, metadata: {namespace: t03, name: names}, spec: {check: naming, params: {maxLength: 20},
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [persistentvolumeclaims], operations: [CREATE]}]}}}
---
{apiVersion: usher.dev/v1alpha1, kind: Tenant, metadata: {name: t04}, spec: {registrationNamespaces: [t04]}}
---
{apiVersion: usher.dev/v1alpha1, kind: Validator, metadata: {namespace: t04, name: names}, spec: {check: naming, params: {maxLength: 20},
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [podtemplates], operations: [CREATE]}]}}}
---
{apiVersion: usher.dev/v1alpha1, kind: Tenant, metadata: {name: t05}, spec: {registrationNamespaces: [t05]}}
---
{apiVersion: usher.dev/v1alpha1, kind: Validator, metadata: {namespace: t05, name: names}, spec: {check: naming, params: {maxLength: 20},
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [replicationcontrollers], operations: [CREATE]}]}}}
---
{apiVersion: usher.dev/v1alpha1, kind: Tenant, metadata: {name: t06}, spec: {registrationNamespaces: [t06]}}
---
{apiVersion: usher.dev/v1alpha1, kind: Validator, metadata: {namespace: t06, name: names}, spec: {check: naming, params: {maxLength: 20},
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [serviceaccounts], operations: [CREATE]}]}}}
---
{apiVersion: usher.dev/v1alpha1, kind: Tenant, metadata: {name: t07}, spec: {registrationNamespaces: [t07]}}
---
{apiVersion: usher.dev/v1alpha1, kind: Validator, metadata: {namespace: t07, name: names}, spec: {check: naming, params: {maxLength: 20},
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [services], operations: [CREATE]}]}}}
---
{apiVersion: usher.dev/v1alpha1, kind: Tenant, metadata: {name: t08}, spec: {registrationNamespaces: [t08]}}
---
{apiVersion: usher.dev/v1alpha1, kind: Validator, metadata: {namespace: t08, name: names}, spec: {check: naming, params: {maxLength: 20},
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}]}}}
---
{apiVersion: usher.dev/v1alpha1, kind: Tenant, metadata: {name: t09}, spec: {registrationNamespaces: [t09]}}
---
{apiVersion: usher.dev/v1alpha1, kind: Validator, metadata: {namespace: t09, name: names}, spec: {check: naming, params: {maxLength: 20},
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [configmaps], operations: [UPDATE]}]}}}
---
{apiVersion: usher.dev/v1alpha1, kind: Tenant, metadata: {name: t10}, spec: {registrationNamespaces: [t10]}}
---
{apiVersion: usher.dev/v1alpha1, kind: Validator, metadata: {namespace: t10, name: names}, spec: {check: naming, params: {maxLength: 20},
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [endpoints], operations: [UPDATE]}]}}}
---
{apiVersion: usher.dev/v1alpha1, kind: Tenant, metadata: {name: t11}, spec: {registrationNamespaces: [t11]}}
---
{apiVersion: usher.dev/v1alpha1, kind: Validator, metadata: {namespace: t11, name: names}, spec: {check: naming, params: {maxLength: 20},
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [persistentvolumeclaims], operations: [UPDATE]}]}}}
---
{apiVersion: usher.dev/v1alpha1, kind: Tenant, metadata: {name: t12}, spec: {registrationNamespaces: [t12]}}
---
{apiVersion: usher.dev/v1alpha1, kind: Validator, metadata: {namespace: t12, name: names}, spec: {check: naming, params: {maxLength: 20},
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [podtemplates], operations: [UPDATE]}]}}}
---
{apiVersion: usher.dev/v1alpha1, kind: Tenant, metadata: {name: t13}, spec: {registrationNamespaces: [t13]}}
---
{apiVersion: usher.dev/v1alpha1, kind: Validator, metadata: {namespace: t13, name: names}, spec: {check: naming, params: {maxLength: 20},
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [replicationcontrollers], operations: [UPDATE]}]}}}
---
{apiVersion: usher.dev/v1alpha1, kind: Tenant, metadata: {name: t14}, spec: {registrationNamespaces: [t14]}}
---
{apiVersion: usher.dev/v1alpha1, kind: Validator, metadata: {namespace: t14, name: names}, spec: {check: naming, params: {maxLength: 20},
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [serviceaccounts], operations: [UPDATE]}]}}}
---
{apiVersion: usher.dev/v1alpha1, kind: Tenant, metadata: {name: t15}, spec: {registrationNamespaces: [t15]}}
---
{apiVersion: usher.dev/v1alpha1, kind: Validator, metadata: {namespace: t15, name: names}, spec: {check: naming, params: {maxLength: 20},
  match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [services], operations: [UPDATE]}]}}}
---
{apiVersion: usher.dev/v1alpha1, kind: Tenant, metadata: {name: t16}, spec: {registrationNamespaces: [t16], allow: {failClosed: true}}}
---
{apiVersion: usher.dev/v1alpha1, kind: Validator, metadata: {namespace: t16, name: names}, spec: {check: naming, params: {maxLength: 20},
  failurePolicy: Fail, match: {rules: [{apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [CREATE]}]}}}
---
{apiVersion: usher.dev/v1alpha1, kind: Tenant, metadata: {name: t17}, spec: {registrationNamespaces: [t17]}}
---
{apiVersion: usher.dev/v1alpha1, kind: Validator, metadata: {namespace: t17, name: names}, spec: {check: naming, params: {maxLength: 20},
  match: {rules: [{apiGroups: [example.com], apiVersions: [v1], resources: [widgets], operations: [CREATE]}]}}}
