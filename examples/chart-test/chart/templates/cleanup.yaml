apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-cleanup
  annotations:
    helm.sh/hook: post-delete
    helm.sh/hook-weight: "1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  activeDeadlineSeconds: 240
  template:
    spec:
      serviceAccountName: {{ .Release.Name }}-cleanup
      restartPolicy: Never
      containers:
        - name: cleanup
          image: alpine/k8s:1.33.4
          command:
            - /bin/sh
            - -c
            - |
              selector=app.kubernetes.io/instance={{ .Release.Name }}
              if ! kubectl delete pvc -l "$selector" --timeout=60s; then
                echo "left behind: the PersistentVolumeClaims labelled $selector" >&2
                exit 1
              fi
