{# Dates and times. Types and edge cases are the ones that dbt's macros give on PostgreSQL. #}

{% macro default__current_timestamp() %}now(){% endmacro %}

{% macro default__current_timestamp_backcompat() %}
  current_timestamp::{{ dbt.type_timestamp() }}
{% endmacro %}

{% macro default__current_timestamp_in_utc_backcompat() %}
  (current_timestamp at time zone 'utc')::{{ dbt.type_timestamp() }}
{% endmacro %}

{% macro default__date(year, month, day) -%}
  to_date('{{ modules.datetime.date(year, month, day) }}', 'YYYY-MM-DD')
{%- endmacro %}

{% macro default__date_trunc(datepart, date) %}date_trunc('{{ datepart }}', {{ date }}){% endmacro %}

{# Not bracketed, as in dbt, where a cast written after it applies to the interval alone. #}
{% macro default__dateadd(datepart, interval, from_date_or_timestamp) %}
  {%- set unit = '3 month' if datepart | lower == 'quarter' else '1 ' ~ datepart %}
  {{ from_date_or_timestamp }} + ((interval '{{ unit }}') * ({{ interval }}))
{% endmacro %}

{% macro default__last_day(date, datepart) -%}
  cast({{ dbt.dateadd('day', -1, dbt.dateadd(datepart, 1, dbt.date_trunc(datepart, date))) }} as date)
{%- endmacro %}

{% macro default_last_day(date, datepart) %}{{ dbt.default__last_day(date, datepart) }}{% endmacro %}

{# The number of `datepart` boundaries crossed between two moments. A week starts on Sunday. #}
{% macro default__datediff(first_date, second_date, datepart) -%}
  {#- For each part: the next larger one, and how many of this part it holds. -#}
  {%- set within = {
    'quarter': ('year', 4), 'month': ('year', 12), 'hour': ('day', 24), 'minute': ('hour', 60),
    'second': ('minute', 60), 'millisecond': ('minute', 60000), 'microsecond': ('minute', 60000000),
  } -%}
  {%- set type = 'date' if datepart in ('year', 'quarter', 'month', 'week', 'day') else 'timestamp' -%}
  {%- set since, until = '(' ~ first_date ~ ')::' ~ type, '(' ~ second_date ~ ')::' ~ type -%}
  {%- set change = "floor(date_part('{0}', {2})) - floor(date_part('{0}', {1}))".format(datepart, since, until) %}
  {% if datepart == 'day' -%}
    ({{ until }} - {{ since }})
  {%- elif datepart == 'week' -%}
    {#- dbt counts one more when it goes back to the same weekday, and tables built by either must agree. -#}
    (({{ until }} - {{ since }} - date_part('dow', {{ until }})::int + date_part('dow', {{ since }})::int) / 7
      - (({{ until }} - {{ since }}) % 7 = 0 and ({{ first_date }}) > ({{ second_date }}))::int)
  {%- elif datepart == 'year' -%}
    ({{ change }})
  {%- elif datepart in within -%}
    {%- set larger, count = within[datepart] -%}
    ({{ dbt.datediff(first_date, second_date, larger) }} * {{ count }} + {{ change }})
  {%- else -%}
    {%- do exceptions.raise_compiler_error(
      'datediff cannot count in {!r}; use year, week, day or one of {}'.format(datepart, within | join(', '))
    ) -%}
  {%- endif %}
{% endmacro %}

{% macro default__get_intervals_between(start_date, end_date, datepart) %}
  {% if not execute %}{% do return(1) %}{% endif %}
  {% do return(run_query('select ' ~ dbt.datediff(start_date, end_date, datepart))[0][0]) %}
{% endmacro %}

{% macro default__get_powers_of_two(upper_bound) %}
  {% if upper_bound <= 0 %}{% do exceptions.raise_compiler_error('upper bound must be positive') %}{% endif %}
  {% for power in range(1, 100) %}
    {% if 2 ** power >= upper_bound %}{% do return(power) %}{% endif %}
  {% endfor %}
{% endmacro %}

{% macro default__generate_series(upper_bound) %}
  {%- do dbt.get_powers_of_two(upper_bound) %}
  select number::double precision as generated_number
  from pg_catalog.generate_series(1, {{ upper_bound | int }}) as number
{% endmacro %}

{# One row for each `datepart` from `start_date` up to, but without, `end_date`. #}
{% macro default__date_spine(datepart, start_date, end_date) %}
  select * from (
    select ({{ dbt.dateadd(datepart, 'generated_number - 1', start_date) }}) as date_{{ datepart }}
    from ({{ dbt.generate_series(dbt.get_intervals_between(start_date, end_date, datepart)) }}) as steps
  ) as spine
  where date_{{ datepart }} <= {{ end_date }}
{% endmacro %}

{% macro convert_datetime(date_str, date_fmt) %}
  {% do return(modules.datetime.datetime.strptime(date_str | trim, date_fmt)) %}
{% endmacro %}

{% macro dates_in_range(start_date_str, end_date_str=none, in_fmt='%Y%m%d', out_fmt='%Y%m%d') %}
  {% set first = convert_datetime(start_date_str, in_fmt) %}
  {% set last = convert_datetime(end_date_str or start_date_str, in_fmt) %}
  {% if last < first %}{% do exceptions.raise_compiler_error('the range ends before it starts') %}{% endif %}
  {% set days = [] %}
  {% for passed in range((last - first).days + 1) %}
    {% set day = first + modules.datetime.timedelta(passed) %}
    {% do days.append(day.strftime(out_fmt) if out_fmt else day) %}
  {% endfor %}
  {% do return(days) %}
{% endmacro %}

{% macro partition_range(raw_partition_date, date_fmt='%Y%m%d') %}
  {% do return(dates_in_range(*(raw_partition_date | string).split(',', 1), in_fmt=date_fmt)) %}
{% endmacro %}

{% macro py_current_timestring() %}{{ modules.datetime.datetime.now().strftime('%Y%m%d%H%M%S%f') }}{% endmacro %}
