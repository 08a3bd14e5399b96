"""The `atrisk` command."""
