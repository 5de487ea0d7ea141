//! A running web server, and a plain HTTP client for it.

use std::process::Command;

use serde_json::Value;
use ureq::http::{self, HeaderMap};

use crate::{PATIENCE, Process};

/// `tidemark serve`, killed when dropped.
pub struct Server {
    pub process: Process,
    /// Such as `http://127.0.0.1:40123`.
    pub address: String,
}

impl Server {
    /// Starts a command that serves, and waits for the first `http://` address that it prints.
    #[track_caller]
    pub fn start(command: &mut Command) -> Self {
        let mut process = Process::spawn(command);
        let line = process.wait_for_line("http://");
        let word = line.split([' ', '"']).find(|word| word.starts_with("http://")).unwrap();
        Self { address: word.trim_end_matches(|last: char| !last.is_ascii_digit()).to_owned(), process }
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.address)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Response {
        self.request("GET", path).send()
    }

    pub fn request(&self, method: &str, path: &str) -> Request {
        Request { head: http::Request::builder().method(method).uri(self.url(path)), body: None }
    }
}

/// Redirects are not followed, and no status is an error.
pub struct Request {
    head: http::request::Builder,
    body: Option<Vec<u8>>,
}

impl Request {
    pub fn header(self, name: &str, value: &str) -> Self {
        Self { head: self.head.header(name, value), ..self }
    }

    pub fn body(self, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { body: Some(body.into()), ..self.header("content-type", content_type) }
    }

    pub fn json(self, body: &Value) -> Self {
        self.body("application/json", body.to_string())
    }

    pub fn form(self, fields: &[(&str, &str)]) -> Self {
        let encoded = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.body("application/x-www-form-urlencoded", encoded)
    }

    #[track_caller]
    pub fn send(self) -> Response {
        let config = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None);
        let agent = config.timeout_global(Some(PATIENCE)).build().new_agent();
        let response = match self.body {
            Some(body) => agent.run(self.head.body(body).unwrap()),
            None => agent.run(self.head.body(()).unwrap()),
        };
        let (head, body) = response.unwrap().into_parts();
        let bytes = body.into_with_config().read_to_vec().unwrap();
        Response { status: head.status.as_u16(), headers: head.headers, bytes }
    }
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
}

impl Response {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.bytes).unwrap_or_else(|error| panic!("{error}\n{}", self.text()))
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    #[track_caller]
    pub fn has_status(self, status: u16) -> Self {
        assert!(self.status == status, "status {}, expected {status}\n{}", self.status, self.text());
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.text().contains(text), "the response lacks {text:?}\n{}", self.text());
        self
    }
}
