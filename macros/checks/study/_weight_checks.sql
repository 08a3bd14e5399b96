{% macro _weight_checks(spells, horizon, weights_by) %}
    {% if horizon is none %}
        {{
            return(
                atrisk._skipped(
                    ["large_weights", "small_effective_size"],
                    "Pass a horizon to check the weights.",
                )
            )
        }}
    {% endif %}
    {% set facts %}
        select
            max(ipcw_weight / stands_for) as max_weight,
            coalesce(sum(stands_for), 0) as n_known,
            round({{ atrisk._ratio("sum(ipcw_weight) * sum(ipcw_weight)", "sum(ipcw_weight * ipcw_weight / stands_for)") }}) as effective_n
        from ({{ atrisk.labels(spells, horizon, weights_by, ["stands_for"]) }}) as weighted
        where ipcw_weight > 0
    {% endset %}
    {% set unknown = ("n_known = 0", "skipped", "No outcome is known by the horizon.") %}
    {% set findings = [
        {
            "signature": "large_weights",
            "statistic": "max_weight",
            "verdicts": [
                unknown,
                (
                    "max_weight > 10",
                    "warning",
                    "The largest censoring weight is [max_weight], so a few spells stand in for many. Use a shorter horizon, or the hazard model, which needs no weights.",
                ),
                ("true", "passed", "The largest censoring weight is [max_weight]."),
            ],
        },
        {
            "signature": "small_effective_size",
            "statistic": "effective_n",
            "verdicts": [
                unknown,
                (
                    "effective_n < 100 or 2 * effective_n < n_known",
                    "warning",
                    "The effective size is only [effective_n], from [n_known] known outcomes, so weighted models and metrics are noisy. Use a shorter horizon, or more spells.",
                ),
                (
                    "true",
                    "passed",
                    "The effective size is [effective_n], from [n_known] known outcomes.",
                ),
            ],
        },
    ] %}
    {{ return({"facts": facts, "findings": findings}) }}
{% endmacro %}
