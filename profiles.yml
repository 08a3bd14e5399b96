atrisk_demo:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: atrisk_demo.duckdb
      threads: 2
      config_options:
        autoinstall_known_extensions: false
