//! SQL and Jinja as escaped, coloured HTML, in which references are links.

use std::fmt::Write as _;
use std::sync::LazyLock;

use regex::Regex;
use tidemark_app::catalog::Code;
use tidemark_diagnostic::secrets::mask;

const KEYWORDS: &str = "all and any array as asc between by case cast create cross current_date current_timestamp \
    delete desc distinct else end except exists false filter from full group having ilike in inner insert intersect \
    interval into is join lateral left like limit not null nulls offset on or order outer over partition recursive \
    right select set table then true union update using values when where window with";

const JINJA: &str = r"\{#(?s:.*?)#\}|\{\{(?s:.*?)\}\}|\{%(?s:.*?)%\}";
const NAME: &str = r#"(?:"[^"\n]*"|[0-9A-Za-z_[^\x00-\x7F]]+)"#;

static SQL_TOKEN: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(&format!(r"{JINJA}|--.*|/\*(?s:.*?)\*/|'(?:{JINJA}|[^'\n])*'|{NAME}(?:\.{NAME})*")).ok()
});

static JINJA_TOKEN: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(?:ref|source) *\([^()]*\)|'[^']*'|"[^"]*"|[0-9A-Za-z_.]+"#).ok());

/// Something in the code that may stand for another node.
pub enum Mention<'a> {
    /// The quoted arguments of `ref` or `source`.
    Call(Vec<&'a str>),
    /// A name in Jinja, with its package if it is given one.
    Macro(&'a str),
    /// A dotted name in SQL.
    Relation(&'a str),
}

/// `address` gives the page of a mention, if it has one.
pub fn highlight(code: &str, address: &dyn Fn(Mention<'_>) -> Option<String>) -> Code {
    let text = mask(code.trim_end().trim_start_matches(['\r', '\n'])).replace("\r\n", "\n");
    let mut writer = Writer { html: String::new(), address };
    writer.tokens(&text, SQL_TOKEN.as_ref(), Writer::sql);
    let line = "<i class=\"code-line\"></i>";
    Code { html: format!("{line}{}", writer.html.replace('\n', &format!("\n{line}"))), text }
}

struct Writer<'a> {
    html: String,
    address: &'a dyn Fn(Mention<'_>) -> Option<String>,
}

impl Writer<'_> {
    fn tokens(&mut self, text: &str, pattern: Option<&Regex>, write: fn(&mut Self, &str)) {
        let mut written = 0;
        for token in pattern.into_iter().flat_map(|pattern| pattern.find_iter(text)) {
            self.plain(&text[written..token.start()]);
            write(self, token.as_str());
            written = token.end();
        }
        self.plain(&text[written..]);
    }

    fn sql(&mut self, token: &str) {
        match token.as_bytes() {
            [b'{', b'#', ..] | [b'-' | b'/', ..] => self.coloured("comment", token),
            [b'{', ..] => {
                self.html.push_str("<span class=\"code-jinja\">");
                self.tokens(token, JINJA_TOKEN.as_ref(), Self::jinja);
                self.html.push_str("</span>");
            }
            [b'\'', ..] => self.coloured("string", token),
            [b'0'..=b'9', ..] => self.coloured("number", token),
            _ if token.contains('.') => self.linked(Mention::Relation(token), token),
            _ if KEYWORDS.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(token)) => {
                self.coloured("keyword", token);
            }
            _ => self.plain(token),
        }
    }

    fn jinja(&mut self, token: &str) {
        if token.starts_with(['\'', '"']) {
            self.coloured("string", token);
        } else if token.ends_with(')') {
            self.linked(Mention::Call(token.split(['\'', '"']).skip(1).step_by(2).collect()), token);
        } else {
            self.linked(Mention::Macro(token), token);
        }
    }

    fn plain(&mut self, text: &str) {
        html_escape::encode_text_to_string(text, &mut self.html);
    }

    fn coloured(&mut self, class: &str, text: &str) {
        _ = write!(self.html, "<span class=\"code-{class}\">{}</span>", html_escape::encode_text(text));
    }

    fn linked(&mut self, mention: Mention<'_>, text: &str) {
        let Some(address) = (self.address)(mention) else { return self.plain(text) };
        let address = html_escape::encode_double_quoted_attribute(&address);
        _ = write!(self.html, "<a href=\"{address}\">{}</a>", html_escape::encode_text(text));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_stays_text_and_references_become_links() {
        let address = |mention: Mention<'_>| match mention {
            Mention::Call(names) => Some(names.join("/")),
            _ => None,
        };
        let html =
            highlight("SELECT '<b>é' -- it's <i>\r\nfrom {{ source('raw', \"t\") }} where é < 1", &address)
                .html;
        for part in [
            "<span class=\"code-keyword\">SELECT</span>",
            "<span class=\"code-string\">'&lt;b&gt;é'</span>",
            "<span class=\"code-comment\">-- it's &lt;i&gt;</span>\n",
            "<a href=\"raw/t\">source('raw', \"t\")</a>",
            " é &lt; ",
        ] {
            assert!(html.contains(part), "{part} is not in {html}");
        }
    }
}
