apiVersion: v2
name: variate
description: Random tensors over gRPC, with the same bytes on every device and replica
type: application
version: 1.0.0
appVersion: 1.0.0
# For the preStop sleep action, which needs no shell in the image.
kubeVersion: ">=1.30.0-0"
