//! The static site: the same pages, answered from exported files rather than by a server.

use std::sync::OnceLock;

use chrono::{DateTime, Utc};
use leptos::prelude::document;
use leptos::server_fn::request::browser::Request;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tidemark_diagnostic::{Context, Diagnostic, Result};
use tidemark_report::columns::ColumnWeb;

use super::{Code, Index, Inherited, NodeDetail, Overview, StoredColumns};
use crate::lineage::Graph;

static SITE: OnceLock<Site> = OnceLock::new();

/// What the site reads as it starts. The nodes' pages are in further files, read on demand.
#[derive(Serialize, Deserialize)]
pub struct Site {
    pub generated_at: DateTime<Utc>,
    pub target: String,
    pub overview: Overview,
    pub index: Index,
    pub stored_columns: StoredColumns,
    pub lineage: Graph,
}

#[derive(Serialize, Deserialize)]
pub struct ExportedNode {
    pub detail: NodeDetail,
    pub compiled: Option<Code>,
    pub inherited: Vec<Inherited>,
}

/// The exported project, in the static site only.
pub fn site() -> Option<&'static Site> {
    SITE.get()
}

impl Site {
    pub const FILE: &str = "data/site.json";
    pub const COLUMNS_FILE: &str = "data/columns.json";
    /// The index's entries are exported in order, this many to a file.
    pub const NODES_PER_FILE: usize = 200;

    pub fn nodes_file(number: usize) -> String {
        format!("data/nodes-{number}.json")
    }

    pub async fn open() -> Result<()> {
        let site = read(Self::FILE).await?;
        SITE.get_or_init(|| site);
        Ok(())
    }

    /// Read when the first column is unfolded.
    pub(crate) async fn columns() -> Result<&'static ColumnWeb> {
        static COLUMNS: OnceLock<ColumnWeb> = OnceLock::new();
        if let Some(web) = COLUMNS.get() {
            return Ok(web);
        }
        let web = read(Self::COLUMNS_FILE).await?;
        Ok(COLUMNS.get_or_init(|| web))
    }

    pub(super) async fn node(&self, unique_id: &str) -> Result<Option<ExportedNode>> {
        let Some(position) = self.index.position(unique_id) else { return Ok(None) };
        let nodes: Vec<ExportedNode> = read(&Self::nodes_file(position / Self::NODES_PER_FILE)).await?;
        let node = nodes.into_iter().find(|node| node.detail.node.id == unique_id);
        node.map(Some)
            .ok_or_else(|| Diagnostic::new("These docs have been published again").hint("reload the page"))
    }
}

/// The single-file site holds each file in a link whose id is the file's name.
async fn read<T: DeserializeOwned>(file: &str) -> Result<T> {
    let inline = document().get_element_by_id(file).and_then(|link| link.get_attribute("href"));
    let attempt = format!("Cannot read {file}");
    let response = Request::get(inline.as_deref().unwrap_or(file)).send().await.context(&attempt)?;
    serde_json::from_str(&response.text().await.context(&attempt)?).context(&attempt)
}
