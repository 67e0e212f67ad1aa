# Commands whose exit code and JSON are captured. They run in this folder. Of
# the fields in vary only the type counts: they hold prose, ids or times.
offline:
  - name: test
    usher: test --policy offline/policy.yaml --at 2030-01-01T00:00:00Z -v -o json offline/objects.yaml
    vary: [detail]
  - name: suite
    usher: test --suite offline/suite.yaml -o json
    vary: [detail]
  - name: replay
    usher: replay --policy offline/policy.yaml --at 2030-01-01T00:00:00Z -o json ../captured/recording.jsonl
    vary: [time, warnings]
  - name: version
    usher: version -o json
    vary: [version, go, platform]
live:
  - name: status
    usher: status -o json
    vary: [message, warnings]
  - name: explain
    usher: explain -f offline/objects.yaml -o json --gateway-url https://${GATEWAY}
    vary: [detail, durationSeconds, reviewIDs, notes, message, warnings]
  - name: audit
    usher: audit --quiet -o json --plugin-tls-dir ${CLIENT_TLS}
    vary: [reason]
  - name: doctor
    usher: doctor -o json
    vary: [message, fix]
  - name: verify
    usher: plugin verify ${PLUGIN} --tls-dir ${CLIENT_TLS} --server-name checks.games-policy.svc --check keys --params {"max":1} --timeout 10s -o json
    vary: [detail]
