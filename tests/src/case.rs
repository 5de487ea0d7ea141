//! Plays the YAML stories that `cases/README.md` describes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::Value;

use crate::{Output, Process, Scratch};

/// Every case under `folder`, in order of name.
pub fn case_files(folder: &Path) -> Vec<PathBuf> {
    let entries =
        ignore::WalkBuilder::new(folder).standard_filters(false).sort_by_file_name(Ord::cmp).build();
    entries
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "yml"))
        .collect()
}

#[derive(Debug, Deserialize)]
pub struct Case {
    pub files: BTreeMap<String, FileContent>,
    pub steps: Vec<Step>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum FileContent {
    Text(String),
    Bytes { base64: String },
    Deleted,
}

/// Unknown keys are refused, so that a misspelt expectation cannot pass unchecked.
#[derive(Debug, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "a `sql`, `write`, `query` or `run` step")]
pub enum Step {
    Sql { sql: String },
    Write { write: BTreeMap<String, FileContent> },
    Query { query: String, rows: Value },
    Run(Run),
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Run {
    #[serde(rename = "run")]
    pub arguments: String,
    exit: Option<Exit>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    #[serde(default)]
    says: Vec<String>,
    #[serde(default)]
    never_says: Vec<String>,
    statuses: Option<BTreeMap<String, Option<String>>>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Exit {
    Fail,
    Any,
    #[serde(untagged)]
    Code(i32),
}

impl Case {
    pub fn read(path: &Path) -> Result<Self, String> {
        let text = fs_err::read_to_string(path).map_err(|error| error.to_string())?;
        serde_yaml::from_str(&text).map_err(|error| format!("{}: {error}", path.display()))
    }

    /// Writes the case's files into `project` and takes its steps. The error names the first that failed.
    pub fn play(&self, project: &Scratch) -> Result<(), String> {
        write_files(project, &self.files);
        for (number, step) in (1..).zip(&self.steps) {
            step.play(project).map_err(|problem| format!("step {number}: {problem}"))?;
        }
        Ok(())
    }
}

impl Step {
    pub fn play(&self, project: &Scratch) -> Result<(), String> {
        let rows_of = |sql: &str| project.try_rows(sql).map_err(|error| format!("{error}\n{sql}"));
        match self {
            Self::Sql { sql } => drop(rows_of(sql)?),
            Self::Write { write } => write_files(project, write),
            Self::Query { query, rows } => {
                let found = Value::from(rows_of(query)?);
                if found != *rows {
                    return Err(format!("got {found}, expected {rows}\n{query}"));
                }
            }
            Self::Run(run) => run.play(project)?,
        }
        Ok(())
    }
}

impl Run {
    fn play(&self, project: &Scratch) -> Result<(), String> {
        let is_freshness = ["source", "freshness"].iter().any(|verb| self.arguments.starts_with(verb));
        let artifact = if is_freshness { "target/sources.json" } else { "target/run_results.json" };
        let written_at = || project.path(artifact).metadata().and_then(|file| file.modified()).ok();
        let before = written_at();
        let output = Process::spawn(project.command(&self.arguments).envs(&self.env)).wait();
        let mut problems = self.output_problems(&output);
        if let (true, Some(statuses)) = (problems.is_empty(), &self.statuses) {
            problems = if written_at() == before {
                vec![format!("did not write {artifact}")]
            } else {
                status_problems(&project.read_json(artifact), statuses)
            };
        }
        if problems.is_empty() {
            return Ok(());
        }
        Err(format!("`{}`: {}\n{output}", self.arguments, problems.join("; ")))
    }

    fn output_problems(&self, output: &Output) -> Vec<String> {
        let allowed = match self.exit.unwrap_or(Exit::Code(0)) {
            Exit::Fail => 1..=2,
            Exit::Any => 0..=2,
            Exit::Code(code) => code..=code,
        };
        let mut problems = Vec::new();
        if !output.code.is_some_and(|code| allowed.contains(&code)) {
            problems.push(format!("exit {:?}, expected {allowed:?}", output.code));
        }
        let lacking = self.says.iter().filter(|text| !output.mentions(text));
        problems.extend(lacking.map(|text| format!("output lacks {text:?}")));
        let leaked = self.never_says.iter().filter(|text| output.mentions(text));
        problems.extend(leaked.map(|text| format!("output has {text:?}")));
        problems
    }
}

/// A node may be named without the hash or version that ends its `unique_id`.
fn status_problems(artifact: &Value, expected: &BTreeMap<String, Option<String>>) -> Vec<String> {
    let results = artifact["results"].as_array().unwrap().iter();
    let seen: BTreeMap<_, _> = results
        .map(|result| (result["unique_id"].as_str().unwrap(), result["status"].as_str().unwrap()))
        .collect();
    let problem = |(node, status): (&String, &Option<String>)| {
        let names_node =
            |id: &str| id.strip_prefix(node).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        let found: Vec<_> = seen.iter().filter(|(id, _)| names_node(id)).map(|(_, status)| *status).collect();
        (found != status.as_deref().as_slice()).then(|| format!("{node} is {found:?}, expected {status:?}"))
    };
    expected.iter().filter_map(problem).collect()
}

fn write_files(project: &Scratch, files: &BTreeMap<String, FileContent>) {
    for (path, content) in files {
        match content {
            FileContent::Text(text) => project.write(path, text),
            FileContent::Bytes { base64 } => {
                project.write(path, STANDARD.decode(base64.split_whitespace().collect::<String>()).unwrap());
            }
            FileContent::Deleted => project.remove(path),
        }
    }
}
