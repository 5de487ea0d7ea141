//! Keeps the history of a query's rows.
