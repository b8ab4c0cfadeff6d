# The chart with every switch on and every list filled.
image:
  repository: registry.example/variate
  digest: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
  pullSecrets: [registry]
resources:
  requests: {cpu: 500m, memory: 1Gi}
  limits: {cpu: 1, memory: 1Gi}
tls: {secretName: own-tls, clientCaSecretName: own-client-ca}
tokens: {secretName: own-tokens}
gpu: {enabled: true, count: 2, runtimeClassName: nvidia}
server:
  listenHost: "[::]"
  threads: 3
  memoryBudgetMb: 300
  stallTimeoutSeconds: 1000000
  logLevel: debug
  extraArgs: [--transport_threads=2]
ports: {grpc: 8443, health: 8081, metrics: 8080}
autoscaling:
  enabled: true
  extraMetrics:
    - type: Pods
      pods:
        metric: {name: variate_queue_depth}
        target: {type: AverageValue, averageValue: "8"}
disruptionBudget: {maxUnavailable: 25%}
spread: {whenUnsatisfiable: DoNotSchedule}
networkPolicy:
  clients:
    - namespaceSelector: {matchLabels: {team: training}}
    - ipBlock: {cidr: 192.0.2.0/24}
serviceMonitor: {enabled: true, labels: {release: prometheus}}
alerts: {enabled: true, labels: {release: prometheus}}
dashboard: {enabled: true}
userId: 1000680000
podAnnotations: {note: "two lines\nwith: {{ marks }}"}
podLabels: {team: "007"}
priorityClassName: services
nodeSelector: {pool: gpu}
tolerations: [{key: dedicated, operator: Exists}]
affinity:
  nodeAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 1
        preference: {matchExpressions: [{key: spot, operator: DoesNotExist}]}
