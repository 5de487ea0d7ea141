//! Descriptions as safe HTML, and as plain text for search.

use std::borrow::Cow;
use std::sync::LazyLock;

use ammonia::{Builder, UrlRelative, UrlRelativeEvaluate};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use tidemark_app::links::Venue;
use tidemark_diagnostic::secrets::mask;

const SYNTAX: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);

/// Points a relative address at the project's assets, and one into dbt's own docs at the same page here.
struct Relative(Venue);

impl UrlRelativeEvaluate<'_> for Relative {
    fn evaluate<'url>(&self, url: &'url str) -> Option<Cow<'url, str>> {
        let Some(route) = url.trim_start_matches('/').strip_prefix("#!/") else {
            let is_asset = !url.starts_with(['#', '?']) && !url.starts_with("//");
            return Some(if is_asset {
                self.0.project_asset(url.trim_start_matches("./").trim_start_matches('/')).into()
            } else {
                url.into()
            });
        };
        let unique_id =
            route.split(['#', '?']).next().and_then(|path| path.split_once('/')).map(|(_, id)| id);
        Some(
            unique_id
                .filter(|id| id.contains('.'))
                .map_or(self.0.overview().into(), |id| self.0.node(id).into()),
        )
    }
}

fn sanitiser(venue: Venue) -> Builder<'static> {
    let mut builder = Builder::default();
    builder.url_relative(UrlRelative::Custom(Box::new(Relative(venue))));
    builder
}

pub fn to_html(markdown: &str, venue: Venue) -> String {
    static ON_SERVER: LazyLock<Builder<'static>> = LazyLock::new(|| sanitiser(Venue::Server));
    static IN_STATIC_SITE: LazyLock<Builder<'static>> = LazyLock::new(|| sanitiser(Venue::StaticSite));
    if markdown.trim().is_empty() {
        return String::new();
    }
    let mut html = String::new();
    pulldown_cmark::html::push_html(
        &mut html,
        Parser::new_ext(&mask(markdown), SYNTAX).map(below_page_headings),
    );
    let sanitiser = if venue == Venue::Server { &ON_SERVER } else { &IN_STATIC_SITE };
    // The app's router would otherwise take a link to an asset for one of its pages.
    let asset_link = format!("<a href=\"{}", venue.project_asset(""));
    sanitiser
        .clean(&html)
        .to_string()
        .replace(&asset_link, &asset_link.replacen("<a ", "<a target=\"_blank\" ", 1))
}

/// The page has the first level and its cards the second.
fn below_page_headings(event: Event<'_>) -> Event<'_> {
    let lower = |level: HeadingLevel| HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6);
    match event {
        Event::Start(Tag::Heading { level, id, classes, attrs }) => {
            Event::Start(Tag::Heading { level: lower(level), id, classes, attrs })
        }
        Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(lower(level))),
        other => other,
    }
}

/// One line for each paragraph, item or row.
pub fn to_text(markdown: &str) -> String {
    let mut text = String::new();
    for event in Parser::new_ext(&mask(markdown), SYNTAX) {
        match event {
            Event::Text(words) | Event::Code(words) => text.push_str(&words),
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::TableCell) => text.push(' '),
            Event::End(
                TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item | TagEnd::TableRow | TagEnd::TableHead,
            ) => {
                text.push('\n');
            }
            _ => {}
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_and_script_addresses_are_removed() {
        let html = to_html(
            "<script>a()</script>\n\n<img src=x onerror=b()> [c](javascript:d()) **bold**",
            Venue::Server,
        );
        assert!(!["script", "onerror"].iter().any(|bad| html.contains(bad)), "{html}");
        assert!(html.contains("<strong>bold</strong>"), "{html}");
    }

    #[test]
    fn relative_addresses_lead_to_assets_and_nodes() {
        let markdown = "![erd](./assets/erd.png) [orders](#!/model/model.shop.orders#columns)";
        let served = to_html(markdown, Venue::Server);
        assert!(served.contains("src=\"/project-assets/assets/erd.png\""), "{served}");
        assert!(served.contains("href=\"/nodes/model.shop.orders\""), "{served}");
        assert!(to_html(markdown, Venue::StaticSite).contains("href=\"?node=model.shop.orders\""));
    }
}
