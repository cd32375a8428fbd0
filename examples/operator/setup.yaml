apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: databases.example.com
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Database, plural: databases }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [size]
              properties:
                size: { type: string }
                headless: { type: boolean }
                volumeName: { type: string }
            status:
              type: object
              properties:
                ready: { type: boolean }
                messages: { type: array, items: { type: string } }
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: database-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: database-operator
rules:
  - apiGroups: [example.com]
    resources: [databases, databases/status]
    verbs: [get, list, patch]
  # All that `apply` needs, replacing included.
  - apiGroups: ['', apps]
    resources: [services, statefulsets]
    verbs: [get, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: database-operator
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: database-operator }
subjects:
  - { kind: ServiceAccount, name: database-operator }
---
apiVersion: example.com/v1
kind: Database
metadata:
  name: db
spec:
  size: 1Gi
