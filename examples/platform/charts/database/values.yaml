replicas: 2
size: 20Gi
