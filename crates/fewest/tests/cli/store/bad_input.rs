//! Wrong tokens, names, uploads and baselines.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::server::{Server, TOKEN, assert_answer};
use super::{PLACES, Team};
use crate::run::wait_until;

fn stored(team: &Team) -> String {
    team.shell("cd served && find . -mindepth 1 ! -name .fewest-server ! -name .fewest-incoming").out
}

#[test]
fn a_wrong_token_or_name_and_a_version_past_the_limit_store_nothing() {
    let team = Team::new().with("FEWEST_READ_TOKEN", "just-looking");
    let server = Server::start(&team, "--max-size 1");
    let url = server.url("synth");
    team.record("old");
    team.exits(2, &format!("push old-results {url}")).says("takes 1 MiB for a version");
    for name in ["..", "../up", "a/../b", "a..b", "%2e%2e", ".fewest-incoming"] {
        team.exits(2, &format!("push old-results {}", server.url(name))).says("cannot name a baseline");
    }
    team.exits(2, &format!("push old-results {}", server.url("a/b"))).says("no further `/`");
    team.exits(2, &format!("push {url} old-results")).says("push DIR URL");
    team.exits(2, &format!("pull old-results {url}")).says("pull URL DIR");
    // That address would lead to this very server, but it is not known to be loopback.
    team.exits(2, &format!("push old-results {}", url.replace("127.0.0.1", "0.0.0.0"))).says("plain HTTP");
    team.exits(2, &format!("pull {} out", url.replace("//", &format!("//me:{TOKEN}@")))).says("no user");
    team.exits(3, &format!("pull {} out", url.replace("http", "https"))).says("no secure connection");

    team.ok("run m.pict -o small -- echo {a}");
    let mut team = team;
    for (token, why) in [("", "needs the server's token"), ("guess", "does not accept"), ("just-looking", "only read")]
    {
        team = team.with("FEWEST_TOKEN", token);
        team.exits(2, &format!("push small {url}")).says(why);
    }
    assert_answer(&server.ask("PUT /synth/versions/1", "Bearer just-looking", 0, b""), 403, "");
    assert_eq!(stored(&team), "");

    let team = team.with("FEWEST_TOKEN", &format!("{TOKEN}\r\n"));
    team.ok(&format!("push small {url}"));
    let team = team.with("FEWEST_TOKEN", "just-looking");
    team.ok(&format!("pull {url} pulled"));
    assert_eq!(team.shell(&format!("grep -rlE 'guess|just-looking|{TOKEN}' .")).out, "");
}

#[test]
fn the_server_itself_refuses_uploads_that_are_not_what_they_claim() {
    let team = Team::new();
    let (server, bearer) = (Server::start(&team, "--max-size 1"), format!("Bearer {TOKEN}"));
    let hash = blake3::hash(b"content");
    let path = format!("/synth/blobs/{hash}");
    assert_answer(&server.put(&path, b"another"), 400, "does not match its hash");
    assert_answer(&server.put(&path, b""), 400, "does not match its hash");
    assert_answer(&server.ask(&format!("PUT {path}"), &bearer, (1 << 20) + 1, b""), 413, "limit");
    assert_answer(&server.ask(&format!("PUT {path}"), "Bearer guess", 7, b"content"), 401, "");
    server.ask(&format!("PUT {path}"), &bearer, 7, b"cont");
    wait_until(|| team.read("server.log").contains("is cut off"));
    for name in ["..", "%2e%2e", "../up", "a..b", ".fewest-incoming", "a\\b", ""] {
        assert!(server.put(&format!("/{name}/blobs/{hash}"), b"content").starts_with("HTTP/1.1 400"), "{name}");
    }
    assert_answer(&server.put("/synth/blobs/..", b"content"), 404, "");
    assert_answer(&server.put("/synth/versions/1", b"{}"), 400, "is damaged");

    team.ok("run m.pict -o results -- echo {a}");
    team.ok("push results share");
    let record = team.read("share/fewest-versions/1.json");
    assert_answer(&server.put("/synth/versions/1", record.as_bytes()), 400, "not uploaded");
    assert_answer(&server.put("/synth/versions/2", record.as_bytes()), 409, "not the next");
    assert_eq!(stored(&team), "");

    let index = serde_json::from_str::<Value>(&record).unwrap()["index"]["hash"].as_str().unwrap().to_owned();
    assert_answer(
        &server.put(&format!("/synth/blobs/{index}"), team.read(&format!("share/blobs/{index}")).as_bytes()),
        201,
        "",
    );
    assert_answer(&server.put("/synth/versions/1", record.as_bytes()), 400, "not uploaded");
    team.exits(2, &format!("pull {} out", server.url("synth"))).says("holds no baseline");
}

