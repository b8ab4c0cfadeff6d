version: v2
inputs:
  - directory: ../../proto
plugins:
  - local: [go, tool, protoc-gen-go]
    out: .
    opt: [module=variate.dev/client/go, default_api_level=API_OPAQUE]
  - local: [go, tool, protoc-gen-go-grpc]
    out: .
    opt: [module=variate.dev/client/go]
  - local: [go, run, ./internal/protoc-gen-distributions]
    out: .
    opt: [module=variate.dev/client/go]
