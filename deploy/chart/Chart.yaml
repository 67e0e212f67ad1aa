apiVersion: v2
name: usher
description: A multi-tenant admission gateway for Kubernetes
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
home: https://github.com/usher-gateway/usher
keywords: [admission, policy, multi-tenancy]
annotations:
  artifacthub.io/license: Apache-2.0
