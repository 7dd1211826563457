//! `fewest serve` on loopback. Its figures need Linux.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};

/// For `env`, which hands it to a client.
pub const TOKEN: &str = "FEWEST_TOKEN=benchmark";

/// The unit of the times in `/proc`, which Linux fixes.
const TICKS_A_SECOND: f64 = 100.0;

/// A server for the folder `served`, which ends when this is dropped.
pub struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Server {
    /// Also gives the address of a baseline.
    pub fn start(fewest: &Path) -> Result<(Server, String)> {
        let mut command = Command::new("env");
        command.arg(TOKEN).arg(fewest).args(["serve", "--dir", "served", "--listen", "0"]);
        let mut server = Server(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?);
        let url =
            server.0.stdout.as_mut().and_then(|out| BufReader::new(out).lines().next()).context("no server")??;
        Ok((server, url + "/baseline"))
    }

    /// The most memory that it has held.
    pub fn peak_megabytes(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.id()))?;
        let peak = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1).context("no VmHWM")?;
        Ok(peak.parse::<f64>()? * 1024.0 / 1e6)
    }

    /// Its user and system seconds so far.
    pub fn cpu(&self) -> Result<f64> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.0.id()))?;
        let fields = stat.rsplit_once(')').context("no name in stat")?.1.split_whitespace();
        Ok(fields.skip(11).take(2).map(str::parse::<f64>).sum::<Result<f64, _>>()? / TICKS_A_SECOND)
    }
}
