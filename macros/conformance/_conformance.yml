macros:
  - name: conformance
    description: >-
      For `dbt run-operation atrisk.conformance`. Checks the engine's primitives and each family of macros against
      known answers, and names what differs. It reads no table and writes nothing.
