//! Running a child process under a time limit, and cleaning up after the offload runtime.

use std::fs::{self, File};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use wait_timeout::ChildExt;

use crate::{Failure, Result};

/// The host plugin writes each image that it loads to a file whose name starts like this,
/// whatever `TMPDIR` says, and never removes it.
const IMAGE_PREFIX: &str = "/tmp/tmpfile_";

/// How a process ended, and what it printed.
#[derive(Debug)]
pub struct Outcome {
    /// The command, for messages.
    pub command: String,
    /// Its exit status.
    pub status: ExitStatus,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl Outcome {
    /// Fails unless the exit status is 0.
    pub fn success(self) -> Result<Self> {
        self.require(self.status.success(), "exit status 0")?;
        Ok(self)
    }

    /// Fails unless `holds`, with a message that shows what was `expected` and all the output.
    pub fn require(&self, holds: bool, expected: &str) -> Result {
        let Self { command, status, stdout, stderr } = self;
        if holds {
            return Ok(());
        }
        Err(Failure::new(format!("expected {expected}\n{command}\n{status}\n{stdout}{stderr}")))
    }
}

/// [`run_within`] two minutes, which only a process that hangs reaches.
pub fn run(command: &mut Command) -> Result<Outcome> {
    run_within(command, Duration::from_secs(120))
}

/// Runs `command` to its end, whatever its exit status, and fails if that takes over `limit`.
///
/// `OMP_TARGET_OFFLOAD` is `mandatory` unless the command sets or removes it: otherwise a program
/// with a bad image would pass on the host. The images that the process leaves are removed.
pub fn run_within(command: &mut Command, limit: Duration) -> Result<Outcome> {
    if command.get_envs().all(|(name, _)| name != "OMP_TARGET_OFFLOAD") {
        command.env("OMP_TARGET_OFFLOAD", "mandatory");
    }
    let shown = format!("{command:?}");

    let folder = tempfile::tempdir()?;
    let [stdout, stderr, loads] = ["stdout", "stderr", "loads"].map(|f| folder.path().join(f));
    fs::create_dir(&loads)?;
    // The loader's log tells this process's images from those of others, even after a crash.
    let mut child = command
        .env("LD_DEBUG", "files")
        .env("LD_DEBUG_OUTPUT", loads.join("log"))
        .stdin(Stdio::null())
        .stdout(File::create(&stdout)?)
        .stderr(File::create(&stderr)?)
        .spawn()
        .map_err(|error| Failure::new(format!("{shown}: {error}; `make test` sets it up")))?;
    let in_time = child.wait_timeout(limit)?.is_some();
    if !in_time {
        child.kill()?;
    }
    let status = child.wait()?;

    let text = |path| fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    for log in fs::read_dir(loads)? {
        remove_images_named_in(&text(log?.path())?);
    }
    let outcome = Outcome { command: shown, status, stdout: text(stdout)?, stderr: text(stderr)? };
    outcome.require(in_time, &format!("an end within {limit:?}"))?;
    Ok(outcome)
}

/// Removes the files of the images that are loaded in this process. They stay usable.
pub fn remove_loaded_images() -> Result {
    remove_images_named_in(&fs::read_to_string("/proc/self/maps")?);
    Ok(())
}

fn remove_images_named_in(text: &str) {
    for image in text.split_whitespace().filter(|word| word.starts_with(IMAGE_PREFIX)) {
        // An image is named many times, and only the first removal finds it.
        let _ = fs::remove_file(image);
    }
}
