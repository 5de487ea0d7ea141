//! The keys that each kind of node always has, with dbt's defaults.

use std::sync::LazyLock;

use serde_json::json;

use crate::{Json, Map, NodeKind};

pub(crate) type Defaults = Map;

fn extend(base: &Map, more: Json) -> Map {
    let mut all = base.clone();
    if let Json::Object(more) = more {
        all.extend(more);
    }
    all
}

macro_rules! defaults {
    ($name:ident: $base:expr, $more:tt) => {
        static $name: LazyLock<Map> = LazyLock::new(|| extend(&$base, json!($more)));
    };
}

defaults!(ANY: Map::new(), {"enabled": true});
defaults!(BUILT: ANY, {
    "alias": null, "schema": null, "database": null, "tags": [], "meta": {}, "group": null,
    "static_analysis": null,
});
defaults!(NODE: BUILT, {
    "materialized": "view", "incremental_strategy": null, "batch_size": null, "lookback": 1, "begin": null,
    "persist_docs": {}, "post-hook": [], "pre-hook": [], "quoting": {}, "column_types": {},
    "full_refresh": null, "unique_key": null, "on_schema_change": "ignore",
    "on_configuration_change": "apply", "grants": {}, "packages": [],
    "docs": {"show": true, "node_color": null}, "contract": {"enforced": false, "alias_types": true},
    "event_time": null, "concurrent_batches": null,
});
defaults!(MODEL: NODE, {
    "access": "protected", "freshness": null, "on_error": null,
    "latest_version_pointer": {"enabled": null, "alias": null},
});
defaults!(SEED: NODE, {"materialized": "seed", "delimiter": ",", "quote_columns": null});
defaults!(SNAPSHOT: NODE, {
    "materialized": "snapshot", "strategy": null, "target_schema": null, "target_database": null,
    "updated_at": null, "check_cols": null,
    "snapshot_meta_column_names": {
        "dbt_valid_to": null, "dbt_valid_from": null, "dbt_scd_id": null, "dbt_updated_at": null,
        "dbt_is_deleted": null,
    },
    "dbt_valid_to_current": null,
});
defaults!(FUNCTION: NODE, {
    "materialized": "function", "type": "scalar", "volatility": null, "runtime_version": null,
    "entry_point": null,
});
defaults!(TEST: BUILT, {
    "schema": "dbt_test__audit", "materialized": "test", "severity": "ERROR", "store_failures": null,
    "store_failures_as": null, "sql_header": null, "where": null, "limit": null, "fail_calc": "count(*)",
    "warn_if": "!= 0", "error_if": "!= 0",
});
defaults!(EXPOSURE: ANY, {"tags": [], "meta": {}});
defaults!(UNIT_TEST: EXPOSURE, {"static_analysis": null});
defaults!(SOURCE: UNIT_TEST, {
    "event_time": null, "freshness": null, "loaded_at_field": null, "loaded_at_query": null,
});
defaults!(SEMANTIC: ANY, {"group": null, "meta": {}});
defaults!(SAVED_QUERY: SEMANTIC, {"export_as": null, "schema": null, "cache": {"enabled": false}});

pub(crate) fn of(kind: NodeKind) -> &'static Defaults {
    match kind {
        NodeKind::Model => &MODEL,
        NodeKind::Seed => &SEED,
        NodeKind::Snapshot => &SNAPSHOT,
        NodeKind::Test => &TEST,
        NodeKind::UnitTest => &UNIT_TEST,
        NodeKind::Source => &SOURCE,
        NodeKind::Analysis | NodeKind::Operation => &NODE,
        NodeKind::Exposure => &EXPOSURE,
        NodeKind::Metric | NodeKind::SemanticModel => &SEMANTIC,
        NodeKind::SavedQuery => &SAVED_QUERY,
        NodeKind::Function => &FUNCTION,
    }
}
