//! Single passes, on graphs that are written by hand.

use alloc::format;
use alloc::string::String;

use super::{Pass, cleanup, ranges, values};
use crate::ir::Graph;

/// Asserts that `pass` turns the one graph into the other. Names and exits' descriptions do not count.
#[track_caller]
fn assert_turns(pass: Pass, before: &str, after: &str) {
    let mut graph = Graph::parse(before);
    assert_eq!(graph.verify(), Ok(()));
    pass(&mut graph);
    assert_eq!(graph.verify(), Ok(()));
    assert_eq!(format!("{graph:#}"), format!("{:#}", Graph::parse(after)));
}

#[test]
fn a_printed_graph_can_be_read_again() {
    let text = "b0:\n  n0 = Load I32 Length Heap(16, -4)\n  Jump(b1, [0])\nb1[n1]:\n  \
        n2 = Checked(Add, n1, 1, x0)\n  Branch(Test(Less, n2, n0), b2, b3)\nb2:\n  Jump(b1, [n2])\nb3 cold:\n  \
        Exit(x0)\nx0: Bail at 0 of the frame at 0, r4 = Payload(Int, n1)\n";
    assert_eq!(format!("{}", Graph::parse(text)), text);
}

fn load_twice(between: &str, second: &str) -> String {
    format!(
        "b0:
          n0 = Load I32 Frame Frame(32)
          n1 = Load I64 Property Heap(n0, 16)
          {between}
          {second}"
    )
}

#[test]
fn a_load_is_reused_only_while_nothing_can_have_changed_it() {
    let (again, reused) = ("n2 = Load I64 Property Heap(n0, 16)\nReturn(n2)", "Return(n1)");
    for between in
        ["Store I64 Property Heap(n0, 24), n1", "Store I64 Element Indexed(n0, 0, Eight), n1", "IsolatedCall"]
    {
        assert_turns(values::number_values, &load_twice(between, again), &load_twice(between, reused));
    }
    for between in ["Store I64 Property Heap(64, 16), n1", "Step"] {
        assert_turns(values::number_values, &load_twice(between, again), &load_twice(between, again));
    }
}

#[test]
fn a_test_is_decided_by_the_branch_that_leads_to_it() {
    let graph = |guard| {
        format!(
            "b0:
              n0 = Load I32 Frame Frame(32)
              Branch(Test(Less, n0, 5), b1, b2)
            b1:
              {guard}
              Return(0x1)
            b2:
              Return(0x2)"
        )
    };
    assert_turns(values::number_values, &graph("Guard(Test(Less, n0, 5), x0)"), &graph(""));
}

#[test]
fn a_step_below_a_bound_needs_no_overflow_check() {
    let graph = |comparison, step| {
        format!(
            "b0:
              n0 = Load I32 Frame Frame(32)
              n1 = Load I32 Frame Frame(40)
              Guard(Test({comparison}, n0, n1), x0)
              n2 = {step}
              n3 = Box(Int, n2)
              Return(n3)"
        )
    };
    let (checked, unchecked) = ("Checked(Add, n0, 1, x0)", "Binary(Add, n0, 1)");
    assert_turns(ranges::remove_checks, &graph("Less", checked), &graph("Less", unchecked));
    assert_turns(ranges::remove_checks, &graph("LessOrEqual", checked), &graph("LessOrEqual", checked));
}

#[test]
fn a_value_that_only_an_exit_needs_is_kept() {
    let graph =
        |unused| format!("b0:\nn0 = Load I32 Frame Frame(32)\n{unused}\nExit(x0)\nx0: r4 = Payload(Int, n0)");
    assert_turns(cleanup::remove_dead_code, &graph("n1 = Binary(Mul, n0, n0)"), &graph(""));
}
