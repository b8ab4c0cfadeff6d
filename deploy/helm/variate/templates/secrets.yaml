{{- /* Generated only if missing. As hooks they are not part of a revision, so a rollback restores no revoked token. */ -}}
{{- $unnamed := list }}
{{- range $key := list "tls" "tokens" }}
{{- with index $.Values $key }}
{{- if and .enabled (not .secretName) }}
{{- $unnamed = append $unnamed (printf "%s.secretName" $key) }}
{{- end }}
{{- end }}
{{- end }}
{{- /* Listing returns a List object from a cluster, even if it has no items, and an empty map offline. */}}
{{- if and $unnamed (not .Values.allowOfflineSecrets) (not (lookup "v1" "Secret" .Release.Namespace "")) }}
{{- fail (printf "set %s: without cluster access, as under Argo CD or helm template, each rendering would generate new credentials" (join " and " $unnamed)) }}
{{- end }}
{{- $name := include "variate.tlsSecret" . }}
{{- if and .Values.tls.enabled (not .Values.tls.secretName) (not (lookup "v1" "Secret" .Release.Namespace $name)) }}
{{- $service := include "variate.name" . }}
{{- $inNamespace := printf "%s.%s" $service .Release.Namespace }}
{{- /* localhost is for kubectl port-forward. The CA's key is discarded. */}}
{{- $hosts := list $service $inNamespace (printf "%s.svc" $inNamespace) (include "variate.host" .) "localhost" }}
{{- $authority := genCA "Variate authority" 3650 }}
{{- $certificate := genSignedCert $service (list "127.0.0.1") $hosts 3650 $authority }}
---
apiVersion: v1
kind: Secret
{{ include "variate.metadata" (dict "root" . "name" $name) }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
type: kubernetes.io/tls
data:
  ca.crt: {{ b64enc $authority.Cert }}
  tls.crt: {{ b64enc $certificate.Cert }}
  tls.key: {{ b64enc $certificate.Key }}
{{- end }}
{{- $name = include "variate.tokensSecret" . }}
{{- if and .Values.tokens.enabled (not .Values.tokens.secretName) (not (lookup "v1" "Secret" .Release.Namespace $name)) }}
---
apiVersion: v1
kind: Secret
{{ include "variate.metadata" (dict "root" . "name" $name) }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
type: Opaque
data:
  tokens: {{ randAlphaNum 48 | b64enc }}
{{- end }}
