//! `--log-format json`: one object a line, with `info` and `data` as in dbt's structured logs.

use chrono::Utc;
use serde_json::{Value, json};
use tidemark_engine::artifacts::Moment;
use tidemark_report::run::{Level, NodeResult};

pub fn line(level: Level, name: &str, message: &str, node: Option<&NodeResult>) -> String {
    let data = match node {
        Some(node) => json!({
            "node_info": {
                "unique_id": node.unique_id,
                "node_name": node.name,
                "resource_type": node.kind,
                "node_status": node.status,
                "node_started_at": Moment(node.started_at),
                "node_finished_at": Moment(node.finished_at),
                "node_relation": {"relation_name": node.relation},
            },
            "run_result": {
                "status": node.status,
                "message": node.error.as_ref().map(ToString::to_string).or_else(|| node.message.clone()),
                "execution_time": node.seconds(),
                "num_failures": node.failures,
                "adapter_response": {"rows_affected": node.rows},
            },
        }),
        None => json!({"msg": message}),
    };
    envelope(level, name, message, &data)
}

pub fn started(unique_id: &str) -> String {
    let data = json!({"node_info": {"unique_id": unique_id, "node_status": "started"}});
    envelope(Level::Info, "NodeStart", &format!("started {unique_id}"), &data)
}

fn envelope(level: Level, name: &str, message: &str, data: &Value) -> String {
    let info = json!({"name": name, "level": level, "msg": message, "ts": Moment(Utc::now()), "pid": std::process::id()});
    json!({"info": info, "data": data}).to_string()
}
