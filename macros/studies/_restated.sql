{#
    A study made from another, with the kept columns of `source`. `restated` has source_id, the
    `changed` standard columns and the `added` ones. An unusable spell passes through once, as it is, if it `passes`.
    The source is looked up from `restated`, so that an engine may hold it, the smaller side, in memory.
#}
{% macro _restated(source, restated, changed, added, prefix, passes="true") -%}
    {% set usable = prefix ~ "excluded is null" -%}
    {% set old, new, further, blank = {}, {}, [], [] -%}
    {% for name in atrisk._spell_column_names() -%}
        {% do old.update(
            {
                name: (
                    atrisk._as_text(prefix ~ name)
                    if name == "spell_id" and name in changed
                    else prefix ~ name
                )
            }
        ) -%}
        {% do new.update({name: restated ~ "." ~ name if name in changed else prefix ~ name}) -%}
    {% endfor -%}
    {% for name in added %}
        {% do further.append(restated ~ "." ~ name) %} {% do blank.append("null as " ~ name) %}
    {% endfor -%}
    {% set clauses -%}
        {{ atrisk._lookup_join("right") }} {{ restated }} on case when {{ usable }} then {{ prefix }}spell_id end = {{ restated }}.source_id
        where {{ atrisk._is_present(restated ~ ".source_id") }}
    {%- endset %}
    {{ atrisk._replaced(source, new, prefix, further, clauses) }}
    union all
    {{ atrisk._replaced(source, old, prefix, blank, "where not " ~ usable ~ " and " ~ passes) }}
{%- endmacro %}
