{{/* The server's command line. Helm reads numbers as floats, and would print a large one with an exponent. */}}
{{- define "variate.args" -}}
{{- $server := .Values.server -}}
- --listen={{ $server.listenHost }}:{{ .Values.ports.grpc }}
- --health_listen={{ $server.listenHost }}:{{ .Values.ports.health }}
- --metrics_listen={{ $server.listenHost }}:{{ .Values.ports.metrics }}
- --device={{ .Values.gpu.enabled | ternary .Values.gpu.device "cpu" }}
- --stall_timeout_s={{ int64 $server.stallTimeoutSeconds }}
- --max_connection_age_s={{ int64 $server.maxConnectionAgeSeconds }}
- --drain_s={{ int64 $server.drainSeconds }}
- --log_level={{ $server.logLevel }}
{{- with int64 $server.threads }}
- --threads={{ . }}
{{- end }}
{{- with int64 $server.memoryBudgetMb }}
- --memory_budget_mb={{ . }}
{{- end }}
{{- if .Values.tls.enabled }}
- --tls_cert=/etc/variate/tls/tls.crt
- --tls_key=/etc/variate/tls/tls.key
{{- end }}
{{- if .Values.tls.clientCaSecretName }}
- --tls_client_ca=/etc/variate/client-ca/ca.crt
{{- end }}
{{- if .Values.tokens.enabled }}
- --token_file=/etc/variate/tokens/tokens
{{- end }}
{{- if .Values.allowInsecure }}
- --allow_insecure
{{- end }}
{{- range $server.extraArgs }}
- {{ quote . }}
{{- end }}
{{- end }}

{{/* The Secrets to mount, by their directory under /etc/variate, with the only keys that the server may see. */}}
{{- define "variate.secrets" -}}
{{- if .Values.tls.enabled }}
tls: {name: {{ include "variate.tlsSecret" . | quote }}, keys: [tls.crt, tls.key]}
{{- end }}
{{- with .Values.tls.clientCaSecretName }}
client-ca: {name: {{ quote . }}, keys: [ca.crt]}
{{- end }}
{{- if .Values.tokens.enabled }}
tokens: {name: {{ include "variate.tokensSecret" . | quote }}, keys: [tokens]}
{{- end }}
{{- end }}
