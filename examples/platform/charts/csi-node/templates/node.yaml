apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
    spec:
      containers:
        - name: plugin
          image: example.com/disk-csi:1.0.0
          volumeMounts:
            - { name: registration, mountPath: /registration }
      volumes:
        - name: registration
          hostPath:
            path: /var/lib/kubelet/plugins_registry
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: disk
provisioner: disk.example.com
