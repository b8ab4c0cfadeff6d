{{- if .Values.networkPolicy.enabled }}
# The health port needs no rule: a pod's own node can always reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "variate.metadata" (dict "root" .) }}
spec:
  podSelector:
    matchLabels: {{- include "variate.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- range $port, $peers := dict "grpc" .Values.networkPolicy.clients "metrics" .Values.networkPolicy.scrapers }}
    {{- /* A rule with no peers would allow all ingress. */}}
    {{- with $peers }}
    - ports:
        - port: {{ index $.Values.ports $port }}
      from: {{- toYaml . | nindent 8 }}
    {{- end }}
    {{- end }}
{{- end }}
