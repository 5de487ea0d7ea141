//! Serves files from a folder: the images in descriptions, and the static site.

use std::path::{Path, PathBuf};

use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use tidemark_project::Project;

/// The root project's `asset-paths`.
fn asset_folders(project: &Project) -> Vec<PathBuf> {
    project.settings().package.asset_paths.iter().map(|folder| project.root().join(folder)).collect()
}

/// The real place of `file`, unless it is hidden, or `..` or a link leads out of every folder.
fn within(folders: &[PathBuf], file: &Path) -> Option<PathBuf> {
    let file = file.canonicalize().ok().filter(|file| file.is_file())?;
    let is_shown = |below: &Path| below.iter().all(|part| !part.as_encoded_bytes().starts_with(b"."));
    let holds = |folder: &PathBuf| {
        folder.canonicalize().is_ok_and(|folder| file.strip_prefix(folder).is_ok_and(is_shown))
    };
    folders.iter().any(holds).then_some(file)
}

/// The file of an asset. `profiles.yml` is never one, even where the whole project is named as an asset path.
pub(super) fn asset_file(project: &Project, path: &str) -> Option<PathBuf> {
    within(&asset_folders(project), &project.root().join(path)).filter(|file| !file.ends_with("profiles.yml"))
}

/// Every asset's path from the project's root, and its file.
pub(super) fn all_assets(project: &Project) -> Vec<(String, PathBuf)> {
    let output = &project.settings().target_path;
    let walk =
        |folder: PathBuf| ignore::WalkBuilder::new(folder).standard_filters(false).hidden(true).build();
    let asset = |entry: ignore::DirEntry| {
        let path =
            entry.path().strip_prefix(project.root()).ok()?.to_str().filter(|path| !path.contains("../"))?;
        Some((path.to_owned(), asset_file(project, path)?))
    };
    let entries = asset_folders(project).into_iter().flat_map(walk).flatten();
    entries.filter(|entry| !entry.path().starts_with(output)).filter_map(asset).collect()
}

pub(super) async fn project_asset(project: &Project, path: &str) -> Response {
    let mut response = send(asset_file(project, path)).await;
    // An SVG or HTML file that is opened by itself must not run scripts as the app.
    response.headers_mut().insert(CONTENT_SECURITY_POLICY, HeaderValue::from_static("sandbox"));
    response
}

pub async fn site_file(site: &Path, path: &str) -> Response {
    let path = Some(path).filter(|path| !path.is_empty()).unwrap_or("index.html");
    send(within(&[site.to_owned()], &site.join(path))).await
}

async fn send(file: Option<PathBuf>) -> Response {
    let Some(file) = file else { return StatusCode::NOT_FOUND.into_response() };
    let content_type = mime_guess::from_path(&file).first_or_octet_stream();
    match tokio::fs::read(&file).await {
        Ok(content) => {
            ([(CONTENT_TYPE, content_type.as_ref()), (CACHE_CONTROL, "no-cache")], content).into_response()
        }
        Err(_) => StatusCode::NOT_FOUND.into_response(),
    }
}
