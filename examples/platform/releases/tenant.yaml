apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: shop
  namespace: shop
spec:
  interval: 10m
  chart:
    spec:
      chart: ./charts/tenant
      sourceRef: { kind: GitRepository, name: platform, namespace: flux-system }
  install:
    strategy: { name: RetryOnFailure, retryInterval: 30s }
  upgrade:
    strategy: { name: RetryOnFailure, retryInterval: 30s }
  values:
    database:
      enabled: true