/// Rewrites the index of version 1 in `share`, with the hashes and sizes that go with it.
fn forge(team: &Team, record: &str, change: impl FnOnce(&mut Value)) {
    let mut record: Value = serde_json::from_str(record).unwrap();
    let path = format!("share/blobs/{}", record["index"]["hash"].as_str().unwrap());
    let mut index: Value = serde_json::from_str(&team.read(&path)).unwrap();
    change(&mut index);
    let pieces = index["blobs"].as_array().unwrap().iter().flat_map(|own| own["pieces"].as_array().unwrap());
    record["bytes"] = json!(pieces.map(|piece| piece[1]["size"].as_u64().unwrap()).sum::<u64>());
    record["index"] = add_blob(team, &index.to_string());
    team.write("share/fewest-versions/1.json", &record.to_string());
}

fn add_blob(team: &Team, text: &str) -> Value {
    let hash = blake3::hash(text.as_bytes()).to_string();
    team.write(&format!("share/blobs/{hash}"), text);
    json!({"hash": hash, "size": text.len()})
}

#[test]
fn a_baseline_can_neither_write_outside_its_folder_nor_run_a_command() {
    let team = Team::new();
    team.record("old");
    team.ok("push old-results share");
    let (record, outside) = (team.read("share/fewest-versions/1.json"), team.path("outside").display().to_string());
    for name in [
        "../outside",
        &outside,
        "sounds/../../outside",
        "sounds/cause-1-/../x.wav",
        ".fewest-incoming/x",
        "fewest.toml",
    ] {
        forge(&team, &record, |index| index["files"][name] = index["files"]["suite.json"].clone());
        team.exits(2, "pull share pulled").says("no part of results");
    }
    let with_file = |name: &str, text: &str| {
        let blob = add_blob(&team, text);
        forge(&team, &record, |index| {
            index["blobs"].as_array_mut().unwrap().push(json!({"blob": blob, "pieces": [[0, blob]]}));
            index["files"][name] = blob;
        });
    };
    with_file("log.jsonl", &team.read("old-results/log.jsonl").replace("\"hash\":\"", "\"hash\":\"../../../outside"));
    team.exits(2, "pull share pulled").says("share@1 is damaged");
    forge(&team, &record, |index| index["blobs"][0]["pieces"][0][0] = json!(u64::MAX));
    team.exits(2, "pull share pulled").says("does not add up");
    forge(&team, &record, |index| index["version"] = json!(2));
    team.exits(2, "pull share pulled").says("has format 2");
    assert!(!team.path("pulled").exists());

    let command = r#"{"command": ["touch", "outside"], "program": "touch outside","#;
    with_file("fewest-results.json", &team.read("old-results/fewest-results.json").replacen('{', command, 1));
    team.exits(2, "run m.pict --baseline share").says("no command to run");
    team.ok(&format!("run m.pict --program ./old --baseline share {PLACES}"));
    assert!(!team.path("outside").exists());
}

#[test]
fn damage_on_either_side_is_named_and_replaces_nothing() {
    let team = Team::new();
    let server = Server::start(&team, "");
    let url = server.url("synth");
    team.record("old");
    let large = team.shell("find old-results/outputs -size +1000k | head -1").out.trim().to_owned();
    let whole = fs::read(team.path(&large)).unwrap();
    for (content, why) in [(vec![1; whole.len()], "does not match its hash"), (whole[..9].to_vec(), "is cut off")] {
        fs::write(team.path(&large), content).unwrap();
        for place in [&url, "share"] {
            team.exits(3, &format!("push old-results {place}")).says("old-results").says(why);
            team.exits(2, &format!("versions {place}")).says("holds no baseline");
        }
    }
    fs::write(team.path(&large), &whole).unwrap();
    team.ok("run m.pict -o small -- echo {a}");
    team.ok(&format!("push small {url}"));
    team.ok(&format!("push old-results {url}"));

    let (blob, before) = (team.path(&format!("served/synth/blobs/{}", blake3::hash(&whole))), team.files("small"));
    fs::write(&blob, vec![1; whole.len()]).unwrap();
    team.exits(3, &format!("pull {url} small")).says("does not match its hash");
    fs::remove_file(&blob).unwrap();
    team.exits(3, &format!("pull {url} small")).says("it has lost");
    assert_eq!(team.files("small"), before);
    team.ok(&format!("push old-results {url}")).says("is already version 2");
    team.ok(&format!("pull {url} small"));
}

