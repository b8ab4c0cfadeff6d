# It has no rights. It gives the pods an identity of their own, for a mesh's policies.
apiVersion: v1
kind: ServiceAccount
{{ include "variate.metadata" (dict "root" .) }}
automountServiceAccountToken: false
