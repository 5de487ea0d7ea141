//! PostgreSQL: connections, catalog, quoting, locks and swaps. Knows no dbt.
