database:
  enabled: false
