{{- if .Values.autoscaling.enabled }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
{{ include "variate.metadata" (dict "root" .) }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ include "variate.name" . | quote }}
  minReplicas: {{ .Values.autoscaling.minReplicas }}
  maxReplicas: {{ .Values.autoscaling.maxReplicas }}
  metrics:
    # The server's own container, so that a mesh's sidecar does not count.
    - type: ContainerResource
      containerResource:
        name: cpu
        container: server
        target:
          type: Utilization
          averageUtilization: {{ .Values.autoscaling.targetCpuUtilization }}
    {{- with .Values.autoscaling.extraMetrics }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
