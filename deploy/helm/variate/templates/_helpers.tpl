{{/* The name of every object. A Service's name may hold no dot. */}}
{{- define "variate.name" -}}
{{- $name := contains "variate" .Release.Name | ternary .Release.Name (printf "%s-variate" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | replace "." "-" | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{- define "variate.host" -}}
{{ include "variate.name" . }}.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}
{{- end }}

{{- define "variate.selector" -}}
app.kubernetes.io/name: variate
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "variate.labels" -}}
{{ include "variate.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* An object's metadata. Takes `root`, and optionally `name` and more `labels`. */}}
{{- define "variate.metadata" -}}
metadata:
  name: {{ .name | default (include "variate.name" .root) | quote }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels:
    {{- merge (include "variate.labels" .root | fromYaml) (.labels | default dict) | toYaml | nindent 4 }}
{{- end }}

{{- define "variate.tlsSecret" -}}
{{ .Values.tls.secretName | default (printf "%s-tls" (include "variate.name" .)) }}
{{- end }}

{{- define "variate.tokensSecret" -}}
{{ .Values.tokens.secretName | default (printf "%s-tokens" (include "variate.name" .)) }}
{{- end }}

{{- define "variate.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end -}}
{{- end }}
