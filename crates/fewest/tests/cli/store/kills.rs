//! Pushes and pulls while the server is killed or the connection breaks.

use std::collections::{BTreeMap, BTreeSet};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use super::Team;
use super::relay::Relay;
use super::server::Server;
use crate::Ran;

const CLIENTS: usize = 32;
const KILLS: usize = 200;

/// Clients share baselines, so that they also get in each other's way.
const BASELINES: usize = 8;

/// What a folder holds, apart from the note of where it came from.
fn content(team: &Team, folder: &str) -> String {
    format!("{:?}", Vec::from_iter(team.files(folder).into_iter().filter(|file| file.0 != "fewest-origin.json")))
}

/// A relay whose server gets `kill -9` and a successor at some of the moments when a push is sending.
fn deadly_relay(team: &Arc<Team>, server: &Arc<Mutex<Option<Server>>>, kills: &Arc<AtomicUsize>) -> Relay {
    let (team, kills, victim, server) = (Arc::downgrade(team), kills.clone(), server.clone(), server.clone());
    let (moments, next_kill) = (AtomicUsize::new(0), AtomicUsize::new(1));
    let tap = move |bytes: &[u8], is_up: bool| {
        // A part of an upload, or the word that one is done, which the client has yet to hear.
        let is_sending = is_up && !bytes.starts_with(b"GET ") && !bytes.starts_with(b"HEAD ");
        if is_sending || bytes.starts_with(b"HTTP/1.1 201") {
            let mut server = victim.lock().unwrap();
            if moments.fetch_add(1, SeqCst) == next_kill.load(SeqCst) && kills.load(SeqCst) < KILLS {
                drop(server.take());
                *server = Some(Server::start(&team.upgrade().unwrap(), ""));
                next_kill.fetch_add(1 + kills.fetch_add(1, SeqCst) * 37 % 97, SeqCst);
                return false;
            }
        }
        true
    };
    let connect = move || {
        let server = server.lock().unwrap();
        TcpStream::connect(&server.as_ref().unwrap().address).unwrap()
    };
    Relay::new(connect, Arc::new(tap))
}

#[test]
#[ignore = "takes a while"]
fn acknowledged_versions_are_whole_and_no_partial_one_is_seen_though_the_server_is_killed_200_times() {
    let (team, kills) = (Arc::new(Team::new()), Arc::new(AtomicUsize::new(0)));
    team.script("t", "echo $1 $2; head -c $(($2 * 60000)) /dev/urandom");
    let server = Arc::new(Mutex::new(Some(Server::start(&team, ""))));
    let relay = deadly_relay(&team, &server, &kills);
    let (offered, acknowledged, seen) = (Mutex::new(BTreeSet::new()), Mutex::new(Vec::new()), Mutex::new(Vec::new()));
    let client = |own: usize| {
        let baseline = own % BASELINES;
        // The network may fail, and a push may lose a race. Nothing else may go wrong.
        let number = |words: String| {
            let ran = Ran::from(team.command(&words).output().unwrap());
            let is_excused = ["cannot reach", "lost the connection", "someone else has pushed", "holds no baseline"];
            assert!(ran.code == Some(0) || is_excused.iter().any(|why| ran.err.contains(why)), "{words}: {ran:?}");
            (ran.code == Some(0)).then(|| (baseline, ran.json()["number"].as_u64().unwrap()))
        };
        for round in (0..).take_while(|_| kills.load(SeqCst) < KILLS) {
            let (folder, url) = (format!("results-{own}-{round}"), relay.url(&format!("b{baseline}")));
            team.ok(&format!("run m.pict -t 1 -j 1 -o {folder} -- ./t {folder} {{a}}"));
            let pushed = content(&team, &folder);
            offered.lock().unwrap().insert(pushed.clone());
            let version = number(format!("push {folder} {url} --json"));
            acknowledged.lock().unwrap().extend(version.map(|version| (version, pushed)));
            let version = number(format!("pull {url} pulled-{own} --json"));
            seen.lock().unwrap().extend(version.map(|version| (version, content(&team, &format!("pulled-{own}")))));
        }
    };
    thread::scope(|scope| (0..CLIENTS).for_each(|own| _ = scope.spawn(move || client(own))));

    let last = server.lock().unwrap().take().unwrap();
    let mut stored = BTreeMap::new();
    for baseline in (0..BASELINES).filter(|own| team.path(&format!("served/b{own}/fewest-versions/1.json")).exists()) {
        let url = last.url(&format!("b{baseline}"));
        for number in 1..=team.ok(&format!("versions {url} --json")).json()["versions"][0]["number"].as_u64().unwrap() {
            team.ok(&format!("pull {url}@{number} final-{baseline}"));
            stored.insert((baseline, number), content(&team, &format!("final-{baseline}")));
        }
    }
    let [acknowledged, seen] = [acknowledged, seen].map(|own| own.into_inner().unwrap());
    let offered = offered.into_inner().unwrap();
    assert!(stored.values().all(|version| offered.contains(version)), "a version is not what someone pushed");
    assert!(acknowledged.iter().chain(&seen).all(|(version, content)| stored[version] == *content));
    assert!(!acknowledged.is_empty() && !seen.is_empty());
    let counts = [offered.len(), acknowledged.len(), stored.len(), seen.len()];
    println!("{KILLS} kills; pushes, acknowledged, versions, pulls: {counts:?}");
}

#[test]
fn a_push_whose_acknowledgement_is_lost_makes_one_version_and_a_broken_pull_goes_on() {
    let team = Team::new();
    let server = Server::start(&team, "");
    let (is_committing, breaks, down) = (AtomicBool::new(false), Arc::new(AtomicUsize::new(0)), AtomicUsize::new(0));
    let (address, broken) = (server.address.clone(), breaks.clone());
    let tap = move |bytes: &[u8], is_up: bool| {
        is_committing.fetch_or(bytes.starts_with(b"PUT /synth/versions"), SeqCst);
        let is_lost = match is_up {
            true => false,
            false if broken.load(SeqCst) == 0 => is_committing.load(SeqCst),
            false => (1..=bytes.len()).contains(&500_000_usize.saturating_sub(down.fetch_add(bytes.len(), SeqCst))),
        };
        broken.fetch_add(usize::from(is_lost), SeqCst);
        !is_lost
    };
    let url = Relay::new(move || TcpStream::connect(&address).unwrap(), Arc::new(tap)).url("synth");
    team.record("old");
    team.ok(&format!("push old-results {url}")).says("is now version 1");
    team.ok(&format!("pull {url} pulled")).says("version 1");
    assert_eq!((team.files("pulled"), breaks.load(SeqCst)), (team.files("old-results"), 2));
}
