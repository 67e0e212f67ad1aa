GET ops /healthz:
  status: 200
GET ops /metrics:
  status: 200
GET ops /readyz:
  status: 200
GET webhook /relay/v1/connect:
  status: 401
GET webhook /validate:
  status: 405
POST webhook /mutate:
  body:
    apiVersion: admission.k8s.io/v1
    kind: AdmissionReview
    response:
      allowed: false
      auditAnnotations:
        id: any string
        not-checked: namespace_unknown
      status:
        code: 503
        details:
          kind: ConfigMap
          name: direct
        message: any string
        metadata: {}
        reason: ServiceUnavailable
        status: Failure
      uid: direct
      warnings: any []interface {}
  status: 200
POST webhook /mutate/fail-open:
  body:
    apiVersion: admission.k8s.io/v1
    kind: AdmissionReview
    response:
      allowed: true
      auditAnnotations:
        id: any string
        not-checked: namespace_unknown
      uid: direct
      warnings: any []interface {}
  status: 200
POST webhook /no-such-route:
  status: 404
POST webhook /validate:
  body:
    apiVersion: admission.k8s.io/v1
    kind: AdmissionReview
    response:
      allowed: false
      auditAnnotations:
        id: any string
        not-checked: namespace_unknown
      status:
        code: 503
        details:
          kind: ConfigMap
          name: direct
        message: any string
        metadata: {}
        reason: ServiceUnavailable
        status: Failure
      uid: direct
      warnings: any []interface {}
  status: 200
POST webhook /validate/fail-open:
  body:
    apiVersion: admission.k8s.io/v1
    kind: AdmissionReview
    response:
      allowed: true
      auditAnnotations:
        id: any string
        not-checked: namespace_unknown
      uid: direct
      warnings: any []interface {}
  status: 200
