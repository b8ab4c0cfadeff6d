{{- $secrets := include "variate.secrets" . | fromYaml }}
{{- $resources := deepCopy .Values.resources }}
{{- $tolerations := .Values.tolerations }}
{{- with .Values.gpu }}
{{- if .enabled }}
{{- $_ := set $resources.limits .resourceName .count }}
{{- $tolerations = append $tolerations (dict "key" .resourceName "operator" "Exists" "effect" "NoSchedule") }}
{{- end }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
{{ include "variate.metadata" (dict "root" .) }}
spec:
  {{- with include "variate.replicas" . }}
  replicas: {{ . }}
  {{- end }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {{- toYaml .Values.rollingUpdate | nindent 6 }}
  selector:
    matchLabels: {{- include "variate.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "variate.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "variate.name" . | quote }}
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The sleep counts against this, and the drain must end before the kill.
      terminationGracePeriodSeconds: {{ add .Values.server.preStopSeconds .Values.server.drainSeconds 5 }}
      securityContext:
        runAsNonRoot: true
        {{- with int64 .Values.userId }}
        runAsUser: {{ . }}
        runAsGroup: {{ . }}
        fsGroup: {{ . }}
        {{- end }}
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: server
          image: {{ include "variate.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: {{- include "variate.args" . | nindent 12 }}
          ports:
            {{- range $name, $port := .Values.ports }}
            - name: {{ $name }}
              containerPort: {{ $port }}
            {{- end }}
          # Allows two minutes, since each GPU is checked against the CPU first.
          startupProbe:
            grpc:
              port: {{ .Values.ports.health }}
            periodSeconds: 1
            timeoutSeconds: 3
            failureThreshold: 120
          readinessProbe:
            grpc:
              port: {{ .Values.ports.health }}
            periodSeconds: 5
            timeoutSeconds: 3
            failureThreshold: 2
          # A high threshold, since a restart would not help a replica that is only busy.
          livenessProbe:
            grpc:
              port: {{ .Values.ports.health }}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          {{- with int64 .Values.server.preStopSeconds }}
          lifecycle:
            preStop:
              sleep:
                seconds: {{ . }}
          {{- end }}
          resources: {{- toYaml $resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
      {{- with $secrets }}
          # Whole directories, since a subPath mount would never see a renewed Secret.
          volumeMounts:
            {{- range $directory, $_ := . }}
            - name: {{ $directory }}
              mountPath: /etc/variate/{{ $directory }}
              readOnly: true
            {{- end }}
      volumes:
        {{- range $directory, $secret := . }}
        - name: {{ $directory }}
          secret:
            secretName: {{ quote $secret.name }}
            defaultMode: 288 # 0440
            items:
              {{- range $secret.keys }}
              - {key: {{ . }}, path: {{ . }}}
              {{- end }}
        {{- end }}
      {{- end }}
      {{- with .Values.spread.topologyKeys }}
      topologySpreadConstraints:
        {{- range . }}
        - topologyKey: {{ quote . }}
          maxSkew: 1
          whenUnsatisfiable: {{ $.Values.spread.whenUnsatisfiable }}
          labelSelector:
            matchLabels: {{- include "variate.selector" $ | nindent 14 }}
          matchLabelKeys: [pod-template-hash]
        {{- end }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- with and .Values.gpu.enabled .Values.gpu.runtimeClassName }}
      runtimeClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      nodeSelector:
        {{- merge (deepCopy .Values.nodeSelector) (dict "kubernetes.io/os" "linux" "kubernetes.io/arch" "amd64") | toYaml | nindent 8 }}
      {{- with $tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
