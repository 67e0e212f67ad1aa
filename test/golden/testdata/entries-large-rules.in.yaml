# A team's rules that would weigh too much become a wildcard, for that team alone. None of these
# resources exists, which also shows that a status holds at most 16 warnings.
#
# show: entries statuses
{apiVersion: v1, kind: Namespace, metadata: {name: games, labels: {usher.dev/tenant: games}}}
---
apiVersion: usher.dev/v1alpha1
kind: Tenant
metadata: {name: games}
spec:
  registrationNamespaces: [games]
  allow: {failClosed: true}
---
apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {namespace: games, name: names}
spec:
  check: naming
  params: {maxLength: 20}
  failurePolicy: Fail
  match: {rules: [{apiGroups: [a.games.example.com, b.games.example.com, c.games.example.com, d.games.example.com, e.games.example.com, f.games.example.com, g.games.example.com, h.games.example.com, i.games.example.com, j.games.example.com, k.games.example.com, l.games.example.com, m.games.example.com, n.games.example.com, o.games.example.com, p.games.example.com], apiVersions: ["*"], resources: [r0, r1, r2, r3, r4, r5, r6, r7, r8, r9, r10, r11, r12, r13, r14, r15, r16, r17, r18, r19, r20, r21, r22, r23, r24, r25, r26, r27, r28, r29, r30, r31, r32, r33, r34, r35, r36, r37, r38, r39, r40, r41, r42, r43, r44], operations: [CREATE]}]}
