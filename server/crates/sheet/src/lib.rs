//! Reads tables as people save them. Knows no project and no database.
