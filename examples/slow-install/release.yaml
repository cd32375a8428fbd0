apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: db
  namespace: shop
spec:
  interval: 10m
  # Far too short for this rollout, as five minutes are on a bad day.
  timeout: 5s
  chart:
    spec:
      chart: ./chart
      sourceRef:
        kind: GitRepository
        name: flux-system
  install:
    remediation:
      retries: -1
