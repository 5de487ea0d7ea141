use std::path::Path;

use itertools::Itertools;
use tempfile::TempDir;
use tidemark_project::{Json, LoadOptions, Node, Project, Selection};

pub const PROJECT: &str = "name: shop\nprofile: shop\n";

const PROFILES: &str = "
shop:
  target: dev
  outputs:
    dev: &dev {type: postgres, host: localhost, user: u, password: p, dbname: db, schema: dev}
    prod: {<<: *dev, schema: live}
";

/// A project named `shop`, with the targets `dev` and `prod`.
pub struct Folder {
    folder: TempDir,
    pub options: LoadOptions,
}

impl Folder {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        let options = LoadOptions {
            project_dir: Some(folder.path().into()),
            profiles_dir: Some(folder.path().into()),
            ..LoadOptions::default()
        };
        let project = Self { folder, options };
        for (path, text) in [("dbt_project.yml", PROJECT), ("profiles.yml", PROFILES)].iter().chain(files) {
            project.write(path, text);
        }
        project
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path().join(path);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(path, content).unwrap();
    }

    /// Adds to `dbt_project.yml`.
    pub fn with_settings(self, settings: &str) -> Self {
        self.write("dbt_project.yml", format!("{PROJECT}{settings}"));
        self
    }

    pub fn load(&self) -> Project {
        Project::load(&self.options).unwrap_or_else(|errors| panic!("{}", errors.iter().join("\n")))
    }

    /// As the terminal shows them.
    pub fn errors(&self) -> String {
        Project::load(&self.options).err().expect("the project has mistakes").iter().join("\n")
    }

    pub fn warnings(&self) -> String {
        let project = self.load();
        project
            .warnings()
            .iter()
            .map(|warning| format!("{}: {warning}", warning.code.as_ref().unwrap()))
            .join("\n")
    }

    /// Writes the manifest into the folder `state`, and reads it back.
    pub fn save_manifest(&self) -> Json {
        let (project, folder) = (self.load(), self.path().join("state"));
        project.write_manifest(&folder, &project.runtime(), &std::collections::HashMap::new()).unwrap();
        serde_json::from_slice(&fs_err::read(folder.join("manifest.json")).unwrap()).unwrap()
    }
}

pub fn node<'a>(project: &'a Project, label: &str) -> &'a Node {
    project.nodes().iter().find(|node| node.label() == label).unwrap_or_else(|| panic!("no node {label}"))
}

/// The compiled SQL on one line.
pub fn sql(project: &Project, label: &str) -> String {
    project.compile(node(project, label), &project.runtime()).unwrap().sql.split_whitespace().join(" ")
}

/// The labels of the selected nodes, sorted.
pub fn selected(project: &Project, selection: &Selection) -> String {
    project.select(selection).unwrap().nodes.iter().map(|id| project.node(*id).label()).sorted().join(" ")
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}
