version: 1

exclude:                      # patterns as in .gitignore
  - test/

charts:                       # how to render a chart that no release installs
  - path: charts/tenant
    releaseName: tenant-a
    namespace: tenants
    values: { database: { enabled: true } }

sources:                      # a local folder for a Flux source, by name or by url
  - { kind: HelmRepository, name: internal, path: ../internal-charts }

kinds:                        # holds: data, infrastructure or nothing
  - { kind: Ledger.books.example.com, holds: data, description: its journal volumes }

hooks:                        # what a hook deletes that the sandbox cannot run
  - name: "*-uninstall"
    chart: storage
    deletes:
      - { kind: PersistentVolumeClaim, selector: app=storage }

severities:                   # error, warning, note or off
  remediation-removes-infrastructure: error

controller:                   # where the repository does not show them
  version: 1.5.2
  featureGates: { DefaultToRetryOnFailure: true }

ignore:
  - rule: remediation-destroys-data
    name: cache
    reason: The claim holds a cache that refills itself.

baseline: ci/holdfast-baseline.json
