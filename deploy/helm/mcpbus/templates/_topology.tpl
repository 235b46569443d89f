{{/*
Every workload of the bus that this release knows of, by name: its service, its domain, the release and namespace
that it runs in, and what files/services.yaml says of it. Those of this release have `own` and their `settings`.
*/}}
{{- define "mcpbus.topology" -}}
{{- $needs := .Files.Get "files/services.yaml" | fromYaml }}
{{- $here := dict "release" .Release.Name "namespace" .Release.Namespace "own" true }}
{{- $all := dict }}
{{- range $service, $given := .Values.services }}
  {{- $place := ternary $here (pick $.Values.core "release" "namespace") $.Values.core.enabled }}
  {{- if or $.Values.journeys (not (get $needs $service).journeys) }}
    {{- $_ := set $all $service (merge (dict "service" $service "given" $given) $place (get $needs $service)) }}
  {{- end }}
{{- end }}
{{- range $domain, $given := .Values.fabrics }}
  {{- $_ := set $all (print "fabric-" $domain) (merge (dict "service" "fabric" "domain" $domain "given" $given) $here $needs.fabric) }}
{{- end }}
{{- range $domain, $place := .Values.externalFabrics }}
  {{- $_ := set $all (print "fabric-" $domain) (merge (dict "service" "fabric" "domain" $domain) $place $needs.fabric) }}
{{- end }}
{{- range $name, $workload := $all }}
  {{- $_ := set $workload "name" $name }}
  {{- $_ := set $workload "fullName" (print $workload.release "-" $name) }}
  {{- $_ := set $workload "settings" (mergeOverwrite (deepCopy $.Values.defaults) (default dict $workload.given)) }}
{{- end }}
{{- toYaml $all }}
{{- end }}

{{/* The labels that select one workload's pods. */}}
{{- define "mcpbus.selector" -}}
app.kubernetes.io/name: mcpbus
app.kubernetes.io/instance: {{ .release | quote }}
app.kubernetes.io/component: {{ .name }}
{{- end }}

{{- define "mcpbus.metadata" -}}
metadata:
  name: {{ .fullName }}
  labels: {{- include "mcpbus.selector" . | nindent 4 }}
{{- end }}
