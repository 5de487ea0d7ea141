{% snapshot customers_history %}

{{ config(unique_key='id', strategy='timestamp', updated_at='updated_at', hard_deletes='invalidate') }}

select * from {{ source('core_banking', 'customers') }}

{% endsnapshot %}
