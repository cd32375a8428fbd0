apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: csi-node
  namespace: storage
spec:
  interval: 10m
  timeout: 10m
  chart:
    spec:
      chart: ./charts/csi-node
      sourceRef: { kind: GitRepository, name: platform, namespace: flux-system }
  install:
    remediation:
      retries: -1
