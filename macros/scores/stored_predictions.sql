{% macro stored_predictions(spells) %}
    {% if atrisk._valid_arguments("stored_predictions", kwargs, {"spells": (spells, "relation")}) %}
        {{ atrisk._filled_by_python(spells, "spell_id") }}
    {% endif %}
{% endmacro %}
