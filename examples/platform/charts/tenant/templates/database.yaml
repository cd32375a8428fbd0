{{- if .Values.database.enabled }}
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: db
spec:
  interval: 10m
  timeout: 10m
  chart:
    spec:
      chart: ./charts/database
      sourceRef: { kind: GitRepository, name: platform, namespace: flux-system }
  install:
    remediation:
      retries: -1
{{- end }}
