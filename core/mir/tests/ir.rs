//! The verifier and the printer.

use ferrite_js_mir::{
    Access, Address, BinaryOp, Block, CheckedOp, Comparison, Condition, Function, Type, VerifyError,
};

#[test]
fn a_side_block_sees_only_what_precedes_all_its_guards() {
    for uses_late_value in [false, true] {
        let mut f = Function::default();
        let (side, early) = (f.block(), f.load(Access::I32, Address::frame(0)));
        let late = f.checked(CheckedOp::Add, early, early, side);
        f.guard(Condition::new(Comparison::Less, early, late), side);
        f.exit(0);
        f.switch_to(side);
        f.store(Access::I32, Address::frame(0), if uses_late_value { late } else { early });
        f.exit(1);
        assert_eq!(f.verify().err(), uses_late_value.then_some(VerifyError::NotDominated(late)));
    }
}

#[test]
fn operands_must_have_the_right_types() {
    let mut f = Function::default();
    let (narrow, wide) = (f.i32(1), f.i64(1));
    let sum = f.binary(BinaryOp::Add, wide, narrow);
    f.ret(sum);
    assert_eq!(f.verify(), Err(VerifyError::BadOperands(sum)));
}

#[test]
fn edges_must_match_their_targets() {
    let with_target = |enter: fn(&mut Function, Block)| {
        let mut f = Function::default();
        let target = f.block();
        let parameter = f.parameter(target, Type::I64);
        enter(&mut f, target);
        f.switch_to(target);
        f.ret(parameter);
        (f.verify(), target)
    };
    assert_eq!(with_target(|_, _| {}).0, Err(VerifyError::Unterminated(Block::ENTRY)));
    assert_eq!(with_target(|f, target| f.jump(target, &[])).0, Err(VerifyError::BadTerminator(Block::ENTRY)));
    assert_eq!(with_target(|f, _| f.jump(Block::ENTRY, &[])).0, Err(VerifyError::BadTarget(Block::ENTRY)));
    let (outcome, target) = with_target(|f, target| {
        f.invalidation_point(target);
        f.exit(0);
    });
    assert_eq!(outcome, Err(VerifyError::BadTarget(target)));
}

#[test]
fn a_value_kept_from_another_function_is_caught() {
    let stale = Function::default().i64(1);
    let mut f = Function::default();
    f.ret(stale);
    assert_eq!(f.verify(), Err(VerifyError::Foreign(Block::ENTRY)));
}

#[test]
fn a_function_prints_with_its_constants_in_place() {
    let mut f = Function::default();
    let (side, next) = (f.exit_block(7), f.block());
    let parameter = f.parameter(next, Type::I32);
    let (count, step) = (f.load(Access::U8, Address::frame(-8)), f.untrusted_i32(-3));
    let sum = f.checked(CheckedOp::Add, count, step, side);
    f.jump(next, &[sum]);
    f.switch_to(next);
    let boxed = f.pack(0xFFFF_FF81, parameter);
    f.ret(boxed);
    let expected = "\
Lazy Entry
b0:
  v1: I32 = LoadU8 [Frame-8]
  v3: I32 = CheckedAdd v1, untrusted -3 else b1
  Jump b2(v3)
b1: cold
  Exit 7
b2(v0: I32):
  v4: I64 = Pack 0xffffff81, v0
  Return v4
";
    assert_eq!(f.to_string(), expected);
}
