# Headless, so that a client balances call by call. A virtual address would tie its one connection to one pod.
apiVersion: v1
kind: Service
{{ include "variate.metadata" (dict "root" .) }}
spec:
  clusterIP: None
  selector: {{- include "variate.selector" . | nindent 4 }}
  ports:
    - name: grpc
      port: {{ .Values.ports.grpc }}
      targetPort: grpc
      appProtocol: {{ .Values.tls.enabled | ternary "tls" "kubernetes.io/h2c" }}
    - name: metrics
      port: {{ .Values.ports.metrics }}
      targetPort: metrics
      appProtocol: http
