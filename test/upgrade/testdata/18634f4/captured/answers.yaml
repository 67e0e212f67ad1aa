a BreakGlass applies:
  exitCode: 0
  labels:
    case: relaxed
  refusedBy: ""
  warnedBy: games/relaxed
a Secret is denied:
  exitCode: 1
  reason: is invalid
  refusedBy: platform/secrets
  warnedBy: ""
a condition skips:
  exitCode: 0
  refusedBy: ""
  warnedBy: ""
a halted rollout stays in its step:
  exitCode: 0
  labels:
    case: halted
  refusedBy: ""
  warnedBy: games/halted
a rollout keeps its namespaces, here arcade:
  exitCode: 1
  reason: is invalid
  refusedBy: games/rolling
  warnedBy: ""
a rollout keeps its namespaces, here games:
  exitCode: 1
  reason: is invalid
  refusedBy: games/rolling
  warnedBy: ""
a rollout keeps its namespaces, here lobby:
  exitCode: 0
  labels:
    case: rolling
  refusedBy: ""
  warnedBy: games/rolling
a rollout keeps its namespaces, here puzzles:
  exitCode: 0
  labels:
    case: rolling
  refusedBy: ""
  warnedBy: games/rolling
a stock check allows:
  exitCode: 0
  refusedBy: ""
  warnedBy: ""
a stock check denies:
  exitCode: 1
  reason: is invalid
  refusedBy: platform/images
  warnedBy: ""
a workload is denied:
  exitCode: 1
  refusedBy: platform/images
  warnedBy: ""
an Exemption applies:
  exitCode: 0
  labels:
    case: exempted
  refusedBy: ""
  warnedBy: ""
an edit on trial is in force:
  exitCode: 1
  reason: (ServiceUnavailable)
  refusedBy: games/on-trial
  warnedBy: ""
an error fails open:
  exitCode: 0
  labels:
    case: degraded
  refusedBy: ""
  warnedBy: games/degraded
an expired Exemption does not:
  exitCode: 1
  reason: is invalid
  refusedBy: games/exempted
  warnedBy: ""
an old violation is excused:
  exitCode: 0
  labels:
    case: legacy
    touched: "yes"
  refusedBy: ""
  warnedBy: games/lenient
mode Audit sees a subresource:
  exitCode: 0
  labels:
    kubernetes.io/metadata.name: games
    usher.dev/tenant: games
  refusedBy: ""
  warnedBy: ""
mode Warn warns:
  exitCode: 0
  labels:
    case: warned
  refusedBy: ""
  warnedBy: games/advisory
mutators patch, one by its accepted spec:
  exitCode: 0
  labels:
    accepted: "yes"
    case: mutated
    stamped: "yes"
    tier: standard
  refusedBy: ""
  warnedBy: ""
refused parameters are not:
  exitCode: 0
  labels:
    case: refused-edit
  refusedBy: ""
  warnedBy: ""
the plugin denies:
  exitCode: 1
  reason: is invalid
  refusedBy: games/keys
  warnedBy: games/keys
the spec before a broken edit is in force:
  exitCode: 1
  reason: is invalid
  refusedBy: games/broken
  warnedBy: ""
the spec before it is not:
  exitCode: 0
  labels:
    case: trial-accepted
  refusedBy: ""
  warnedBy: ""
the spec before refused parameters is in force:
  exitCode: 1
  reason: (ServiceUnavailable)
  refusedBy: games/refused
  warnedBy: ""
