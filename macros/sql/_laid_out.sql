{#
    A query with one clause to a line, or one item where a clause is long, and indented by its nesting.
    Macros that call each other cannot know their depth. Only white space outside quotes changes, and a query
    with marks that engines read in different ways, such as a backslash, is left as it is.
#}
{% macro _laid_out(query) %}
    {% set re, query = modules.re, atrisk._guarded(query) %}
    {% if not execute or re.search("[\\\\#]|[$]\\w*[$]|/[*][^+]|'''|\"\"\"", query) %}
        {{ return(query) }}
    {% endif %}
    {% set quoted = "'[^']*'|\"[^\"]*\"|`[^`]*`" %}
    {% set comment, plain = "--[^\\n]*\\n", quoted ~ "|[^-(),'\"`]|-(?!-)" %}
    {# Brackets stay on their line unless they hold a query. #}
    {% set bracket = namespace(pattern="\\(\\)") %}
    {% for depth in range(12) %}
        {% set bracket.pattern = (
            "\\((?!select |with )(?:" ~ plain ~ "|,|" ~ bracket.pattern ~ ")*\\)"
        ) %}
    {% endfor %}
    {% set piece = plain ~ "|" ~ bracket.pattern %}
    {% set keyword = "(?:select(?: distinct)?|with|(?<!distinct )from|where|group by|having|order by|union all(?: by name)?|(?:asof )?(?:left|inner|full|cross) join)" %}
    {% set cte = "\\w+ as (?:not )?(?:materialized )?\\((?:select|with|--)" %}
    {% set clause = "(?:(?! " ~ keyword ~ " |(?<=,) " ~ cte ~ ")(?:" ~ piece ~ "|,))*\\(?" %}

    {% set spaced = re.sub("((?:" ~ comment ~ "|" ~ quoted ~ "|\\S)*)\\s*", "\\1 ", query) %}
    {% set tight = re.sub("(" ~ comment ~ "|" ~ quoted ~ ")|(\\() | ([),])", "\\1\\2\\3", spaced) %}
    {% set lines, margins = [], [""] %}
    {% for found in re.findall(" ?(" ~ comment ~ "|\\)?" ~ clause ~ ")", tight) if found | trim %}
        {% set text = found | trim %}
        {% set margin = (
            margins.pop()[4:] if text[0] == ")" and margins | length > 1 else margins[-1]
        ) %}
        {% if (margin ~ text) | length <= 110 or text.startswith("--") %}
            {% do lines.append(margin ~ text) %}
        {% else %}
            {% set lead = re.match("(?:\\)|" ~ keyword ~ " )?", text).group(0) %}
            {% if lead %} {% do lines.append(margin ~ lead | trim) %}
            {% endif %}
            {% set margin = margin ~ "    " %}
            {% for item in re.findall("(?:" ~ piece ~ ")+[,(]?|[,(]", text[lead | length :]) %}
                {% do lines.append(atrisk._wrapped(item | trim, margin, quoted)) %}
            {% endfor %}
        {% endif %}
        {% if text[-1] == "(" and not text.startswith("--") %}
            {% do margins.append(re.match(" *", lines[-1]).group(0) ~ "    ") %}
        {% endif %}
    {% endfor %}
    {% set result = lines | join("\n") ~ "\n" %}
    {{ return(result if result.split() | join == query.split() | join else query) }}
{% endmacro %}

{# One expression, on as many lines as it needs. They break at the first kind of `breaks` that is enough. #}
{% macro _wrapped(expression, margin, quoted, level=0) %}
    {% set breaks = [
        "when |else |over |on ",
        "then |and |or |[|][|]",
        "[-+*/] |order |rows ",
        "(?<=, )",
    ][level:] %}
    {% if (margin ~ expression) | length <= 110 or not breaks %}
        {{ return(margin ~ expression) }}
    {% endif %}
    {% set part = " ?(?:(?! (?:" ~ breaks[0] ~ "))(?:" ~ quoted ~ "|.))+" %}
    {% set lines, hanging = [], margin if level else margin ~ "    " %}
    {% for words in modules.re.findall(part, expression) %}
        {% if lines and (hanging ~ lines[-1] ~ words) | length <= 110 %}
            {% do lines.append(lines.pop() ~ words) %}
        {% else %} {% do lines.append(words | trim) %}
        {% endif %}
    {% endfor %}
    {% set wrapped = [] %}
    {% for line in lines %}
        {% do wrapped.append(atrisk._wrapped(line, hanging, quoted, level + 1)) %}
    {% endfor %}
    {{ return(margin ~ wrapped | join("\n") | trim) }}
{% endmacro %}
