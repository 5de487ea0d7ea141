//! A dbt project's files, read into nodes, configs and a graph. Knows no database.
