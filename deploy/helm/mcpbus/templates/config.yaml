{{- $addresses := dict }}
{{- range include "mcpbus.topology" . | fromYaml }}
  {{- $_ := set $addresses (list .service .domain | compact | join "/") (printf "%s.%s.svc:7443" .fullName .namespace) }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-config
data:
  mcpbus.config.yaml: |
    {{- merge (dict "url" .Values.url "services" $addresses) .Values.config | toYaml | nindent 4 }}
