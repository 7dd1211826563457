//! Drives Chromium through its DevTools protocol. That runs over pipes, so no port is opened.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--hide-scrollbars",
    "--remote-debugging-pipe",
];

/// One tab of the `chromium` on the `PATH`, or of the program that `CHROMIUM` names. Any failure is a panic.
pub struct Browser {
    child: Child,
    replies: BufReader<ChildStdout>,
    events: VecDeque<Value>,
    session: Value,
    calls: u64,
    _profile: TempDir,
}

impl Browser {
    /// Starts it with an empty profile.
    pub fn start() -> Browser {
        let profile = TempDir::new().unwrap();
        // Chromium refuses to start its sandbox as root.
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        let mut child = Command::new("sh")
            .args(["-c", r#"exec "${CHROMIUM:-chromium}" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "sh"])
            .args(FLAGS.into_iter().chain(is_root.then_some("--no-sandbox")))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut browser =
            Browser { child, replies, events: VecDeque::new(), session: Value::Null, calls: 0, _profile: profile };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        browser.session =
            browser.call("Target.attachToTarget", json!({"targetId": target, "flatten": true}))["sessionId"].take();
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call("Page.setLifecycleEventsEnabled", json!({"enabled": true}));
        browser.call("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
        browser.emulate([1100, 800], "light");
        browser
    }

    /// Sends a command of the protocol, and gives its result.
    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.calls += 1;
        let mut command = json!({"id": self.calls, "method": method, "params": parameters});
        if !self.session.is_null() {
            command["sessionId"] = self.session.clone();
        }
        self.child.stdin.as_mut().unwrap().write_all(format!("{command}\0").as_bytes()).expect("Chromium runs");
        loop {
            let mut message = self.receive();
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push_back(message);
        }
    }

    fn receive(&mut self) -> Value {
        let mut bytes = Vec::new();
        self.replies.read_until(0, &mut bytes).unwrap();
        assert_eq!(bytes.pop(), Some(0), "Chromium has ended or is not installed; .ci/browser.sh installs it");
        serde_json::from_slice(&bytes).unwrap()
    }

    /// Sets the size of the window, and whether the system is `light` or `dark`.
    pub fn emulate(&mut self, [width, height]: [u32; 2], scheme: &str) {
        let metrics = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", metrics);
        self.call(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        );
    }

    /// Opens a file, and waits until it has loaded.
    pub fn open(&mut self, path: &Path) {
        self.events.clear();
        let url = format!("file://{}", path.canonicalize().unwrap().display());
        let loader = self.call("Page.navigate", json!({"url": url}))["loaderId"].take();
        let is_load = |event: &Value| event["params"]["name"] == "load" && event["params"]["loaderId"] == loader;
        while !self.events.iter().any(is_load) {
            let event = self.receive();
            self.events.push_back(event);
        }
    }

    /// The value of an expression or its promise, in which `$` and `$$` find elements.
    pub fn evaluate(&mut self, expression: &str) -> Value {
        let parameters = json!({"expression": expression, "returnByValue": true, "awaitPromise": true, "includeCommandLineAPI": true});
        let mut reply = self.call("Runtime.evaluate", parameters);
        assert!(reply["exceptionDetails"].is_null(), "{expression}: {reply}");
        reply["result"]["value"].take()
    }

    /// Presses and lets go of `Tab`, `Enter`, `Home`, an arrow or a character.
    pub fn press(&mut self, key: &str) {
        let named = [
            ("Tab", 9),
            ("Enter", 13),
            ("Home", 36),
            ("ArrowLeft", 37),
            ("ArrowUp", 38),
            ("ArrowRight", 39),
            ("ArrowDown", 40),
        ];
        let code = named.iter().find(|own| own.0 == key).map(|own| own.1);
        let text = if key == "Enter" { "\r" } else { code.map_or(key, |_| "") };
        for kind in ["keyDown", "keyUp"] {
            let event = json!({"type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code.unwrap_or(0)});
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    /// Since the page was opened: each exception, dialog, refusal by its policy, and request for anything but itself.
    pub fn complaints(&mut self) -> Vec<String> {
        self.evaluate("0");
        let is_complaint = |event: &&Value| match (event["method"].as_str().unwrap_or_default(), &event["params"]) {
            ("Runtime.exceptionThrown" | "Page.javascriptDialogOpening", _) => true,
            ("Log.entryAdded", own) => own["entry"]["level"] == "error",
            ("Network.requestWillBeSent", own) => {
                own["type"] != "Document" && !own["request"]["url"].as_str().is_some_and(|url| url.starts_with("data:"))
            }
            _ => false,
        };
        self.events.iter().filter(is_complaint).map(Value::to_string).collect()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium ends with all its processes when its pipe closes.
        drop(self.child.stdin.take());
        let _ = std::io::copy(&mut self.replies, &mut std::io::sink());
        let _ = self.child.wait();
    }
}
