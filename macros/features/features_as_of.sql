{% macro features_as_of(spells, sources=[], keep=[]) %}
    {% if atrisk._valid_arguments(
        "features_as_of",
        kwargs,
        {"spells": (spells, "relation"), "keep": (keep, "columns")},
    ) and atrisk._valid_sources(sources) %}
        {{ atrisk._laid_out(atrisk._features_as_of_query(spells, sources, keep)) }}
    {% endif %}
{% endmacro %}

{% macro _features_as_of_query(spells, sources, keep) %}
    {% set kept = atrisk._kept("features_as_of", keep, atrisk._feature_names(sources)) %}
    select *
    from
        (
            with
                -- For each source: whose rows a spell reads, and up to which microsecond in UTC.
                given_spells as {{ atrisk._stored() if sources }} (
                    select
                        spell_id
                        {%- if sources %}
                            , {{ atrisk._row_key("spell_id") }} as spell_key, timezone
                        {% endif %}
                        {%- for source in sources %}
                            ,
                            {{ source.on }} as owner_{{ loop.index }},
                            {{ atrisk._micros(atrisk._moved_back("reference_utc", source.lag)) }}
                            as cutoff_{{ loop.index }}
                        {%- endfor %}
                        {{ kept.read }}
                    from {{ spells }}
                    where
                        (
                            {{ atrisk._is_usable() }} or spell_piece > 1
                        ) {{ "and " ~ atrisk._require_dates("features_as_of") if sources }}
                )

                {% for source in sources %}
                    {% set columns %}
                        {{ atrisk._id_key(source.id) }} as source_id
                        {%- for name, sql in source.given.items() %}, {{ sql }} as {{ name }}{% endfor %}
                    {% endset %},
                    given_source_{{ loop.index }} as {{ atrisk._inlined() }} (
                        {% if source.kind == "snapshot" %}
                            {{
                                atrisk._with_optional(
                                    source.relation, "dbt_is_deleted", "'False'", columns
                                )
                            }}
                        {% else %}
                            select {{ columns }}
                            from {{ source.relation }} {{ "where " ~ source.where if source.where }}
                        {% endif %}
                            {{
                                atrisk._id_type_of(
                                    "owner_" ~ loop.index, "given_spells", "source_id"
                                )
                            }}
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
                    ) %}
                    {% set owner, given = "owner_" ~ loop.index, "given_source_" ~ loop.index %},
                    -- The features of {{ source.name }}.
                    source_{{ loop.index }} as (
                        with
                            owned as {{ atrisk._inlined() }} (
                                select
                                    spell_key,
                                    timezone,
                                    {{ atrisk._id_key(owner) }} as owner,
                                    cutoff_{{ loop.index }} as cutoff
                                from given_spells
                                where
                                    {{ owner }}
                                    is not null {{ atrisk._id_type_of("source_id", given, "owner") }}
                            ),

                            owners as {{ atrisk._stored() }} (
                                select
                                    owner,
                                    {{ atrisk._row_key("owner") }} as owner_key,
                                    max(cutoff) as last_cutoff
                                from owned
                                group by owner
                            ),

                            cutoffs as {{ atrisk._inlined() }} (
                                select spell_key, owner_key, cutoff, timezone
                                from owned
                                inner join owners on owned.owner = owners.owner
                            ),

                            {{ body(source, given, "cutoffs", "owners", "study_zone") }}
                    )
                {% endfor %}

            select
                spell_id {{ kept.restore }}
                {%- for source in sources %}
                    {%- set table = "source_" ~ loop.index %}
                    {%- for feature in source.features %}
                        ,
                        {% if feature.if_empty is number -%}
                            coalesce(
                                {{ table }}.{{ feature.name }}, {{ feature.if_empty }}
                            ) as {{ feature.name }}
                        {%- else -%} {{ table }}.{{ feature.name }}
                        {%- endif %}
                    {%- endfor %}
                {%- endfor %}
            from
                given_spells
                {% for source in sources %}
                    {{ atrisk._lookup_join() }} source_{{ loop.index }}
                    on given_spells.spell_key = source_{{ loop.index }}.spell_key
                {% endfor %}
        ) as features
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
