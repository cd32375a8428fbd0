apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  edition: {{ .Values.edition | quote }}
{{- range $name, $events := dict "attempt" "post-install,post-upgrade" "test" "test" }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ $name }}
  annotations:
    helm.sh/hook: {{ $events }}
spec:
  restartPolicy: Never
  containers:
    - name: outcome
      image: none
{{- end }}
