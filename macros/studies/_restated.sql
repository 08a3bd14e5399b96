{#
    A study made from another, with the kept columns of `source`. `restated` has source_id, the
    `changed` standard columns and the `added` ones. An unusable spell passes through once, as it is, if it `passes`.
#}
{% macro _restated(source, restated, changed, added, prefix, passes="true") -%}
    {% set names = atrisk._spell_column_names() -%}
    {% set usable = prefix ~ "excluded is null" -%}
    select
        {{ atrisk._expect("large", restated) }}
        {% for name in names -%}
            {% if name in changed -%}
                case
                    when {{ usable }}
                    then {{ restated }}.{{ name }}
                    else
                        {{
                            (
                                atrisk._as_text(prefix ~ name)
                                if name == "spell_id"
                                else prefix ~ name
                            )
                        }}
                end
            {%- else %} {{ prefix ~ name }}
            {%- endif %} as {{ name }},
        {% endfor -%}
        {% for name in added %} {{ restated }}.{{ name }}, {% endfor %}
        original.* {{ atrisk._except((prefix ~ names | join(" " ~ prefix)).split()) }}
    from ({{ atrisk._renamed(source, names, prefix) }}) as original
    left join
        {{ restated }}
        on case when {{ usable }} then {{ prefix }}spell_id end = {{ restated }}.source_id
    where {{ restated }}.source_id is not null or (not {{ usable }} and {{ passes }})
{%- endmacro %}
