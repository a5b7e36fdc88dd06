//! A short, seeded run of the differential fuzzer. CI runs a longer one.

use std::process::Command;

/// Whether the fuzzer found nothing, and what it printed.
fn fuzz(arguments: &[&str]) -> (bool, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_differential")).args(arguments).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    (output.status.success(), String::from_utf8(output.stdout).unwrap())
}

/// The number before `label` in the summary.
fn count(report: &str, label: &str) -> u32 {
    let summary = report.lines().last().unwrap();
    summary.split(label).next().unwrap().split_whitespace().last().unwrap().parse().unwrap()
}

#[test]
fn generated_programs_do_the_same_in_every_configuration() {
    let (is_clean, report) = fuzz(&["--count=40"]);
    assert!(is_clean, "{report}");
    assert!(count(&report, "compiled") >= 30, "{report}");
}

#[test]
fn a_broken_guard_is_found_and_shrunk() {
    for fault in ["--only=broken-overflow", "--only=broken-bounds"] {
        let (is_clean, report) = fuzz(&["--count=200", fault]);
        assert!(!is_clean && count(&report, "findings") == 1, "{report}");
        assert!(report.contains("// Shrunk") && report.len() < 2000, "{report}");
    }
}
