{% macro stored_scores(spells) %}
    {% if atrisk._valid_arguments("stored_scores", kwargs, {"spells": (spells, "relation")}) %}
        {{
            atrisk._filled_by_python(
                spells, "spell_id, subject_id, as_of as scored_on", ["model_id", "challenger"]
            )
        }}
    {% endif %}
{% endmacro %}
