//! A function of the database, from a file under `functions/`.

use std::sync::Arc;

use serde::Serialize;

use crate::Json;

#[derive(Debug, Clone, Default, Serialize)]
pub struct Function {
    pub arguments: Vec<Argument>,
    /// Without a type if no properties file describes the function.
    pub returns: Returns,
    pub overloads: Vec<Overload>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Argument {
    pub name: String,
    pub data_type: String,
    pub description: Option<String>,
    /// SQL, a number or a boolean.
    pub default_value: Option<Json>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Returns {
    pub data_type: String,
    pub description: Option<String>,
}

/// Another body under the same name, for other arguments.
#[derive(Debug, Clone, Serialize)]
pub struct Overload {
    /// The name of the file that holds the body.
    pub defined_in: String,
    pub arguments: Vec<Argument>,
    /// The function's own, if absent.
    pub returns: Option<Returns>,
    pub description: Option<String>,
    pub raw_body: Arc<str>,
}
