//! CSV downloads of any size.

use std::fs::File;
use std::io::{BufWriter, Seek, Write};

use axum::body::Body;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use tidemark_app::links::encode;
use tidemark_diagnostic::Result;
use tidemark_sheet::SpreadsheetWriter;
use tokio_util::io::ReaderStream;

use super::blocking;

const CHUNK_BYTES: usize = 64 << 10;

/// Sends what `write` writes as `<name>.csv`.
///
/// It goes through a temporary file, so that a failure is an error and not a short file, and a slow
/// client holds no connection to the database.
pub async fn csv(name: &str, write: impl FnOnce(&mut dyn Write) -> Result<()> + Send + 'static) -> Response {
    let spooled = blocking(|| {
        let mut file = tempfile::tempfile()?;
        let mut out = BufWriter::new(&file);
        write(&mut out)?;
        out.flush()?;
        drop(out);
        let length = file.stream_position()?;
        file.rewind()?;
        Ok((file, length))
    });
    let (file, length) = match spooled.await {
        Ok(spooled) => spooled,
        Err(error) => return (StatusCode::UNPROCESSABLE_ENTITY, error.to_string()).into_response(),
    };
    let headers = [
        (header::CONTENT_TYPE, SpreadsheetWriter::<File>::CONTENT_TYPE.to_owned()),
        (header::CONTENT_LENGTH, length.to_string()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{}.csv", encode(name))),
    ];
    let chunks = ReaderStream::with_capacity(tokio::fs::File::from_std(file), CHUNK_BYTES);
    (headers, Body::from_stream(chunks)).into_response()
}
