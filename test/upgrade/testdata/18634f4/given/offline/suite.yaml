apiVersion: cli.usher.dev/v1alpha1
kind: Suite
metadata: {name: release}
policy: [policy.yaml]
cases:
  - name: Docker Hub is refused
    file: pod.yaml
    namespace: games
    expect: {result: denied, deniedBy: [images], messages: [redis]}
  - name: an update is checked too
    file: pod.yaml
    oldFile: pod.yaml
    expect: {result: denied}
  - name: a subresource is not
    file: pod.yaml
    operation: UPDATE
    oldFile: pod.yaml
    subresource: status
    expect: {result: allowed}
  - name: the release team is exempt
    file: pod.yaml
    user: alice
    groups: [release]
    at: "2030-01-01T00:00:00Z"
    expect: {result: allowed}
  - name: a ConfigMap gets a tier and a warning
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: x, b: x}}
    expect:
      result: allowed
      warnedBy: [one-key]
      object: {metadata: {labels: {tier: standard}}}
  - name: the team is fixed in production
    namespaceLabels: {env: production}
    oldObject: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, labels: {team: games}}}
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, labels: {team: payments}}}
    expect: {result: denied, deniedBy: [fixed-team]}
  - name: a wrong expectation is reported
    file: pod.yaml
    expect: {result: allowed}
