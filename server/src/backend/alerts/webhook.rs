//! Posts one alert to one webhook.

use std::fmt::{Display, Write as _};
use std::io::Read;
use std::time::Duration;

use serde_json::json;
use tidemark_diagnostic::secrets::mask;
use tidemark_report::schedules::{Alert, Delivery};

use crate::settings::{Format, Webhook};

const TIMEOUT: Duration = Duration::from_secs(10);
const QUOTED_BYTES: u64 = 100;

/// Slack cuts a longer text off, and the link with it.
const SLACK_TEXT_BYTES: usize = 3000;
const SLACK_LINE_CHARS: usize = 400;

pub struct Refusal {
    pub reason: String,
    /// The least wait before another attempt; `None` when none would help.
    pub retry_after: Option<Duration>,
}

impl Refusal {
    fn passing(reason: impl Display) -> Self {
        Self { reason: mask(&format!("{reason}")).into_owned(), retry_after: Some(Duration::ZERO) }
    }
}

pub fn send(webhook: &Webhook, delivery: &Delivery) -> Result<(), Refusal> {
    let body = match webhook.format {
        Format::Slack => {
            json!({"text": slack_text(&delivery.alert), "unfurl_links": false, "unfurl_media": false})
        }
        Format::Json => json!(delivery.alert),
    };
    // A redirect would turn the post into a get, which succeeds and delivers nothing.
    let agent = tidemark_http::client().max_redirects(0).timeout_global(Some(TIMEOUT)).build().new_agent();
    let request = agent.post(webhook.address().map_err(Refusal::passing)?.as_str());
    let mut answer =
        request.header("idempotency-key", delivery.id).send_json(&body).map_err(Refusal::passing)?;
    let status = answer.status();
    if status.is_success() {
        return Ok(());
    }
    let retry_after = tidemark_http::retry_after(&answer);
    // Slack names the cause in the body, such as `channel_is_archived`; the status stands without it.
    let mut cause = Vec::new();
    drop(answer.body_mut().as_reader().take(QUOTED_BYTES).read_to_end(&mut cause));
    let cause = String::from_utf8_lossy(&cause).replace(char::is_control, " ");
    Err(Refusal { retry_after, ..Refusal::passing(format!("{status} {cause}").trim()) })
}

fn slack_text(alert: &Alert) -> String {
    let mut text = format!("*{}* on *{}*\n", escape(&alert.project), escape(&alert.target));
    let link = format!("<{}|Open run {}>", escape(&alert.link), alert.run_id);
    for (shown, change) in alert.changes.iter().enumerate() {
        let mark = if change.recovered { ":white_check_mark:" } else { ":red_circle:" };
        let entry = format!("{mark} {}\n", escape(&change.text));
        if text.len() + entry.len() > SLACK_TEXT_BYTES {
            let _ = writeln!(text, "… and {} more", alert.changes.len() - shown);
            break;
        }
        text.push_str(&entry);
    }
    text + &link
}

/// Keeps `<!channel>` in a name or a command from ringing everyone. Cuts first, so as to split no entity.
fn escape(text: &str) -> String {
    let text: String = text.chars().take(SLACK_LINE_CHARS).collect();
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    use tidemark_report::schedules::{Change, Trouble};

    use super::*;

    #[test]
    fn a_slack_message_is_inert_and_keeps_its_link_however_much_there_is_to_say() {
        let text = "Command `<!channel> & co` failed".to_owned();
        let change = Change { kind: Trouble::FailedRun, subject: String::new(), recovered: false, text };
        let alert = Alert {
            project: "shop".into(),
            target: "prod".into(),
            run_id: 7,
            at: chrono::DateTime::UNIX_EPOCH,
            link: "https://example.com/runs/7".into(),
            changes: vec![change; 500],
        };
        let text = slack_text(&alert);
        assert!(text.contains("`&lt;!channel&gt; &amp; co`") && text.len() < 4000, "{text}");
        assert!(text.ends_with("more\n<https://example.com/runs/7|Open run 7>"), "{text}");
    }
}
