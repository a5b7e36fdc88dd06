//! The command under the limits and the signals of a process.

use std::io::{BufRead, BufReader};

use crate::{Sandbox, finish};

#[cfg(unix)]
const HOT_LOOP: &str = "let sum = 0; for (let n = 0; n < 1e5; n++) sum += n; print(sum)";

#[cfg(unix)]
fn run_limited(resource: libc::c_int, bytes: libc::rlim_t, arguments: &[&str]) -> crate::Ended {
    use std::os::unix::process::CommandExt;

    let sandbox = Sandbox::with(&[]);
    let (mut command, limit) =
        (sandbox.command(arguments), libc::rlimit { rlim_cur: bytes, rlim_max: bytes });
    // SAFETY: the closure makes one system call.
    unsafe {
        command.pre_exec(move || match libc::setrlimit(resource as _, &raw const limit) {
            0 => Ok(()),
            _ => Err(std::io::Error::last_os_error()),
        })
    };
    finish(command, b"")
}

#[test]
#[cfg(unix)]
fn limits_on_files_and_address_space_leave_the_jit_on() {
    for (resource, bytes) in
        [(libc::RLIMIT_FSIZE, 0), (libc::RLIMIT_AS, 300 << 20), (libc::RLIMIT_AS, 3400 << 20)]
    {
        let ended = run_limited(resource as _, bytes, &["--stats", "--no-background-jit", "-e", HOT_LOOP]);
        assert_eq!((ended.status, &*ended.stdout), (0, "4999950000\n"), "{ended:?}");
        assert!(
            ended.stderr.starts_with('{') && !ended.stderr.contains("\"optimized_functions\":0"),
            "{ended:?}"
        );
    }
}

#[test]
#[cfg(all(unix, target_arch = "x86_64"))]
fn a_code_space_that_does_not_fit_is_reported() {
    let ended =
        run_limited(libc::RLIMIT_AS as _, 2270 << 20, &["--memory-limit=2G", "--stats", "-e", HOT_LOOP]);
    assert!(
        ended.stdout == "4999950000\n" && !ended.stderr.contains("\"optimized_functions\":0"),
        "{ended:?}"
    );
    ended.failed(0, &["warning", "threaded code"]);
}

#[test]
fn a_line_is_written_before_the_script_goes_on() {
    let sandbox = Sandbox::with(&[]);
    let mut child =
        sandbox.command(&["--timeout=2m", "-e", "console.log('started'); for (;;);"]).spawn().unwrap();
    let first_line = BufReader::new(child.stdout.take().unwrap()).lines().next();
    child.kill().unwrap();
    let status_when_killed = cfg!(windows).then_some(1);
    assert_eq!(
        (&*first_line.unwrap().unwrap(), child.wait().unwrap().code()),
        ("started", status_when_killed)
    );
}

#[test]
fn a_time_zone_is_known_or_is_reported() {
    let in_zone = |zone: &str| {
        let sandbox = Sandbox::with(&[("zones/UTC", b"TZif")]);
        let mut command = sandbox.command(&["-e", "print(new Date(0).getHours())"]);
        command.env("TZ", zone).env("TZDIR", "zones");
        finish(command, b"")
    };
    in_zone("Asia/Tokyo").printed("9\n");
    in_zone("").printed("0\n");
    in_zone("Mars/Olympus_Mons").failed(0, &["TZ=Mars/Olympus_Mons is not a known time zone"]);
}
