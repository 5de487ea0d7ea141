//! Headless Chromium, driven as a person would drive it. Any error in its console fails the test.

use std::mem::DropGuard;
use std::path::Path;
use std::process::Command;

use fantoccini::actions::{InputSource, KeyAction, KeyActions};
use fantoccini::elements::Element;
pub use fantoccini::key::Key;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Process, Server, block_on, repository, wait_for};

const FLAGS: [&str; 10] = [
    "--headless",
    "--window-size=1360,900",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
];

/// The page has hydrated and is waiting for no answer.
const SETTLED: &str = ".frame[data-hydrated]:not([data-busy])";

/// Selectors are CSS. Whatever looks for an element or a text waits for it.
pub struct Browser {
    pub client: Client,
    address: String,
    session: String,
    _driver: Process,
    _scratch: TempDir,
}

impl Browser {
    #[track_caller]
    pub fn open(server: &Server, path: &str) -> Self {
        let browser = Self::start(&server.address);
        browser.visit(path);
        browser
    }

    /// A browser on no page yet, for the site at `address`.
    pub fn start(address: &str) -> Self {
        let scratch = TempDir::new().unwrap();
        let mut driver =
            Process::spawn(Command::new("chromedriver").arg("--port=0").env("TMPDIR", scratch.path()));
        let line = driver.wait_for_line("started successfully");
        let url = format!("http://127.0.0.1:{}", line.trim_end_matches('.').rsplit(' ').next().unwrap());
        let mut flags = FLAGS.to_vec();
        flags.extend(nix::unistd::geteuid().is_root().then_some("--no-sandbox"));
        let capabilities =
            json!({"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "SEVERE"}});
        let client = block_on(async {
            let mut builder = ClientBuilder::new(HttpConnector::new());
            builder.capabilities(capabilities.as_object().unwrap().clone()).connect(&url).await.unwrap()
        });
        let session = format!("{url}/session/{}", block_on(client.session_id()).unwrap().unwrap());
        Self { client, address: address.to_owned(), session, _driver: driver, _scratch: scratch }
    }

    /// Loads a page of the app and waits until it works.
    #[track_caller]
    pub fn visit(&self, path: &str) -> &Self {
        self.visit_plain(path).settle()
    }

    /// Loads a page that does not hydrate, such as the one for signing in.
    pub fn visit_plain(&self, path: &str) -> &Self {
        block_on(self.client.goto(&format!("{}{path}", self.address))).unwrap();
        self
    }

    #[track_caller]
    pub fn settle(&self) -> &Self {
        self.find(SETTLED);
        self
    }

    /// The path and query string.
    pub fn location(&self) -> String {
        self.script("return location.pathname + location.search").as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn arrives_at(&self, location: &str) -> &Self {
        self.wait(&format!("the address {location}"), || (self.location() == location).then_some(()));
        self.settle()
    }

    #[track_caller]
    pub fn find(&self, selector: &str) -> Element {
        self.wait(selector, || block_on(self.client.find(Locator::Css(selector))).ok())
    }

    /// The visible text of each match, now.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let script = "return [...document.querySelectorAll(arguments[0])].map(e => (e.innerText ?? e.textContent).trim())";
        serde_json::from_value(block_on(self.client.execute(script, vec![selector.into()])).unwrap()).unwrap()
    }

    #[track_caller]
    pub fn sees(&self, text: &str) -> &Self {
        self.sees_in("body", text)
    }

    #[track_caller]
    pub fn sees_in(&self, selector: &str, text: &str) -> &Self {
        self.wait(&format!("{text:?} in {selector}"), || self.shows(selector, text).then_some(()));
        self
    }

    /// Waits until the text is nowhere on the page.
    #[track_caller]
    pub fn misses(&self, text: &str) -> &Self {
        self.wait(&format!("{text:?} to go"), || (!self.shows("body", text)).then_some(()));
        self
    }

    fn shows(&self, selector: &str, text: &str) -> bool {
        self.texts(selector).iter().any(|shown| shown.contains(text))
    }

    #[track_caller]
    pub fn click(&self, selector: &str) -> &Self {
        self.click_first(selector, Locator::Css(selector))
    }

    /// Clicks the enabled button, link, label or summary in the page's content, dialog or header whose
    /// text or accessible name starts with `label`.
    #[track_caller]
    pub fn click_on(&self, label: &str) -> &Self {
        let control = "self::a or self::button[not(@disabled)] or self::label or self::summary";
        let named =
            format!("starts-with(normalize-space(.), {label:?}) or starts-with(@aria-label, {label:?})");
        self.click_first(label, Locator::XPath(&format!("(//main|//dialog|//header)//*[{control}][{named}]")))
    }

    /// Tries each match in turn, since some may be hidden or behind a dialog.
    #[track_caller]
    fn click_first(&self, what: &str, locator: Locator<'_>) -> &Self {
        self.wait(&format!("{what:?} to be clickable"), || {
            let matches = block_on(self.client.find_all(locator)).ok()?;
            matches.iter().find_map(|element| block_on(element.click()).ok())
        });
        self
    }

    /// Replaces the text of an input.
    #[track_caller]
    pub fn fill(&self, selector: &str, text: &str) -> &Self {
        let keys = format!("{}a{}{}{text}", Key::Control, Key::Null, Key::Backspace);
        block_on(self.find(selector).send_keys(&keys)).unwrap();
        self
    }

    #[track_caller]
    pub fn choose(&self, selector: &str, value: &str) -> &Self {
        block_on(self.find(selector).select_by_value(value)).unwrap();
        self
    }

    #[track_caller]
    pub fn upload(&self, selector: &str, file: &Path) -> &Self {
        block_on(self.find(selector).send_keys(file.to_str().unwrap())).unwrap();
        self
    }

    /// Holds the keys down together, wherever the focus is: `press(&[Key::Control.into(), 'k'])`.
    pub fn press(&self, keys: &[char]) -> &Self {
        let down = keys.iter().map(|&value| KeyAction::Down { value });
        let up = keys.iter().rev().map(|&value| KeyAction::Up { value });
        let actions = down.chain(up).fold(KeyActions::new("keyboard".into()), InputSource::then);
        block_on(self.client.perform_actions(actions)).unwrap();
        self
    }

    #[track_caller]
    pub fn script(&self, body: &str) -> Value {
        block_on(self.client.execute(body, Vec::new())).unwrap()
    }

    /// `light` or `dark`, until the next full load.
    pub fn use_theme(&self, theme: &str) -> &Self {
        self.script(&format!("document.documentElement.dataset.theme = {theme:?}"));
        self
    }

    pub fn use_phone(&self) -> &Self {
        let screen = json!({"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.ask_driver(
            "goog/cdp/execute",
            &json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": screen}),
        );
        self
    }

    /// Saves `target/screenshots/NAME.png`.
    pub fn screenshot(&self, name: &str) -> &Self {
        let folder = repository().join("target/screenshots");
        fs_err::create_dir_all(&folder).unwrap();
        fs_err::write(folder.join(format!("{name}.png")), block_on(self.client.screenshot()).unwrap())
            .unwrap();
        self
    }

    /// The page is no wider than the window, and axe-core finds nothing serious in either theme.
    #[track_caller]
    pub fn assert_accessible(&self) -> &Self {
        let page = self.location();
        let overflow =
            self.script("const e = document.documentElement; return e.scrollWidth - e.clientWidth");
        assert!(overflow == 0, "{page} scrolls sideways by {overflow} px");
        if self.script("return 'axe' in window") == false {
            let installed = repository().join("target/axe/node_modules/axe-core/axe.min.js");
            let path = std::env::var_os("TIDEMARK_AXE").map_or(installed, Into::into);
            let axe = fs_err::read_to_string(path)
                .unwrap_or_else(|error| panic!("{error}; `make test` installs it"));
            self.script(&axe);
        }
        for theme in ["dark", "light"] {
            let violations = self.use_theme(theme).script(
                "return axe.run({resultTypes: ['violations']}).then(found => found.violations
                    .filter(rule => ['serious', 'critical'].includes(rule.impact))
                    .flatMap(rule => rule.nodes.slice(0, 3).map(node => [rule.id, node.html, node.failureSummary])))",
            );
            assert!(violations == json!([]), "{page} in the {theme} theme: {violations:#}");
        }
        self
    }

    /// Polls `probe`. A console error ends the wait at once.
    #[track_caller]
    pub fn wait<T>(&self, what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
        wait_for(what, || {
            probe().or_else(|| {
                self.assert_quiet_console();
                None
            })
        })
    }

    fn assert_quiet_console(&self) {
        let mut entries = self.ask_driver("se/log", &json!({"type": "browser"})).as_array().unwrap().clone();
        // Chromium logs every refusal, even those that the page expects and explains. A 5xx is never one.
        let is_expected = |message: &str| message.contains("status of 4") || message.contains("/events ");
        entries.retain(|entry| {
            let message = entry["message"].as_str().unwrap();
            entry["source"] != "network" || message.contains("/assets/") || !is_expected(message)
        });
        assert!(entries.is_empty(), "errors in the console: {:#}", Value::from(entries));
    }

    /// For chromedriver's own commands, which WebDriver lacks.
    fn ask_driver(&self, command: &str, body: &Value) -> Value {
        let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
        let mut response = agent.post(format!("{}/{command}", self.session)).send_json(body).unwrap();
        response.body_mut().read_json::<Value>().unwrap()["value"].take()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Even if the console's check fails, or Chromium would outlive its driver.
        let _closing = DropGuard::new(self.client.clone(), |client| drop(block_on(client.close())));
        if !std::thread::panicking() {
            self.assert_quiet_console();
        } else if let Ok(Value::String(text)) = block_on(
            self.client.execute("return location.href + '\\n' + document.body.innerText", Vec::new()),
        ) {
            eprintln!("The browser was at {text}");
        }
    }
}
