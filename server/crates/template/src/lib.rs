//! dbt's Jinja on minijinja. Knows no project and no database.
