exitCode: 0
output:
  conforms: true
  findings:
  - probe: health
    result: ok
  - probe: describe
    result: ok
  - probe: client certificate
    result: ok
  - probe: check params
    result: ok
  - check: keys
    probe: answer
    result: ok
  - check: keys
    probe: batch
    result: ok
  - check: keys
    probe: unknown check
    result: ok
  - check: keys
    probe: null object
    result: ok
  - check: keys
    probe: unknown kind
    result: ok
  - check: keys
    probe: unreadable object
    result: ok
  - check: keys
    probe: deadline
    result: ok
  - check: keys
    probe: large object
    result: ok
  - probe: large message
    result: ok
  version: 1
