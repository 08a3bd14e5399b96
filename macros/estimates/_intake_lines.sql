{# The lines of the intake table, as SQL over its `facts`. #}
{% macro _intake_lines(
    horizon, event_name, origin_name, dropout_meaning, independence, reporting_delay
) %}
    {% set say, percent, rounded, ratio = (
        atrisk._sentence,
        atrisk._percent,
        atrisk._rounded,
        atrisk._ratio,
    ) %}
    {% set whole = atrisk._whole %}
    {% set span = say(
        (horizon | int if horizon == horizon | int else horizon | round(6))
        ~ " {}"
        ~ ("" if horizon == 1 else "s"),
        "unit",
    ) %}
    {% set event = atrisk._text(event_name or "the event") %}
    {% set origin = (
        atrisk._text(origin_name)
        if origin_name
        else "case when n_observed > 0 then 'a landmark' else 'the origin' end"
    ) %}
    {% set unknown = (
        "'Not known: ' || lower(coalesce(why_no_rate, 'Nobody was observed this long.'))"
    ) %}
    {% set notes = {
        "rate": "rate_note",
        "rmst": "rate_note",
        "sensitivity": "rate_note",
        "median": "nullif(median_note, '')",
    } %}
    {% set dropout_share = ratio("n_dropout", "n_dropout + n_administrative") %}

    {% set censoring %}
        case
            when n_dropout + n_administrative = 0 then 'No spell is censored.'
            when n_followed = 0 then {{ say("{} spells ended with no event seen. The study has no follow-up times, so all count as dropout.", whole("n_dropout")) }}
            else {{ say("{} spells were still open when observation ended, and {} dropped out earlier ({} of the censoring).", whole("n_administrative"), whole("n_dropout"), percent(dropout_share)) }}
        end
    {% endset %}
    {% set competing %}
        case
            when n_competing = 0 then 'None was recorded.'
            when n_observed > 0 then {{ say("{} were seen. They count as known not to have had {}.", whole("n_distinct_competing"), event) }}
            else {{ say("{} spells ended in one. They count as known not to have had {}.", whole("n_competing"), event) }}
        end
    {% endset %}
    {% set at_risk %}
        case
            when n_observed > 0 then {{ say("{} subjects are observed at {} landmarks, of which {} are at risk at {}. {} was seen {} times.", whole("n_observed"), whole("n_usable"), whole("n_at_horizon"), span, atrisk._text((event_name or "the event")[:1] | upper ~ (event_name or "the event")[1:]), whole("n_distinct_event")) }}
            else {{ say("{} at the start, {} enter later, and {} are at risk at {}. {} have had {}.", whole("n_usable - n_late"), whole("n_late"), whole("n_at_horizon"), span, whole("n_event"), event) }}
        end
    {% endset %}
    {% set median %}
        coalesce(
            {{ say("{} {}s (95% limits {} to {}).", rounded("median"), "unit", "coalesce(" ~ rounded("median_lower") ~ ", 'unknown')", "coalesce(" ~ rounded("median_upper") ~ ", 'not reached')") }},
            'Not reached: more than half are still free of any event when observation ends.'
        )
    {% endset %}
    {% set sensitivity %}
        case
            when n_dropout = 0 then 'There is no dropout, so the rate does not depend on it.'
            else coalesce({{ say("Between {}, if no dropout went on to have it, and {}, if all did at once.", percent("best"), percent("worst")) }}, {{ unknown }})
        end
    {% endset %}
    {% set arrival %}
        case
            when n_followed = 0 then {{ say("{} after {}.", span, origin) }}
            else {{ say("{} after {}. {} of {} spells are still too young for one.", span, origin, whole("n_immature"), whole("n_usable")) }}
        end
    {% endset %}

    {% set lines = [] %}
    {% for topic, question, answer, value in [
        (
            "label",
            "What is the label?",
            say("{} within {} of {}", event, span, origin),
            horizon,
        ),
        ("origin", "What starts the clock? (origin_name)", origin_name and origin, none),
        ("event", "What is the event? (event_name)", event_name and event, none),
        (
            "as_of",
            "When does observation end?",
            "coalesce("
            ~ atrisk._as_text("as_of")
            ~ ", 'The study was built from durations and has no dates.')",
            none,
        ),
        (
            "rate",
            "How many have the event by the horizon?",
            "coalesce("
            ~ say("{}, allowing for censoring.", percent("independent"))
            ~ ", "
            ~ unknown
            ~ ")",
            "independent",
        ),
        ("censoring", "What does censoring mean here?", censoring, dropout_share),
        (
            "dropout",
            "Why do subjects drop out? (dropout_meaning)",
            (
                atrisk._text(dropout_meaning)
                if dropout_meaning
                else "case when n_dropout = 0 then 'Nobody did.' end"
            ),
            "n_dropout",
        ),
        (
            "assumption",
            "What does the curve assume?",
            "'That a censored spell has the same later risk as one still observed at the same age, and so that recent and old cohorts are alike.'",
            none,
        ),
        (
            "independence",
            "Why would that hold? (independence)",
            independence and atrisk._text(independence),
            none,
        ),
        (
            "at_risk",
            "How many are at risk?",
            at_risk,
            "n_at_horizon",
        ),
        ("competing", "Do other events rule it out?", competing, "n_competing"),
        ("median", "What is the median time to any event?", median, "median"),
        (
            "rmst",
            "How much of the horizon is spent free of any event?",
            "coalesce("
            ~ say(
                "{} of the first {}, on average{}.",
                rounded("rmst", 2),
                span,
                "coalesce("
                ~ say(" (standard error {})", rounded("rmst_se", 3))
                ~ ", '')",
            )
            ~ ", "
            ~ unknown
            ~ ")",
            "rmst",
        ),
        (
            "sensitivity",
            "How far could dropout move the rate?",
            sensitivity,
            "worst - best",
        ),
        (
            "label_delay",
            "When does a label arrive?",
            arrival,
            ratio("n_immature", "n_followed"),
        ),
        (
            "reporting_delay",
            "How late are events recorded? (reporting_delay)",
            reporting_delay and atrisk._text(reporting_delay),
            none,
        ),
        (
            "early_exits",
            "How many left before their label came?",
            say(
                "{} of {} spells dropped out before {}.",
                whole("n_left_early"),
                whole("n_usable"),
                span,
            ),
            ratio("n_left_early", "n_usable"),
        ),
        (
            "rows",
            "How many rows are there before exclusions?",
            say("{}, of which {} are usable.", whole("n_rows"), whole("n_usable")),
            "n_rows",
        ),
    ] %}
        {% do lines.append(
            {
                "topic": atrisk._text(topic),
                "question": atrisk._text(question),
                "answer": (
                    atrisk._note([answer, notes[topic]])
                    if topic in notes
                    else answer or "null"
                ),
                "value": atrisk._double(value or "null"),
            }
        ) %}
    {% endfor %}
    {{ return(lines) }}
{% endmacro %}
