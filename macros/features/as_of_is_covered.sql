{% test as_of_is_covered(model) %}
    select * from ({{ atrisk.feed_coverage(model, **kwargs) }}) as feed where failed
{% endtest %}
