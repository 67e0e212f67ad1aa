exitCode: 0
output:
  go: any string
  platform: any string
  version: any string
