{% macro from_cents(cents) -%}
    ({{ cents }} / 100.0)::numeric(14, 2)
{%- endmacro %}

{% macro in_euros(amount, rate) -%}
    ({{ amount }} * {{ rate }})::numeric(14, 2)
{%- endmacro %}
