- id: anteroom
  name: anteroom check
  description: Finds Ray and JobSet manifests that would never start.
  entry: anteroom check --allow-empty
  language: rust
  files: \.(ya?ml|json)$
  # A chart's templates are no YAML until Helm has rendered them.
  exclude: (^|/)templates/
  require_serial: true
