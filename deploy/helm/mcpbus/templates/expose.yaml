{{- if .Values.core.enabled }}
{{- $gateway := (include "mcpbus.topology" . | fromYaml).gateway }}
{{- $front := merge (dict "fullName" .Release.Name) $gateway }}
{{- $host := (urlParse .Values.url).hostname }}
apiVersion: v1
kind: Service
{{ include "mcpbus.metadata" $front }}
spec:
  selector: {{- include "mcpbus.selector" $gateway | nindent 4 }}
  ports:
    - { name: http, port: 80, targetPort: http }

{{- with .Values.expose.ingress }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "mcpbus.metadata" $front }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ . }}
  {{- end }}
  tls:
    - hosts: [{{ $host }}]
      {{- with .tlsSecret }}
      secretName: {{ . }}
      {{- end }}
  rules:
    - host: {{ $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ $front.fullName }}, port: { name: http } }
{{- end }}
{{- end }}

{{- with .Values.expose.httpRoute }}
{{- if .enabled }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
{{ include "mcpbus.metadata" $front }}
spec:
  parentRefs: {{ toJson .parentRefs }}
  hostnames: [{{ $host }}]
  rules:
    - backendRefs: [{ name: {{ $front.fullName }}, port: 80 }]
      # Streams stay open for as long as their token lasts.
      timeouts: { request: 0s }
{{- end }}
{{- end }}
{{- end }}
