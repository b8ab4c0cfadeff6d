{{- /* Rules across values, for which the schema's messages would not say what to do. */ -}}
{{- with .Values }}
{{- if and (not .tls.enabled) (or .tls.secretName .tls.clientCaSecretName) }}
{{- fail "tls.secretName and tls.clientCaSecretName require tls.enabled" }}
{{- end }}
{{- if and (not .tokens.enabled) .tokens.secretName }}
{{- fail "tokens.secretName requires tokens.enabled" }}
{{- end }}
{{- if not (or .allowInsecure (and .tls.enabled (or .tokens.enabled .tls.clientCaSecretName))) }}
{{- fail "the server requires tls.enabled and either tokens.enabled or tls.clientCaSecretName; or set allowInsecure" }}
{{- end }}
{{- if lt (values .ports | toStrings | uniq | len) (len .ports) }}
{{- fail "ports.grpc, ports.health and ports.metrics must differ" }}
{{- end }}
{{- if gt (int .autoscaling.minReplicas) (int .autoscaling.maxReplicas) }}
{{- fail "autoscaling.minReplicas must not exceed autoscaling.maxReplicas" }}
{{- end }}
{{- if and .alerts.enabled (not .serviceMonitor.enabled) }}
{{- fail "alerts.enabled requires serviceMonitor.enabled, since the rules select the series that it collects" }}
{{- end }}
{{- end }}
