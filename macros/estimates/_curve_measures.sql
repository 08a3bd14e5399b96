{# The area under a step curve from 0 to the row's time, given the curve's `drop` at that time. #}
{% macro _area_under(survival, drop, keys) -%}
    time * {{ survival }} + sum(time * ({{ drop }})) {{ atrisk._so_far(keys) }}
{%- endmacro %}

{#
    CTEs for numbers read off `curve`. `measures` maps "rmst" or "survival" to a time on its grid.
    `measures` has an estimate, a variance and a note for each; `influences` has each repeating subject's part.
#}
{% macro _curve_measures(spells, curve, keys, measures, start=none) -%}
    {% set by = (keys + ["measure"]) | join(", ") -%}
    areas as (
        select
            {{ keys | join(", ") }},
            time,
            n,
            survival,
            estimable,
            hazard,
            per_survivor,
            first_entry,
            empty_at,
            {{ atrisk._area_under("survival", "survival_before - survival", keys) }} as area
        from {{ curve }}
    ),

    readings as (
        select
            *,
            max(
                case
                    when time = read_at and estimable
                    then case when measure = 'rmst' then area else survival end
                end
            ) {{ atrisk._within(keys + ["measure"]) }} as estimate
        from areas
        cross join
            (
                {% for measure, time in measures.items() %}
                    select
                        '{{ measure }}' as measure,
                        {{ atrisk._double(time) }} as read_at {{ "union all" if not loop.last }}
                {% endfor %}
            ) as wanted
    ),

    -- Leverage: how far the estimate falls for each unit of hazard at this time.
    leverages as (
        select
            *,
            case
                when time > read_at then 0 when measure = 'rmst' then estimate - area else estimate
            end as leverage
        from readings
    ),

    expected_losses as (
        select
            *,
            sum(
                leverage * hazard * per_survivor
            ) {{ atrisk._so_far(keys + ["measure"]) }} as expected_loss
        from leverages
    ),

    repeating as (select * from {{ spells }} where repeats),

    influences as (
        select
            {{ atrisk._qualified("moves", keys) }},
            measure,
            subject_id,
            sum(case when kind in ('entry', 'cut') then 0 else stands_for end) as n_spells,
            max(stands_for) as stands_for,
            sum(
                exposure * expected_loss + case when ended then leverage * per_survivor else 0 end
            ) as influence
        from ({{ atrisk._moves("repeating", keys) }}) as moves
        inner join
            expected_losses
            on {{ atrisk._matching("moves", "expected_losses", keys) }}
            and moves.time = expected_losses.time
        group by {{ atrisk._qualified("moves", keys) }}, measure, subject_id
    ),

    measures as (
        select
            independent.*,
            case
                when estimate is not null then {{ atrisk._chosen_variance() }}
            end as measure_variance
        from
            (
                select
                    {{ by }},
                    max(read_at) as read_at,
                    max(n) as n,
                    max(
                        case when time = read_at then {{ atrisk._curve_note(start) }} end
                    ) as measure_note,
                    max(estimate) as estimate,
                    sum(leverage * leverage * hazard * per_survivor) as variance
                from leverages
                group by {{ by }}
            ) as independent
        left join
            (
                select
                    {{ by }},
                    sum(n_spells) as n_clustered,
                    sum(stands_for * influence * influence) as clustered_variance
                from influences
                group by {{ by }}
            ) as clustered
            on {{ atrisk._matching("independent", "clustered", keys + ["measure"]) }}
    )
{%- endmacro %}
