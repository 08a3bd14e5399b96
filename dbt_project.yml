name: atrisk
version: "0.2.0"
require-dbt-version: [">=1.11.0", "<3.0.0"]
profile: atrisk_demo

# The demo is on only under its own profile, so a project that installs the package gets no nodes.
macro-paths: [macros]
model-paths: ["{{ 'models' if target.profile_name == 'atrisk_demo' else 'no_models' }}"]
seed-paths: ["{{ 'seeds' if target.profile_name == 'atrisk_demo' else 'no_seeds' }}"]
analysis-paths: ["{{ 'analyses' if target.profile_name == 'atrisk_demo' else 'no_analyses' }}"]
test-paths: ["{{ 'tests/dbt' if target.profile_name == 'atrisk_demo' else 'no_tests' }}"]

flags:
  send_anonymous_usage_stats: false
