{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "variate.metadata" (dict "root" . "labels" .Values.serviceMonitor.labels) }}
spec:
  selector:
    matchLabels: {{- include "variate.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval }}
{{- end }}
{{- if .Values.alerts.enabled }}
{{- /* The operator names the job after the Service. */}}
{{- $ownSeries := printf `job=%q, namespace=%q` (include "variate.name" .) .Release.Namespace }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "variate.metadata" (dict "root" . "labels" .Values.alerts.labels) }}
spec:
  {{- .Files.Get "files/alerts.yaml" | replace `job="variate"` $ownSeries | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
{{ include "variate.metadata" (dict "root" . "labels" .Values.dashboard.labels) }}
data:
  variate.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
