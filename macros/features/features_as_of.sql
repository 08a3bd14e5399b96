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
                                {{ source.on }} as owner_{{ loop.index }},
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
                            select
                                {% for name, sql in source.given.items() %}
                                    {{ sql }} as {{ name }}{{ "," if not loop.last }}
                                {% endfor %}
                            from {{ source.relation }}
                            {% if source.where %} where {{ source.where }} {% endif %}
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
    {{ return(names) }}
{% endmacro %}

{% macro _last_seen_name(source_name) %}
    {{ return("_" ~ source_name | lower ~ "_last_seen_at") }}
{% endmacro %}

{# A feature's name from its parts, which may be quoted. It never needs quotes itself. #}
{% macro _feature_name(parts) %}
    {{ return(modules.re.sub("\\W+", "_", parts | map("trim", '"`') | join("_")) | lower) }}
{% endmacro %}
