//! Column lineage of SQL queries. Knows no project and no database.
