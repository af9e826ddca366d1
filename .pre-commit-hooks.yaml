# Builds the command from this repository.
- &check
  id: anteroom
  name: anteroom check
  description: Finds Ray and JobSet manifests that would never start.
  entry: anteroom check --allow-empty --force-exclude
  language: rust
  files: \.(ya?ml|json|tpl)$
  # Otherwise pre-commit shows nothing of a hook that passes, and so no warning.
  verbose: true
  require_serial: true

# Runs the command on PATH, as the wheel installs it, and so needs no Rust.
- <<: *check
  id: anteroom-installed
  language: system
