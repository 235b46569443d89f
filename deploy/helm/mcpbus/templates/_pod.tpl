{{- define "mcpbus.image" -}}
{{ .Values.image.repository }}:{{ default .Chart.AppVersion .Values.image.tag }}
{{- end }}

{{- define "mcpbus.podDefaults" -}}
automountServiceAccountToken: false
enableServiceLinks: false
imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
securityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  seccompProfile: { type: RuntimeDefault }
{{- end }}

{{- define "mcpbus.containerDefaults" -}}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{- define "mcpbus.telemetryEnv" -}}
- { name: OTEL_METRICS_EXPORTER, value: "prometheus{{ if .otlpEndpoint }},otlp{{ end }}" }
- { name: OTEL_EXPORTER_PROMETHEUS_HOST, value: 0.0.0.0 }
- { name: OTEL_LOGS_EXPORTER, value: none }
{{- if .otlpEndpoint }}
- { name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ quote .otlpEndpoint }} }
- { name: OTEL_TRACES_SAMPLER, value: parentbased_traceidratio }
- { name: OTEL_TRACES_SAMPLER_ARG, value: {{ quote .sampleRatio }} }
{{- else }}
- { name: OTEL_TRACES_EXPORTER, value: none }
- { name: OTEL_TRACES_SAMPLER, value: always_off }
{{- end }}
{{- end }}
