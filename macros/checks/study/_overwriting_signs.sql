{#
    For each of `columns` in `rows`, two signs that it was measured at the extract.

    follows_duration: it rises or falls with the time observed, among censored spells and among events
    alike, as a lifetime total does. `foresight` is how well it alone tells the label, as an AUC. Of a
    subject's landmarks only the first counts here (is_first), since its clock covers the whole stay.

    overwritten: score each value by how often its spells have had the event. A value that is known at
    the start has the same mean score in spells of every age. One that is set when the event comes has
    a mean that moves with the share of spells that have had it by now, by the gap between those that
    have and the rest: `carried_share` is 1. A change in who joins moves the mean too, but among the
    events as well, where overwriting does not. Few events show little of any trend, so a gap of over a
    standard deviation counts unless the data rule the trend out. Among landmarks the risky leave first, which
    moves a sound column part of the way.
#}
{% macro _overwriting_signs(rows, columns, horizon) -%}
    {% set ratio, root, scatter = atrisk._ratio, atrisk._root, atrisk._scatter -%}
    {% set totals = {
        "n": "1",
        "hits": "hit",
        "wait": "hit * time",
        "wait_wait": "hit * time * time",
        "ended": "first_hit",
        "ended_time": "first_hit * time",
        "ended_time_time": "first_hit * time * time",
        "open": "censored",
        "open_time": "censored * time",
        "open_time_time": "censored * time * time",
        "ones": "case when label = 1 then 1 else 0 end",
        "zeros": "case when label = 0 then 1 else 0 end",
    } -%}
    with
        extent as (
            select
                max(followup) as oldest,
                avg(duration) as typical,
                {{ ratio("count(*)", "count(distinct subject_id)") }} as spells_each
            from {{ rows }}
        ),

        {% set until = atrisk._double(horizon) if horizon else "typical / 2" %}
        outcomes as (
            select
                as_of_on,
                hit,
                case when is_first then hit else 0 end as first_hit,
                case
                    when is_first and exit_type in ('dropout', 'administrative') then 1 else 0
                end as censored,
                sqrt(duration) as time,
                coalesce(
                    cast(floor(7.999 * sqrt({{ ratio("followup", "oldest") }})) as int), 0
                ) as age_band,
                case
                    when not is_first or entry > 0 or followup < {{ until }}
                    then null
                    when exit_type = 'event' and duration <= {{ until }}
                    then 1
                    when duration >= {{ until }}
                    then 0
                end as label
                {{ columns.carry }}
            from {{ rows }}
            cross join extent
        ),

        {% set fine_cells %}
            select
                feature,
                fine_bin,
                level,
                age_band
                {%- for name, value in totals.items() %}
                    , {{ atrisk._double("sum(" ~ value ~ ")") }} as {{ name }}
                {% endfor %}
            from
                (
                    {{
                        atrisk._feature_values(
                            "outcomes",
                            columns.aliases,
                            "hit, first_hit, censored, time, age_band, label",
                            "as_of_on",
                        )
                    }}
                ) as read_features
            group by feature, fine_bin, level, age_band
        {% endset %}
        fine_cells as ({{ atrisk._shared(fine_cells) }}),

        fine_bins as (
            select feature, fine_bin, level, sum(n) as n
            from fine_cells
            group by feature, fine_bin, level
        ),

        cells as (
            select fine_cells.*, mid_rank, coarse_bin
            from fine_cells
            left join
                (
                    select *
                    from ({{ atrisk._ranked_bins("fine_bins", ["feature"], 10) }}) as ranked_bins
                    where fine_bin is not null
                ) as ranks
                on fine_cells.feature = ranks.feature
                and fine_cells.fine_bin = ranks.fine_bin
        ),

        ranked as (
            select
                feature,
                {% for name, n, time in [
                    ("among_events", "ended", "ended_time"),
                    ("among_censored", "open", "open_time"),
                ] %}
                    {% set size, ranks, times = (
                        "sum(" ~ n ~ ")",
                        "sum(mid_rank * " ~ n ~ ")",
                        "sum(" ~ time ~ ")",
                    ) %}
                    case
                        when {{ size }} >= 30
                        then
                            (
                                sum(mid_rank * {{ time }}) - {{ ranks }} * {{ times }} / {{ size }}
                            ) / sqrt(
                                {{ scatter("sum(mid_rank * mid_rank * " ~ n ~ ")", ranks, size) }}
                                * {{
                                    scatter(
                                        "sum(" ~ time ~ "_" ~ time.split("_")[-1] ~ ")",
                                        times,
                                        size,
                                    )
                                }}
                            )
                    end as {{ name }}{{ "," if not loop.last }}
                {% endfor %}
            from cells
            where mid_rank is not null
            group by feature
        ),

        -- The AUC among the labelled rows alone, whose ranks differ from those among all.
        foresights as (
            select
                feature,
                0.5 + abs(
                    {{ ratio("sum(ones * zeros_below)", "sum(ones) * sum(zeros)") }} - 0.5
                ) as foresight
            from
                (
                    select
                        *,
                        sum(zeros) {{ atrisk._so_far(["feature"], "fine_bin") }}
                        - zeros / 2 as zeros_below
                    from
                        (
                            select feature, fine_bin, sum(ones) as ones, sum(zeros) as zeros
                            from fine_cells
                            where fine_bin is not null
                            group by 1, 2
                        ) as labelled
                ) as ordered
            group by feature
            having least(sum(ones), sum(zeros)) >= 20
        ),

        scored as (
            select
                *,
                {% set same_value = "over (partition by feature, coarse_bin, level)" %}
                {# Rare values are drawn towards the overall rate, or each would predict its own rows. #}
                (
                    sum(hits) {{ same_value }}
                    + 20
                    * sum(hits) over (partition by feature)
                    / sum(n) over (partition by feature)
                )
                / (sum(n) {{ same_value }} + 20) as score
            from
                (
                    select
                        feature,
                        coarse_bin,
                        level,
                        age_band,
                        sum(n) as n,
                        sum(hits) as hits,
                        sum(wait) as wait,
                        sum(wait_wait) as wait_wait
                    from cells
                    group by feature, coarse_bin, level, age_band
                ) as coarse_cells
        ),

        bands as (
            select
                feature,
                sum(n) as n,
                sum(hits) as hits,
                sum(hits) / sum(n) as hit_rate,
                sum(score * n) / sum(n) as mean_score,
                sum(score * score * n) as score_score,
                sum(score * hits) as hit_score,
                sum(score * score * hits) as hit_score_score,
                sum(wait) as wait,
                sum(wait_wait) as wait_wait,
                sum(score * wait) as score_wait
            from scored
            group by feature, age_band
        ),

        moments as (
            select
                feature,
                sum(n) as n_rows,
                sum(hits) as n_hits,
                {{ ratio("sum(hit_score - hits * mean_score)", "sum(hits * (1 - hit_rate))") }}
                as gap,
                sum(hits * (1 - hit_rate)) as gap_weight,
                {{
                    ratio(
                        scatter("sum(hit_score_score)", "sum(hit_score)", "sum(hits)"),
                        "sum(hits)",
                    )
                }} as hit_variance,
                {{ ratio("sum(score_score - n * mean_score * mean_score)", "sum(n)") }}
                as score_variance,
                {{ scatter("sum(n * hit_rate * hit_rate)", "sum(hits)", "sum(n)") }} as rate_rate,
                sum(hits * mean_score) - sum(hits) * sum(n * mean_score) / sum(n) as rate_mean,
                {# Among the events: their band's mean score (m), their own score (s) and their wait (w). #}
                {{
                    scatter(
                        "sum(hits * mean_score * mean_score)",
                        "sum(hits * mean_score)",
                        "sum(hits)",
                    )
                }} as mm,
                {{ scatter("sum(wait_wait)", "sum(wait)", "sum(hits)") }} as ww,
                sum(mean_score * hit_score)
                - {{ ratio("sum(hits * mean_score) * sum(hit_score)", "sum(hits)") }} as ms,
                sum(mean_score * wait)
                - {{ ratio("sum(hits * mean_score) * sum(wait)", "sum(hits)") }} as mw,
                sum(score_wait) - {{ ratio("sum(hit_score) * sum(wait)", "sum(hits)") }} as sw
            from bands
            group by feature
        ),

        slopes as (
            select
                feature,
                case
                    when n_hits >= 30 then {{ ratio("rate_mean / rate_rate", "gap") }}
                end as carried_share,
                {{ ratio("gap", root("score_variance")) }} as gap_size,
                {{ ratio("gap * " ~ root("gap_weight / spells_each"), root("score_variance")) }}
                as gap_z,
                {{ ratio(root(ratio("score_variance", "rate_rate")), "gap") }} as share_error,
                spells_each > 1.5 as is_stacked,
                {{ ratio("ms - coalesce(mw * sw / ww, 0)", "mm - coalesce(mw * mw / ww, 0)") }}
                as slope_among_events,
                {{
                    root(
                        ratio(
                            "coalesce(hit_variance, 0) * sqrt(spells_each)",
                            "mm - coalesce(mw * mw / ww, 0)",
                        )
                    )
                }} as slope_error
            from moments
            cross join extent
        )

    select
        slopes.feature,
        foresight,
        coalesce(
            {{ atrisk._least(["abs(among_events)", "coalesce(abs(among_censored), 1)"]) }}
            >= case when among_censored is null then 0.8 else 0.5 end
            and coalesce(among_events * among_censored, 1) > 0
            and foresight >= 0.7,
            false
        ) as follows_duration,
        carried_share,
        coalesce(
            gap_z > 4
            and carried_share < 2.5 + 2 * share_error
            and case
                when gap_size > 1
                then
                    carried_share
                    > least(case when is_stacked then 0.6 else 0.3 end, 1 - 2 * share_error)
                    and slope_among_events < 0.7 + 2.5 * slope_error
                when is_stacked
                then
                    gap_size > 0.15
                    and carried_share > greatest(0.75, 3 * share_error)
                    and slope_among_events < 0.6 + slope_error
                else
                    gap_size > 0.15
                    and carried_share > greatest(0.3, 2.5 * share_error)
                    and slope_among_events < 0.6 + 1.5 * slope_error
            end,
            false
        ) as overwritten
    from slopes
    left join ranked on slopes.feature = ranked.feature
    left join foresights on slopes.feature = foresights.feature
{%- endmacro %}
