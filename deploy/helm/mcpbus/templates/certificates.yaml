{{- if .Values.tls.issuerRef }}
{{- range include "mcpbus.topology" . | fromYaml }}
{{- if .own }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "mcpbus.metadata" . }}
spec:
  secretName: {{ .fullName }}-tls
  issuerRef: {{ toJson $.Values.tls.issuerRef }}
  commonName: {{ .name }}
  uris: ["spiffe://mcpbus/{{ list .service .domain | compact | join "/" }}"]
  usages: [digital signature, server auth, client auth]
  duration: 168h
  privateKey: { algorithm: ECDSA, size: 256, rotationPolicy: Always }
{{- end }}
{{- end }}
{{- end }}
