{#
    A select of `measures` for each owner, cutoff and span, for what cannot be had by subtracting
    running totals. `relation` has the measures, owner, happened_by and visible_by. `all_time` adds
    window 0. With `once_per`, a column of `relation`, rows with one value are never counted together.

    Among the windows of one owner and one span, a row belongs to an unbroken run. As in a segment
    tree, the run is cut into blocks of 1, 2, 4, ... windows, and rows are merged by block, so the
    work grows with (rows + windows) * log(windows) and not with their product.
#}
{% macro _sliding_totals(relation, measures, all_time=false, once_per=none) -%}
    {% set lane, names = ["owner", "span"], measures | map(attribute="name") | list -%}
    {% set merged -%}
        {% for measure in measures %}, {{ measure.combine }}({{ measure.name }}) as {{ measure.name }}{% endfor %}
    {%- endset -%}
    with
        frames as (
            select *, row_number() over (partition by owner, span order by cutoff) as frame
            from
                (
                    select distinct owner, span, cutoffs.cutoff
                    from cutoffs
                    inner join edges on cutoffs.cutoff = edges.cutoff
                    where
                        owner in (select owner from {{ relation }})
                        {% if not all_time %} and window_number > 0 {% endif %}
                ) as wanted
        ),

        {# A row is in the windows whose cutoff is after `absent_until`, up to `present_until`. #}
        stays as (
            select
                {{ relation }}.owner,
                span,
                {% if once_per %}
                    greatest(
                        visible_by,
                        max(happened_by + span) over (
                            partition by {{ relation }}.owner, span, {{ once_per }}
                            order by visible_by, happened_by
                            rows between unbounded preceding and 1 preceding
                        )
                    )
                {% else %} visible_by
                {% endif %} - 1 as absent_until,
                happened_by + span - 1 as present_until,
                {{ names | join(", ") }}
            from {{ relation }}
            inner join
                (select distinct owner, span from frames) as lanes
                on {{ relation }}.owner = lanes.owner
        ),

        entered as (
            {{
                atrisk._as_of_join(
                    "stays",
                    "frames",
                    lane,
                    "absent_until",
                    "cutoff",
                    ["present_until"] + names,
                    {"frames_before": "frame"},
                )
            }}
        ),

        exited as (
            {{
                atrisk._as_of_join(
                    "entered",
                    "frames",
                    lane,
                    "present_until",
                    "cutoff",
                    ["frames_before"] + names,
                    {"last_frame": "frame"},
                )
            }}
        ),

        runs as (
            select owner, span, coalesce(frames_before, 0) as frames_before, last_frame {{ merged }}
            from exited
            where coalesce(frames_before, 0) < last_frame
            group by 1, 2, 3, 4
        ),

        {# The half keeps the logarithm clear of whole numbers, where it might round down. #}
        {% set deepest = (
            "cast(floor(ln("
            ~ atrisk._double("last_frame - frames_before + 0.5")
            ~ ") / ln("
            ~ atrisk._double(2)
            ~ ")) as int)"
        ) %}
        levels as (select *, {{ atrisk._series(0, deepest) }} as depth from runs),

        inner_blocks as (
            select
                *,
                cast(power(2, depth) as bigint) as block_size,
                cast(ceil(frames_before / power(2, depth)) as bigint) as first_block,
                cast(floor(last_frame / power(2, depth)) as bigint) - 1 as last_block
            from levels
        ),

        {# A block at either end is taken if its twin lies outside the run. Twins are left to the next level. #}
        blocks as (
            select
                owner,
                span,
                block_size,
                case when side = 1 then first_block else last_block end as block_number
                {{ merged }}
            from inner_blocks
            cross join (values (1), (0)) as sides(side)
            where
                first_block <= last_block
                and case when side = 1 then first_block else last_block end % 2 = side
            group by 1, 2, 3, 4
        ),

        spread as (
            select
                *,
                {{
                    atrisk._series(
                        "block_number * block_size + 1", "(block_number + 1) * block_size"
                    )
                }} as frame
            from blocks
        )

    select {{ atrisk._expect("large", "spread") }} frames.owner, frames.span, cutoff {{ merged }}
    from
        frames {{ atrisk._lookup_join() }} spread
        on spread.owner = frames.owner
        and spread.span = frames.span
        and spread.frame = frames.frame
    group by 1, 2, 3
{%- endmacro %}
