//! The static site. It is made from the project's files and the database's catalog, never from rows or runs.

use std::path::{Path, PathBuf};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use chrono::Utc;
use rayon::prelude::*;
use serde::Serialize;
use tidemark_app::catalog::{ExportedNode, Site};
use tidemark_app::links::Venue;
use tidemark_app::shell::static_document;
use tidemark_diagnostic::{Context, Result, secrets};
use tidemark_engine::Engine;
use tidemark_engine::catalog::Tables;
use tidemark_engine::columns::ColumnLineage;

use super::detail::Describer;
use super::directory::Directory;
use super::health::Health;
use super::{files, overview};
use crate::backend::{columns, lineage};
use crate::web::assets::ASSETS;

/// The site's folder below the target path.
pub const FOLDER: &str = "site";

/// Keeps a host that publishes the whole target folder, as it did dbt's docs, working.
const FORWARDER: &str = "<!DOCTYPE html><meta charset=\"utf-8\"><title>Tidemark</title>\
    <meta http-equiv=\"refresh\" content=\"0; url=site/index.html\"><a href=\"site/index.html\">The docs</a>\n";

/// A file's path in the site, and its JSON.
type DataFile = (String, String);

/// Writes the site and, if asked, the same as one file. Returns the site's folder.
pub fn write_site(engine: &Engine, tables: &Tables, as_one_file: bool) -> Result<PathBuf> {
    let target = &engine.project.settings().target_path;
    let data = data_files(engine, tables)?;
    let site = target.join(FOLDER);
    fs_err::create_dir_all(target)?;
    let draft = tempfile::Builder::new().prefix(".site").tempdir_in(target)?;
    let staged = draft.path().join(FOLDER);

    write(
        &staged.join("index.html"),
        static_document(&|name| format!("./assets/{name}"), Vec::new()).as_bytes(),
    )?;
    ASSETS.iter().try_for_each(|asset| write(&staged.join("assets").join(asset.name), asset.content))?;
    data.iter().try_for_each(|(name, json)| write(&staged.join(name), json.as_bytes()))?;
    for (path, file) in files::all_assets(&engine.project) {
        write(&staged.join(Venue::StaticSite.project_asset(&path)), &fs_err::read(file)?)?;
    }
    // The old site goes only once the new one is whole.
    if site.exists() {
        fs_err::rename(&site, draft.path().join("old"))?;
    }
    fs_err::rename(staged, &site)?;
    write(&target.join("index.html"), FORWARDER.as_bytes())?;
    if as_one_file {
        write(&target.join("static_index.html"), one_file(data).as_bytes())?;
    }
    Ok(site)
}

fn data_files(engine: &Engine, tables: &Tables) -> Result<Vec<DataFile>> {
    let project = &engine.project;
    let (directory, health, columns) =
        (Directory::new(project.clone()), Health::default(), ColumnLineage::new(engine));
    let describer = Describer { directory: &directory, venue: Venue::StaticSite };
    let export = |position: usize| {
        let node = directory.node(position);
        let detail = describer.detail(position, node.and_then(|node| tables.get(&node.id)), &health);
        let lacks_descriptions = node.is_some() && detail.columns.iter().any(|column| column.html.is_empty());
        ExportedNode {
            compiled: node.and_then(|node| describer.compiled_offline(engine, node)),
            inherited: if lacks_descriptions {
                describer.inherited(&columns, &detail.node.id)
            } else {
                Vec::new()
            },
            detail,
        }
    };
    let batches =
        (0..directory.index.entries().len()).into_par_iter().chunks(Site::NODES_PER_FILE).enumerate();
    let mut files: Vec<DataFile> = batches
        .map(|(number, batch)| {
            data_file(Site::nodes_file(number), &batch.into_par_iter().map(export).collect::<Vec<_>>())
        })
        .collect::<Result<_>>()?;
    let site = Site {
        generated_at: Utc::now(),
        target: project.target().name.clone(),
        overview: overview::overview(project, Venue::StaticSite),
        lineage: lineage::whole(project),
        stored_columns: directory.stored_columns(tables),
        index: directory.index,
    };
    files.push(data_file(Site::FILE.to_owned(), &site)?);
    files.push(data_file(Site::COLUMNS_FILE.to_owned(), &columns::web(&columns))?);
    Ok(files)
}

fn data_file(name: String, content: &impl Serialize) -> Result<DataFile> {
    let json = secrets::masked_json(content).context(format!("cannot write {name}"))?;
    Ok((name, json))
}

fn one_file(data: Vec<DataFile>) -> String {
    let embedded =
        |name: &str| ASSETS.iter().find(|asset| asset.name == name).map_or(&[][..], |asset| asset.content);
    let asset = |name: &str| match name {
        "tidemark.css" => {
            let styles = String::from_utf8_lossy(embedded(name))
                .replace("logo.svg", &data_url("logo.svg", embedded("logo.svg")));
            data_url(name, styles.as_bytes())
        }
        _ => data_url(name, embedded(name)),
    };
    let inline = data.into_iter().map(|(name, json)| (name.clone(), data_url(&name, json.as_bytes())));
    static_document(&asset, inline.collect())
}

fn data_url(name: &str, content: &[u8]) -> String {
    format!(
        "data:{};base64,{}",
        mime_guess::from_path(name).first_or_octet_stream(),
        STANDARD.encode(content)
    )
}

fn write(file: &Path, content: &[u8]) -> Result<()> {
    fs_err::create_dir_all(file.parent().unwrap_or(file))?;
    Ok(fs_err::write(file, content)?)
}
