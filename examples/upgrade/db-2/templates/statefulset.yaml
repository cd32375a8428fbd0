apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
spec:
  serviceName: db
  selector:
    matchLabels:
      chart: db-{{ .Chart.Version }}
  template:
    metadata:
      labels:
        chart: db-{{ .Chart.Version }}
    spec:
      containers:
        - name: db
          image: postgres:17
