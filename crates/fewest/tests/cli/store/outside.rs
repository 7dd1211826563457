//! Real programs beside ours: SeaweedFS for S3, nginx for HTTPS, and the recipes in examples/ci.

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::process::Command;

use super::server::{Process, Server, TOKEN};
use super::{PLACES, Team};
use crate::run::wait_until;

const TEAMS: &str = include_str!("../../../../../docs/reference/teams.md");
const GITHUB: &str = include_str!("../../../../../examples/ci/github.yml");
const GITLAB: &str = include_str!("../../../../../examples/ci/gitlab.yml");

/// Where .ci/teams.sh puts them.
const TOOLS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/teams/bin");

/// The first block of code after a heading.
fn block(heading: &str) -> &'static str {
    let after = TEAMS.split_once(&format!("# {heading}\n")).unwrap().1;
    after.split("```").nth(1).unwrap().split_once('\n').unwrap().1
}

/// Free ports on a loopback address that nothing else binds, so they stay free for a program that cannot take port 0.
fn own_ports<const N: usize>(test: u32) -> (String, [u16; N]) {
    let host = std::net::Ipv4Addr::from(127 << 24 | test << 22 | std::process::id()).to_string();
    let listeners = [(); N].map(|()| TcpListener::bind((&*host, 0)).unwrap());
    let ports = listeners.each_ref().map(|listener| listener.local_addr().unwrap().port());
    // A process that another test is starting holds a copy of each socket for a moment.
    drop(listeners);
    wait_until(|| ports.iter().all(|&port| TcpStream::connect((&*host, port)).is_err()));
    (host, ports)
}

fn start(team: &Team, program: &str, words: &str, is_ready: impl Fn() -> bool) -> Process {
    let log = File::create(team.path(&format!("{program}.log"))).unwrap();
    let mut command = Command::new(format!("{TOOLS}/{program}"));
    command.args(words.split_whitespace()).current_dir(team.path("")).env_clear();
    let mut process = Process(command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap());
    wait_until(|| {
        assert_eq!(process.0.try_wait().unwrap(), None, "{}", team.read(&format!("{program}.log")));
        is_ready()
    });
    process
}

