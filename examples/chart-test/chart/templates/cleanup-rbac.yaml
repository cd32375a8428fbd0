{{- define "cache.cleanupMetadata" -}}
name: {{ .Release.Name }}-cleanup
annotations:
  helm.sh/hook: post-delete
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end -}}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "cache.cleanupMetadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "cache.cleanupMetadata" . | nindent 2 }}
rules:
  - { apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list, watch, delete] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "cache.cleanupMetadata" . | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .Release.Name }}-cleanup }
subjects:
  - { kind: ServiceAccount, name: {{ .Release.Name }}-cleanup, namespace: {{ .Release.Namespace }} }
