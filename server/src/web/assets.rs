//! The wasm, styles and images that `build.rs` embedded.

use axum::extract::Path;
use axum::http::header::{ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, VARY};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};

pub struct Asset {
    pub name: &'static str,
    pub content: &'static [u8],
    /// By content encoding, smallest first.
    packed: &'static [(&'static str, &'static [u8])],
}

// Defines `ASSETS`, and `FOLDER`: their address, which holds a hash of them all.
include!(concat!(env!("OUT_DIR"), "/assets.rs"));

pub(super) async fn serve(Path((version, name)): Path<(String, String)>, headers: HeaderMap) -> Response {
    let is_current = FOLDER.strip_prefix("/assets/") == Some(&version);
    let Some(asset) = ASSETS.iter().find(|asset| is_current && asset.name == name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let content_type = mime_guess::from_path(asset.name).first_or_octet_stream();
    let common = [
        (CONTENT_TYPE, content_type.as_ref()),
        (CACHE_CONTROL, "public, max-age=31536000, immutable"),
        (VARY, "accept-encoding"),
    ];
    let accepted = headers.get(ACCEPT_ENCODING).and_then(|value| value.to_str().ok()).unwrap_or_default();
    match asset.packed.iter().find(|(encoding, _)| accepted.contains(encoding)) {
        Some(&(encoding, bytes)) => (common, [(CONTENT_ENCODING, encoding)], bytes).into_response(),
        None => (common, asset.content).into_response(),
    }
}
