{% macro features_as_of(spells, sources=[], keep=[]) %}
    {% if atrisk._valid_arguments(
        "features_as_of",
        kwargs,
        {"spells": (spells, "relation"), "keep": (keep, "columns")},
    ) and atrisk._valid_sources(sources) %}
        {% set kept = atrisk._kept("features_as_of", keep, atrisk._feature_names(sources)) %}
        select *
        from
            (
                with
                    given_spells as (
                        select
                            spell_id,
                            timezone
                            {%- for source in sources %}
                                ,
                                {{ atrisk._id_key(source.on) }} as owner_{{ loop.index }},
                                {{
                                    atrisk._micros(
                                        atrisk._moved_back("reference_utc", source.lag)
                                    )
                                }} as cutoff_{{ loop.index }}
                            {%- endfor %}
                            {{ kept.read }}
                        from {{ spells }}
                        where
                            excluded is null
                            {% if sources %}
                                {# Postgres expects a bare equality to leave next to no rows. #}
                                and ({{ atrisk._require_dates("features_as_of") }}) is not null
                            {% endif %}
                    )

                    {% for source in sources %}
                        ,
                        given_source_{{ loop.index }} as (
                            {% set columns %}
                                {% for name, sql in source.given.items() %}
                                    {{ atrisk._id_key(sql) if name == "source_id" else sql }} as {{ name }}{{ "," if not loop.last }}
                                {% endfor %}
                            {% endset %}
                            {% if source.kind == "snapshot" %}
                                {{
                                    atrisk._with_optional(
                                        source.relation, "dbt_is_deleted", "'False'", columns
                                    )
                                }}
                            {% else %}
                                select {{ columns }}
                                from {{ source.relation }}
                                {% if source.where %} where {{ source.where }}
                                {% endif %}
                            {% endif %}
                        )
                    {% endfor %}

                    {% if sources %}
                        ,
                        study_zone as (
                            select coalesce(max(timezone), 'UTC') as timezone from given_spells
                        )
                    {% endif %}

                    {% for source in sources %}
                        {% set body = (
                            atrisk._event_source
                            if source.kind == "events"
                            else atrisk._snapshot_source
                        ) %},
                        source_{{ loop.index }} as (
                            with
                                cutoffs as (
                                    select distinct
                                        owner_{{ loop.index }} as owner,
                                        cutoff_{{ loop.index }} as cutoff
                                    from given_spells
                                    where owner_{{ loop.index }} is not null
                                ),

                                {{ body(source, "given_source_" ~ loop.index) }}
                        )
                    {% endfor %}

                select
                    spell_id {{ kept.restore }}
                    {%- for source in sources %}
                        {%- set table = "source_" ~ loop.index %}
                        {%- for feature in source.features %}
                            ,
                            {% if feature.aggregate in ("count", "count_distinct", "sum") -%}
                                coalesce({{ table }}.{{ feature.name }}, 0)
                            {%- else -%} {{ table }}.{{ feature.name }}
                            {%- endif %} as {{ feature.name }}
                        {%- endfor %}
                    {%- endfor %}
                from
                    given_spells
                    {% for source in sources %}
                        {{ atrisk._lookup_join() }}
                        source_{{ loop.index }}
                        on given_spells.owner_{{ loop.index }} = source_{{ loop.index }}.owner
                        and given_spells.cutoff_{{ loop.index }} = source_{{ loop.index }}.cutoff
                    {% endfor %}
            ) as features
    {% endif %}
{% endmacro %}

{% macro _valid_sources(sources) %}
    {% set valid = (
        atrisk._is_list(sources)
        and sources | length <= 100
        and sources
        | select("mapping")
        | selectattr("features", "defined")
        | list
        | length
        == sources | length
    ) %}
    {% if not valid %}
        {% do atrisk._refuse(
            "features_as_of",
            "`sources` must be a list of up to 100 calls to atrisk.event_features or atrisk.snapshot_features, without quotes.",
        ) %}
    {% endif %}
    {{ return(valid) }}
{% endmacro %}

{# The columns of the result, other than the kept ones. #}
{% macro _feature_names(sources) %}
    {% set names = ["spell_id"] %}
    {% for source in sources %}
        {% for feature in source.features %}
            {% if feature.name in names %}
                {% do atrisk._refuse(
                    "features_as_of",
                    "two columns would be called `"
                    ~ feature.name
                    ~ "`. Give each source its own `name`, and list each window and column once.",
                ) %}
            {% endif %}
            {% do names.append(feature.name) %}
        {% endfor %}
    {% endfor %}
    {% do atrisk._require_whole_names(names) %}
    {{ return(names) }}
{% endmacro %}

{# An engine that cuts long names must not merge two columns, or hide the one that the leak check reads. #}
{% macro _require_whole_names(names) %}
    {% set longest, stems = atrisk._longest_name(), [] %}
    {% for name in names if longest %}
        {% set bytes = modules.re.findall("%..|.", name | urlencode) %}
        {% if bytes[:longest] in stems or (bytes | length > longest and name.startswith("_")) %}
            {% do atrisk._refuse(
                "features_as_of",
                "`"
                ~ name
                ~ "` is longer than the "
                ~ longest
                ~ " bytes that this engine keeps of a name. Shorten the source's `name`, or rename the column with `as`.",
            ) %}
        {% endif %}
        {% do stems.append(bytes[:longest]) %}
    {% endfor %}
{% endmacro %}

{% macro _last_seen_name(source_name) %}
    {{ return("_" ~ source_name | lower ~ "_last_seen_at") }}
{% endmacro %}

{# A feature's name from its parts, which may be quoted. It never needs quotes itself. #}
{% macro _feature_name(parts) %}
    {{ return(modules.re.sub("\\W+", "_", parts | map("trim", '"`') | join("_")) | lower) }}
{% endmacro %}
