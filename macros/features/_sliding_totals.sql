{#
    A select of `measures` in their windows, for each owner and cutoff that has any, for what cannot be had by
    subtracting running totals. If the measures count `once_per` a column, rows with one value are never
    counted together. Rows that come `late` count only once they are visible.

    Among the windows of one owner and one length (a lane), a row belongs to an unbroken run. As in a segment
    tree, the run is cut into blocks of 1, 2, 4, ... windows, and rows are merged by block, so the
    work grows with (rows + windows) * log(windows) and not with their product.
#}
{% macro _sliding_totals(cutoffs, events, measures, late) -%}
    {% set lane, names = ["owner_key", "span", "gap"], measures | map(attribute="name") | list -%}
    {% set once_per, windows = measures[0].once_per, atrisk._windows_of(measures) -%}
    {% set merged -%}
        {% for measure in measures %}, {{ measure.combine }}({{ measure.name }}) as {{ measure.name }}{% endfor %}
    {%- endset -%}
    {% set times = ["happened", "visible"] if late else ["happened"] -%}
    {% set spans, gaps = [], [] -%}
    {% for window in windows -%}
        {% do spans.append("cutoff - " ~ atrisk._edge(window.start) if window.start else 2**62) -%}
        {% do gaps.append("cutoff - " ~ atrisk._edge(window.end) if window.end else 0) -%}
    {% endfor -%}
    with
        -- The events that have a value to add.
        filled as {{ atrisk._stored() }} (
            select
                owner_key,
                {{ times | join(", ") }} {{ ", " ~ once_per if once_per }}
                {%- for measure in measures %}
                    , {{ measure.value }} as {{ measure.name }}
                {% endfor %}
            from {{ events }}
            where {{ measures | map(attribute="only_if") | unique | join(" or ") }}
        ),

        wanted as (
            select distinct owner_key, cutoff, timezone
            from {{ cutoffs }}
            where owner_key in (select owner_key from filled)
        ),

        -- How long before each cutoff each window starts (span) and ends (gap).
        windows as (
            select
                cutoff,
                window_number,
                {{ atrisk._by_number(spans, "window_number") }} as span,
                {{ atrisk._by_number(gaps, "window_number") }} as gap
            from (select distinct cutoff, timezone from wanted) as instants
            cross join {{ atrisk._numbering(windows, "window_number") }}
        ),

        frames as (
            select
                owner_key,
                span,
                gap,
                wanted.cutoff,
                row_number() over (
                    partition by owner_key, span, gap order by wanted.cutoff
                ) as frame
            from wanted
            inner join
                (select distinct cutoff, span, gap from windows) as lengths
                on wanted.cutoff = lengths.cutoff
        ),

        slices as ({{ atrisk._slices("filled", "windows", measures, times) }}),

        -- A row is in the windows whose cutoff is after absent_until, up to present_until.
        stays as (
            select
                slices.owner_key,
                span,
                gap,
                {% set enters = (
                    "greatest(visible_by, happened_by + gap)"
                    if late
                    else "happened_by + gap"
                ) %}
                {% if once_per %}
                    {% set covered -%}
                        max(happened_by + span) over ({{ atrisk._partition_by(["slices.owner_key", "span", "gap", once_per]) }} order by {{ enters }}, happened_by rows between unbounded preceding and 1 preceding)
                    {%- endset %}
                    {{ atrisk._greatest([enters, covered]) }}
                {% else %} {{ enters }}
                {% endif %} - 1 as absent_until,
                happened_by + span - 1 as present_until,
                {{ names | join(", ") }}
            from slices
            inner join
                (select distinct owner_key, span, gap from frames) as lanes
                on slices.owner_key = lanes.owner_key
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

        -- Rows that are in the same windows, merged.
        runs as (
            select
                owner_key,
                span,
                gap,
                coalesce(frames_before, 0) as frames_before,
                last_frame {{ merged }}
            from exited
            where coalesce(frames_before, 0) < last_frame
            group by 1, 2, 3, 4, 5
        ),

        {# The half keeps the logarithm clear of whole numbers, where it might round down. #}
        {% set deepest = (
            "cast(floor(ln("
            ~ atrisk._double("last_frame - frames_before + 0.5")
            ~ ") / ln("
            ~ atrisk._double(2)
            ~ ")) as int)"
        ) %}
        levels as ({{ atrisk._with_series("runs", 0, deepest, "depth") }}),

        inner_blocks as (
            select
                *,
                cast(power(2, depth) as bigint) as block_size,
                cast(ceil(frames_before / power(2, depth)) as bigint) as first_block,
                cast(floor(last_frame / power(2, depth)) as bigint) - 1 as last_block
            from levels
        ),

        -- A block at either end is taken if its twin lies outside the run. Twins are left to the
        -- next level.
        blocks as (
            select
                owner_key,
                span,
                gap,
                block_size,
                case when side = 1 then first_block else last_block end as block_number
                {{ merged }}
            from inner_blocks
            cross join {{ atrisk._each([1, 0], "side") }}
            where
                first_block <= last_block
                and mod(case when side = 1 then first_block else last_block end, 2) = side
            group by 1, 2, 3, 4, 5
        ),

        spread as (
            {{
                atrisk._with_series(
                    "blocks",
                    "block_number * block_size + 1",
                    "(block_number + 1) * block_size",
                    "frame",
                )
            }}
        )

    select
        {{ atrisk._expect("large", "spread") }} frames.owner_key,
        frames.cutoff
        {%- for measure in measures %}
            {%- for window in measure.windows %}
                ,
                {{ measure.combine }} (
                    case
                        when window_number = {{ windows.index(window) }} then {{ measure.name }}
                    end
                ) as {{ measure.name }}_{{ window.suffix }}
            {%- endfor %}
        {%- endfor %}
    from
        frames {{ atrisk._lookup_join() }} spread
        on {{ atrisk._equal("spread", "frames", lane + ["frame"]) }}
        {{ atrisk._lookup_join() }} windows
        on {{ atrisk._equal("windows", "frames", ["cutoff", "span", "gap"]) }}
    group by 1, 2
{%- endmacro %}
