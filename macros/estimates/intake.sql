{% macro intake(
    spells,
    horizon,
    event_name=none,
    origin_name=none,
    dropout_meaning=none,
    independence=none,
    reporting_delay=none,
    group_by=[]
) %}
    {% if atrisk._valid_arguments(
        "intake",
        kwargs,
        {
            "spells": (spells, "relation"),
            "horizon": (horizon, "positive"),
            "event_name": (event_name, "text?"),
            "origin_name": (origin_name, "text?"),
            "dropout_meaning": (dropout_meaning, "text?"),
            "independence": (independence, "text?"),
            "reporting_delay": (reporting_delay, "text?"),
            "group_by": (group_by, "columns"),
        },
    ) %}
        {{
            atrisk._laid_out(
                atrisk._intake_query(
                    spells,
                    horizon,
                    event_name,
                    origin_name,
                    dropout_meaning,
                    independence,
                    reporting_delay,
                    group_by,
                )
            )
        }}
    {% endif %}
{% endmacro %}

{% macro _intake_query(
    spells,
    horizon,
    event_name,
    origin_name,
    dropout_meaning,
    independence,
    reporting_delay,
    group_by
) %}
    {% set groups = atrisk._groups(
        "intake",
        group_by,
        ["line", "topic", "question", "answer", "value", "answered"],
    ) %}
    {% set lines = atrisk._intake_lines(
        horizon,
        event_name,
        origin_name,
        dropout_meaning,
        independence,
        reporting_delay,
    ) %}
    {% set keys, at_horizon = groups.aliases, atrisk._double(horizon) %}
    select *
    from
        (
            with
                own_spells as {{ atrisk._inlined() }} (
                    select
                        subject_id,
                        repeats,
                        stands_for,
                        entry,
                        {{ atrisk._whole_outcome() }},
                        followup,
                        cause,
                        case
                            when excluded is null and followup < 0
                            then 'began_within_the_delay'
                            else excluded
                        end as left_out,
                        excluded,
                        unit,
                        exit_at,
                        coalesce({{ atrisk._is_landmark() }}, false) as is_landmark,
                        as_of {{ groups.read }}
                    from {{ spells }}
                    where {{ atrisk._is_first_piece() }}
                ),

                counts as (
                    select
                        {{ groups.list }},
                        max(unit) as unit,
                        max(as_of) as as_of,
                        count(
                            distinct case when is_landmark and left_out is null then subject_id end
                        ) as n_observed,
                        {% for kind in ["event", "competing"] %}
                            {{
                                atrisk._distinct_exits(
                                    "is_landmark and exit_type = '" ~ kind ~ "'"
                                )
                            }} as n_distinct_{{ kind }},
                        {% endfor %}
                        sum(stands_for) as n_rows
                        {%- for name, condition in {
                            "usable": "true",
                            "followed": "followup is not null",
                            "event": "exit_type = 'event'",
                            "competing": "exit_type = 'competing'",
                            "dropout": "exit_type = 'dropout'",
                            "administrative": "exit_type = 'administrative'",
                            "late": "entry > 0",
                            "immature": "followup < " ~ at_horizon,
                            "at_horizon": "entry < "
                            ~ at_horizon
                            ~ " and duration >= "
                            ~ at_horizon,
                            "left_early": "exit_type = 'dropout' and duration < "
                            ~ at_horizon,
                        }.items() %}
                            ,
                            sum(
                                case
                                    when left_out is null and {{ condition }} then stands_for else 0
                                end
                            ) as n_{{ name }}
                        {%- endfor %}
                    from own_spells
                    group by {{ groups.list }}
                ),

                summary as ({{ atrisk.survival_summary("own_spells", horizon, keys) }}),

                sensitivity as (
                    select
                        {{ groups.list }},
                        max(case when incidence is not null then note end) as rate_note,
                        max(case when incidence is null then note end) as why_no_rate
                        {%- for scenario in ["best", "independent", "worst"] %}
                            ,
                            max(
                                case when scenario = '{{ scenario }}' then incidence end
                            ) as {{ scenario }}
                        {%- endfor %}
                    from
                        (
                            {{ atrisk.dropout_sensitivity("own_spells", [1], keys, [horizon]) }}
                        ) as scenarios
                    group by {{ groups.list }}
                ),

                facts as (
                    select
                        counts.*,
                        median,
                        median_lower,
                        median_upper,
                        rmst,
                        rmst_se,
                        rate_note,
                        why_no_rate,
                        trim(
                            replace(
                                replace(
                                    replace(summary.note, 'The median is not reached.', ''),
                                    'Nobody was observed as long as tau.',
                                    ''
                                ),
                                'Nobody was observed as early as tau.',
                                ''
                            )
                        ) as median_note,
                        best,
                        independent,
                        worst
                    from counts
                    left join summary on {{ atrisk._matching("counts", "summary", keys) }}
                    left join
                        sensitivity
                        on {{ atrisk._matching("counts", "sensitivity", keys) }} {{ atrisk._compute_once() }}
                ),

                exclusions as (
                    select
                        {{ groups.list }},
                        left_out,
                        sum(stands_for) as n_excluded,
                        row_number() over (
                            {{ atrisk._partition_by(keys) }} order by left_out nulls last
                        ) as step,
                        sum(sum(stands_for)) {{ atrisk._within(keys) }} - sum(
                            sum(stands_for)
                        ) {{ atrisk._so_far(keys, "left_out nulls last") }} as n_kept
                    from own_spells
                    group by {{ groups.list }}, left_out
                ),

                answers as (
                    select
                        {{ groups.list }},
                        cast(line as int) as line
                        {%- for field in ["topic", "question", "answer", "value"] %}
                            ,
                            case
                                line
                                {% for line in lines %}
                                    when {{ loop.index }} then {{ line[field] }}
                                {% endfor %}
                            end as {{ field }}
                        {%- endfor %}
                    from facts
                    cross join {{ atrisk._numbers(range(1, lines | length + 1) | list, "line") }}
                    union all
                    select
                        {{ groups.list }},
                        cast({{ lines | length }} + step as int),
                        'exclusion',
                        'How many rows are left without ' || left_out || '?',
                        {{
                            atrisk._sentence(
                                "{} left, and {} taken out.",
                                atrisk._whole("n_kept"),
                                atrisk._whole("n_excluded"),
                            )
                        }},
                        {{ atrisk._double("n_kept") }}
                    from exclusions
                    where left_out is not null
                )

            select
                {{ groups.lead }} line,
                topic,
                question,
                coalesce(answer, 'Unanswered.') as answer,
                value,
                answer is not null as answered
            from answers
        ) as intake
        {{ atrisk._ordered(groups, ["line"]) }}
{% endmacro %}
