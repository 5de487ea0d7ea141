//! How a table differs from its own SQL.