#[test]
fn a_folder_that_is_something_else_is_left_alone() {
    let team = Team::new();
    ["old", "new"].iter().for_each(|name| team.record(name));
    team.shell("mkdir own; echo mine > own/notes");
    team.ok("push old-results share");
    let before = team.files("");
    team.exits(2, "push old-results share@latest").says("names no version");
    team.exits(2, "push old-results own").says("not empty");
    team.exits(2, "push old-results new-results").says("plain folder of results");
    team.exits(2, "push old-results m.pict").says("is a file");
    team.exits(2, "push own share").says("no folder of results");
    team.exits(2, "pull share own").says("not empty");
    team.exits(2, "pull share share").says("not empty");
    team.exits(2, "pull share new-results").says("would be lost");
    assert_eq!(team.files(""), before);
}

/// A server that gives every request the answer that `answer` makes of its first line.
fn mock(answer: impl Fn(&str) -> (u16, String) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let mut lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
            let (status, body) = answer(&head.join(" "));
            let headers = format!("Location: /moved\r\nContent-Type: text/plain\r\nContent-Length: {}", body.len());
            let _ = write!(&stream, "HTTP/1.1 {status} X\r\nConnection: close\r\n{headers}\r\n\r\n{body}");
            lines.for_each(drop);
        }
    });
    url
}

#[test]
fn a_token_follows_no_redirect_takes_no_proxy_and_is_not_echoed() {
    let team = Team::new().with("ALL_PROXY", &mock(|_| (418, "the proxy".to_owned())));
    let moving = mock(|head| (if head.contains("/moved") { 418 } else { 302 }, String::new()));
    team.exits(2, &format!("versions {moving}/synth")).says("no redirect");
    team.exits(2, &format!("versions {}/synth", mock(|head| (400, format!("\x1b[2J{head}"))))).says(":  [2JGET");
    team.exits(2, &format!("versions {}/synth", mock(|_| (200, "<html>".to_owned())))).says("no baseline of");
}

#[test]
fn an_object_store_that_would_overwrite_a_version_is_refused() {
    let careless = mock(|head| (200, if head.starts_with("GET") { "<ListBucketResult/>" } else { "" }.to_owned()));
    let team = Team::new().with("AWS_ACCESS_KEY_ID", "key").with("AWS_SECRET_ACCESS_KEY", "hush");
    let team = team.with("AWS_SESSION_TOKEN", "for-an-hour").with("AWS_ENDPOINT_URL", &careless);
    team.ok("run m.pict -o results -- echo {a}");
    team.exits(2, "push results s3://bucket/synth").says("ignores If-None-Match");
    let echoing = mock(|head| (403, format!("<Error><Code>Denied</Code><!--{head}--></Error>")));
    team.with("AWS_ENDPOINT_URL", &echoing).exits(2, "versions s3://bucket/synth").says("answers Denied");
}

#[test]
fn a_store_that_is_busy_at_first_is_asked_again() {
    let asked = AtomicUsize::new(0);
    let busy = mock(move |_| match asked.fetch_add(1, Ordering::Relaxed) {
        0 | 1 => (503, "<Error><Code>SlowDown</Code></Error>".to_owned()),
        _ => (200, "<ListBucketResult/>".to_owned()),
    });
    let team = Team::new().with("AWS_ACCESS_KEY_ID", "key").with("AWS_SECRET_ACCESS_KEY", "hush");
    team.with("AWS_ENDPOINT_URL", &busy).exits(2, "versions s3://bucket/synth").says("holds no baseline");
}
