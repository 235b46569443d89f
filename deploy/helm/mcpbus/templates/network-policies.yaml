{{- define "mcpbus.peer" -}}
- namespaceSelector:
    matchLabels: { kubernetes.io/metadata.name: {{ quote .namespace }} }
  podSelector:
    matchLabels: {{- include "mcpbus.selector" . | nindent 6 }}
{{- end }}

{{- define "mcpbus.dnsRule" -}}
- to: {{ toJson .Values.dns }}
  ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
{{- end }}

apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}-default-deny
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: mcpbus
      app.kubernetes.io/instance: {{ .Release.Name | quote }}
  policyTypes: [Ingress, Egress]

{{- $all := include "mcpbus.topology" . | fromYaml }}
{{- range $self := $all }}
{{- if .own }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "mcpbus.metadata" . }}
spec:
  podSelector:
    matchLabels: {{- include "mcpbus.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- range $all }}
    {{- if has $self.service .calls }}
    - from: {{- include "mcpbus.peer" . | nindent 8 }}
      ports: [{ port: 7443 }]
    {{- end }}
    {{- end }}
    {{- if eq .service "gateway" }}
    - from: {{ toJson $.Values.expose.from }}
      ports: [{ port: 8080 }]
    {{- end }}
    {{- with $.Values.telemetry.scrapers }}
    - from: {{ toJson . }}
      ports: [{ port: 9464 }]
    {{- end }}
  egress:
    {{- include "mcpbus.dnsRule" $ | nindent 4 }}
    {{- range $all }}
    {{- if has .service $self.calls }}
    - to: {{- include "mcpbus.peer" . | nindent 8 }}
      ports: [{ port: 7443 }]
    {{- end }}
    {{- end }}
    {{- range concat (ternary $.Values.database.egress list (default false .database)) $.Values.telemetry.egress .settings.egress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}
