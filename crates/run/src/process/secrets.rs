//! The secrets of stores of baselines. A target that printed its environment would put them into its results.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

const TOKENS: [&str; 2] = ["FEWEST_TOKEN", "FEWEST_READ_TOKEN"];
const S3_CREDENTIALS: [&str; 3] = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];

static USES_S3: AtomicBool = AtomicBool::new(false);

/// Says that S3's credentials are set for a store. Until then they are taken to be meant for the target.
pub fn reserve_s3_credentials() {
    USES_S3.store(true, Ordering::Relaxed);
}

/// Keeps a command from inheriting the secrets.
pub fn withhold_secrets(command: &mut Command) {
    let secrets = TOKENS.iter().chain(S3_CREDENTIALS.iter().filter(|_| USES_S3.load(Ordering::Relaxed)));
    // Any removal makes each start copy the whole environment.
    for name in secrets.filter(|name| std::env::var_os(name).is_some()) {
        command.env_remove(name);
    }
}
