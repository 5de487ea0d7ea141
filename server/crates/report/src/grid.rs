//! A few rows, for showing.

use serde::{Deserialize, Serialize};

/// Cells are PostgreSQL's own text; `None` is NULL.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grid {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Option<String>>>,
}
