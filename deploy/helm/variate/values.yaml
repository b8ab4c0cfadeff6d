# docs/kubernetes.md explains these. values.schema.json rejects any other key.

image:
  repository: variate
  # By default, the chart's appVersion.
  tag: ""
  # sha256:..., which wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

# Unused with autoscaling.
replicaCount: 2

# The server takes its thread count from the CPU limit, and half of the memory limit as its budget.
resources:
  requests:
    cpu: 2
    memory: 2Gi
  limits:
    cpu: 2
    memory: 2Gi

tls:
  enabled: true
  # A Secret with tls.crt and tls.key. If empty, the chart generates a certificate and keeps it across upgrades.
  secretName: ""
  # A Secret with ca.crt. Every client must then present a certificate that it signed.
  clientCaSecretName: ""

tokens:
  enabled: true
  # A Secret whose key `tokens` has one bearer token per line. If empty, the chart generates one token and keeps it.
  secretName: ""

# Allows serving without TLS, or with neither tokens nor client certificates, such as behind a service mesh.
allowInsecure: false

# Lets `helm template` generate the certificate and the token, for output that is applied once. Each rendering has new
# ones, so never set this under Argo CD.
allowOfflineSecrets: false

gpu:
  enabled: false
  count: 1
  # auto sends work to a GPU where that is faster. cuda sends it all there, and exits if no GPU is usable.
  device: auto
  resourceName: nvidia.com/gpu
  runtimeClassName: ""

server:
  # "[::]" on an IPv6 cluster.
  listenHost: 0.0.0.0
  # For these two, 0 follows the container's limits.
  threads: 0
  memoryBudgetMb: 0
  stallTimeoutSeconds: 60
  # Clients resolve the Service again at this interval, and so find new replicas. Open calls finish.
  maxConnectionAgeSeconds: 60
  # A terminating pod keeps serving for this long, while its endpoint is removed, and then drains.
  preStopSeconds: 5
  drainSeconds: 20
  logLevel: info
  extraArgs: []

ports:
  grpc: 50051
  health: 50052
  metrics: 9464

autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 10
  # Percent of the CPU request.
  targetCpuUtilization: 70
  # More entries for the autoscaler's spec.metrics.
  extraMetrics: []

disruptionBudget:
  enabled: true
  maxUnavailable: 1

rollingUpdate:
  maxSurge: 25%
  maxUnavailable: 0

spread:
  topologyKeys:
    - topology.kubernetes.io/zone
    - kubernetes.io/hostname
  whenUnsatisfiable: ScheduleAnyway

# Lists of NetworkPolicy peers. An empty list denies all ingress. All egress is denied.
networkPolicy:
  enabled: true
  clients:
    - podSelector: {}
  scrapers:
    - podSelector: {}
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: monitoring

# The first two need the Prometheus Operator. The labels are those by which it, or Grafana's sidecar, selects.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
alerts:
  enabled: false
  labels: {}
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"

# The pods' user and group. null leaves the choice to a cluster that assigns them.
userId: 65532
clusterDomain: cluster.local
fullnameOverride: ""
podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
