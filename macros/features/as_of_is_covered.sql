{% test as_of_is_covered(model) %}
    {{
        config(
            warn_if="> 0 " ~ atrisk._how_to_see(),
            error_if="> 0 " ~ atrisk._how_to_see(),
        )
    }}
    select *
    from ({{ atrisk.feed_coverage(model, **kwargs) }}) as feed
    where failed
{% endtest %}
