{{/*
The Deployment's replica count, or nothing. With autoscaling, removing the field would reset it to 1, so it is rendered
as the live count, and at least minReplicas. It is omitted only once the autoscaler owns it under server-side apply,
where omitting it has no effect and setting it can conflict.
*/}}
{{- define "variate.replicas" -}}
{{- if .Values.autoscaling.enabled -}}
{{- $live := lookup "apps/v1" "Deployment" .Release.Namespace (include "variate.name" .) -}}
{{- $scaled := false -}}
{{- $serverSide := false -}}
{{- range dig "metadata" "managedFields" list $live -}}
{{- $scaled = or $scaled (eq (get . "subresource") "scale") -}}
{{- $serverSide = or $serverSide (eq .operation "Apply") -}}
{{- end -}}
{{- if not (and $scaled $serverSide) -}}
{{ max .Values.autoscaling.minReplicas (dig "spec" "replicas" 0 $live) }}
{{- end -}}
{{- else -}}
{{ .Values.replicaCount }}
{{- end -}}
{{- end }}
