//! What a project defines besides nodes.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Map, Owner};

#[derive(Debug, Clone, Default)]
pub struct Macro {
    /// `macro.shop.cents`; a generic test `x` is the macro `test_x`.
    pub unique_id: String,
    pub name: String,
    /// `dbt` for the built-in ones.
    pub package: Arc<str>,
    /// From the root of its package.
    pub path: String,
    pub sql: String,
    pub description: String,
    pub arguments: Vec<MacroArgument>,
    pub meta: Map,
    pub is_shown: bool,
    pub patch_path: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct MacroArgument {
    pub name: String,
    #[serde(rename = "type")]
    pub data_type: Option<String>,
    #[serde(default)]
    pub description: String,
}

/// A `{% docs %}` block. The one named `__overview__` is the project's front page.
#[derive(Debug, Clone)]
pub struct DocBlock {
    pub unique_id: String,
    pub name: String,
    pub package: Arc<str>,
    /// Below its resource folder.
    pub path: String,
    pub original_file_path: String,
    pub contents: String,
}

#[derive(Debug, Clone)]
pub struct Group {
    pub name: String,
    pub package: Arc<str>,
    pub path: String,
    pub original_file_path: String,
    pub owner: Owner,
    pub description: Option<String>,
    pub meta: Map,
}
