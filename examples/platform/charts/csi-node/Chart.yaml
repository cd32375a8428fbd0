apiVersion: v2
name: csi-node
version: 1.0.0
