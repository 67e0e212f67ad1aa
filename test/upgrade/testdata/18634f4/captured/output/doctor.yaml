exitCode: 0
output:
  findings:
  - check: crds
    message: any string
    status: ok
  - check: rights
    message: any string
    status: ok
  - check: gateway
    message: any string
    status: ok
  - check: entries
    message: any string
    status: ok
  - check: certificates
    message: any string
    status: ok
  - check: certificates
    message: any string
    status: ok
  - check: reachability
    message: any string
    status: ok
  namespace: usher-system