#[test]
#[ignore = "needs .ci/teams.sh"]
fn a_baseline_lives_in_an_s3_compatible_store() {
    let (host, ports) = own_ports::<8>(1);
    let endpoint = format!("http://{host}:{}", ports[6]);
    let team = Team::new().with("AWS_ACCESS_KEY_ID", "key").with("AWS_SECRET_ACCESS_KEY", "hush-hush");
    let team = team.with("AWS_ENDPOINT_URL", &endpoint);
    let credentials = r#""credentials": [{"accessKey": "key", "secretKey": "hush-hush"}]"#;
    team.write("s3.json", &format!(r#"{{"identities": [{{"name": "team", {credentials}, "actions": ["Admin"]}}]}}"#));
    fs::create_dir(team.path("seaweed")).unwrap();
    let parts = ["master", "volume", "filer", "s3"].iter().zip(ports.chunks(2));
    let ports: String =
        parts.map(|(part, own)| format!(" -{part}.port={} -{part}.port.grpc={}", own[0], own[1])).collect();
    let flags = "-master.peers=none -master.telemetry=false -master.volumeSizeLimitMB=64 -volume.max=30 \
                 -volume.minFreeSpace=0 -filer.localSocket=filer.sock -s3 -s3.localSocket=s3.sock -s3.port.iceberg=0";
    let words = format!("server -dir=seaweed -ip={host} -ip.bind={host} -s3.config=s3.json {flags}{ports}");
    let curl = "curl -sf --noproxy '*' --aws-sigv4 aws:amz:us-east-1:s3 -u key:hush-hush -X PUT -d '' \
                -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD'";
    let make_bucket = format!("sleep 0.1; {curl} {endpoint}/bucket; {curl} {endpoint}/bucket/ready");
    let _seaweed = start(&team, "weed", &words, || team.shell(&make_bucket).code == Some(0));

    team.live_through("s3://bucket/team/synth");
    team.race("s3://bucket/race");
    team.script("keys", "echo $AWS_ACCESS_KEY_ID $AWS_SECRET_ACCESS_KEY > keys-seen");
    team.exits(1, &format!("run m.pict --program ./keys -j 1 --baseline s3://bucket/team/synth {PLACES}"));
    assert_eq!(team.read("keys-seen"), "\n");
    team.exits(2, "push old-results s3://absent/synth").says("make the bucket first");
    team.with("AWS_SECRET_ACCESS_KEY", "wrong-key").exits(2, "pull s3://bucket/race out").says("check the keys");
}

#[test]
#[ignore = "needs .ci/teams.sh"]
fn a_baseline_lives_behind_the_documented_proxy() {
    let (team, (host, [port])) = (Team::new(), own_ports(2));
    let server = Server::start(&team, "");
    let key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test";
    let extensions = format!("-addext subjectAltName=IP:{host} -addext basicConstraints=critical,CA:FALSE");
    assert_eq!(team.shell(&format!("openssl req -x509 {key} {extensions}")).code, Some(0));
    let site = block("HTTPS through a proxy").replace("443", &format!("{host}:{port}")).replace("/etc/ssl/fewest/", "");
    let site = site.replace("127.0.0.1:8750", &server.address).replace("location /", "location /under/");
    let paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {kind};"));
    let main = "user root; daemon off; master_process off; pid nginx.pid; error_log stderr; events {}";
    team.write("nginx.conf", &format!("{main} http {{ access_log access.log; {} {site} }}", paths.concat()));
    let _nginx = start(&team, "nginx", "-p . -e stderr -c nginx.conf", || TcpStream::connect((&*host, port)).is_ok());

    let url = format!("https://{host}:{port}/under/synth");
    team.exits(3, &format!("versions {url}")).says("no secure connection");
    team.with("SSL_CERT_FILE", "cert.pem").live_through(&url);
}

#[test]
#[ignore = "needs .ci/teams.sh"]
fn actionlint_accepts_the_workflow() {
    let team = Team::new();
    team.write("fewest.yml", GITHUB);
    let ran = team.shell(&format!("'{TOOLS}/actionlint' fewest.yml"));
    assert_eq!(ran.code, Some(0), "{ran:?}");
}

#[test]
fn the_lines_of_both_recipes_find_a_cause_and_accept_it() {
    for recipe in [GITHUB, GITLAB] {
        let team = Team::new();
        let server = Server::start(&team, "");
        let url = server.url("synth");
        team.write(
            "fewest.toml",
            "command = ['build/app', '{a}', '{b}']\n[parameters]\na = [1, 2, 3]\nb = [1, 2, 3]\n",
        );
        team.shell("mkdir -p build/bin; ln -s \"$0\" build/bin/fewest; touch pinned.env");
        team.script("build/app", "echo $*");
        team.ok("run fewest.toml -o first");
        team.ok(&format!("push first {url}"));
        team.script("build/app", "echo $*; [ $1 != 2 ] || kill -ABRT $$");

        let lines = recipe.lines().filter(|line| line.contains("build/bin/fewest"));
        for line in lines.map(|line| line.trim().trim_start_matches("- ").trim_start_matches("run: ")) {
            for index in 1..=if line.contains("--shard") { 3 } else { 1 } {
                let job =
                    format!("INDEX={index} COUNT=3 CI_NODE_INDEX={index} CI_NODE_TOTAL=3 GITHUB_OUTPUT=pinned.env");
                let ran =
                    team.shell(&format!("export {job} FEWEST_TOKEN={TOKEN} BASELINE={url}; . ./pinned.env; {line}"));
                assert_eq!(ran.code, Some(i32::from(line.contains("shrink"))), "{line}: {ran:?}");
            }
        }
        assert!(team.read("results/report.json").contains(r#""causes":[{"values":{"a":2}"#));
        assert!(team.path("report.html").exists());
        assert_eq!(team.ok(&format!("versions {url}")).out.lines().count(), 2);
    }
}
