{#
    Validates a metric's `arguments` and gives what its query is built from, or none while they are invalid.
    `kinds` has the kind of each argument that is the metric's own, and `columns` the names that it gives out.
    A cell is one row of results: the `cell_keys` are its group, its model and its horizon.
    Immature spells are left out by default, since their cohorts may differ from those that would stand in for them.
#}
{% macro _metric(name, unknown, arguments, columns, kinds={}) %}
    {% set all_kinds = dict(
        spells="relation",
        predictions="relation",
        group_by="columns",
        weights_by="columns",
        mature_only="boolean?",
        censoring_weight="expression?",
        **kinds
    ) %}
    {% set checked = {} %}
    {% for argument, value in arguments.items() %}
        {% do checked.update({argument: (value, all_kinds[argument])}) %}
    {% endfor %}
    {% if not atrisk._valid_arguments(name, unknown, checked) %} {{ return(none) }} {% endif %}
    {% if arguments.get("censoring_weight") and arguments.weights_by %}
        {% do atrisk._refuse(
            name, "`censoring_weight` takes the place of `weights_by`. Pass only one."
        ) %}
    {% endif %}
    {% set groups = atrisk._groups(name, arguments.group_by, columns) %}
    {{
        return(
            dict(
                arguments,
                name=name,
                groups=groups,
                drops_immature=arguments.get("mature_only")
                or (
                    arguments.get("mature_only") is none and not arguments.get("censoring_weight")
                ),
                strata=atrisk._groups(name, arguments.weights_by, prefix="stratum"),
                prediction_keys=["model", "horizon"],
                cell_keys=groups.aliases + ["model", "horizon"],
                output=groups.lead ~ columns | join(", "),
            )
        )
    }}
{% endmacro %}
