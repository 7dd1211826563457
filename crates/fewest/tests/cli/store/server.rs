//! A real `fewest serve`, and what it shows to a browser.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::process::{Child, Stdio};

use super::Team;

pub const TOKEN: &str = "open-sesame-0123456789";

/// `any:` and the token, in Base64.
const PASSWORD: &str = "Basic YW55Om9wZW4tc2VzYW1lLTAxMjM0NTY3ODk=";

/// A process that is killed when it is dropped.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

/// Keeps its baselines in `served`, and its log in `server.log`.
pub struct Server {
    pub address: String,
    _process: Process,
}

impl Server {
    pub fn start(team: &Team, flags: &str) -> Server {
        let log = File::options().create(true).append(true).open(team.path("server.log")).unwrap();
        let mut command = team.command(&format!("serve --dir served --listen 127.0.0.1:0 {flags}"));
        let mut process = Process(command.stdout(Stdio::piped()).stderr(log).spawn().unwrap());
        let line = BufReader::new(process.0.stdout.as_mut().unwrap()).lines().next();
        let line = line.unwrap_or_else(|| panic!("{}", team.read("server.log"))).unwrap();
        Server { address: line.strip_prefix("http://").unwrap().to_owned(), _process: process }
    }

    pub fn url(&self, name: &str) -> String {
        format!("http://{}/{name}", self.address)
    }

    /// Sends the start of a request, such as `GET /`, with a body that may be shorter than `size`. Gives the answer.
    pub fn ask(&self, request: &str, authorization: &str, size: usize, body: &[u8]) -> String {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let headers = format!("Host: localhost\r\nConnection: close\r\nAuthorization: {authorization}");
        let head = format!("{request} HTTP/1.1\r\n{headers}\r\nContent-Length: {size}\r\n\r\n");
        stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
        if (1..size).contains(&body.len()) {
            stream.shutdown(Shutdown::Write).unwrap();
        }
        let mut answer = Vec::new();
        stream.read_to_end(&mut answer).unwrap();
        String::from_utf8_lossy(&answer).into_owned()
    }

    pub fn put(&self, path: &str, body: &[u8]) -> String {
        self.ask(&format!("PUT {path}"), &format!("Bearer {TOKEN}"), body.len(), body)
    }
}

#[track_caller]
pub fn assert_answer(answer: &str, status: u16, part: &str) {
    assert!(answer.starts_with(&format!("HTTP/1.1 {status} ")) && answer.contains(part), "{answer:.2000}");
}

#[test]
fn a_browser_follows_links_to_a_report_with_the_token_as_its_password() {
    let team = Team::new();
    let server = Server::start(&team, "");
    team.exits(1, "run m.pict -o results -- test {a}{b} != 21");
    team.ok(&format!("push results {} -m <b>bold</b>", server.url("synth")));
    let get = |path: &str| server.ask(&format!("GET {path}"), PASSWORD, 0, b"");
    assert_answer(&get("/"), 200, "href=\"synth/\"");
    assert_answer(&get("/synth/"), 200, "href=\"./reports/1\"");
    assert_answer(&get("/synth"), 200, "href=\"synth/reports/1\"");
    assert!(get("/").contains("bold") && !get("/").contains("<b>bold"));
    assert_answer(&get("/synth/reports/1"), 200, "test 21");
    assert_answer(&get("/synth/reports/latest"), 200, "content-security-policy: sandbox");
    assert_answer(&get("/synth/reports/2"), 404, "no version 2");
    assert_answer(&get("/other/"), 404, "no baseline");

    let index = team.ok(&format!("versions {} --json", server.url("synth"))).json()["versions"][0]["index"].clone();
    let blob = format!("/synth/blobs/{}", index["hash"].as_str().unwrap());
    assert_answer(&get(&blob), 200, "application/octet-stream");
    for path in ["/", "/synth/", "/synth/reports/1", "/synth/state", "/synth/versions/1", &blob, "/other"] {
        for wrong in ["", "Bearer ", "Bearer open-sesame", "Basic YW55Om9wZW4=", TOKEN] {
            assert_answer(&server.ask(&format!("GET {path}"), wrong, 0, b""), 401, "www-authenticate: Basic");
        }
    }
    assert_answer(&server.ask(&format!("PUT {blob}"), PASSWORD, 0, b""), 403, "only read");
}

#[test]
fn the_server_starts_only_when_it_is_safe() {
    let serve = "serve --dir served --listen 127.0.0.1:0";
    Team::new().with("FEWEST_TOKEN", "").exits(2, serve).says("set FEWEST_TOKEN");
    Team::new().with("FEWEST_READ_TOKEN", TOKEN).exits(2, serve).says("must not be");
    let team = Team::new();
    team.exits(2, "serve --dir served --listen 0.0.0.0:0").says("--behind-proxy");
    let _server = Server::start(&team, "");
    team.exits(2, serve).says("another server");
    team.with("FEWEST_TOKEN", "short").exits(2, "serve --dir served --listen 0.0.0.0:0 --behind-proxy").says("16 char");
}
