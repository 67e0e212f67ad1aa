# The values that remove something, or that exclude one in everything.yaml.
image: {digest: "sha256:abababababababababababababababababababababababababababababababab"}
tenants: {platform: null}
crds: {upgrade: false}
priorityClass: {create: false, name: existing}
tls: {secretName: serving}
networkPolicy: {enabled: false}
