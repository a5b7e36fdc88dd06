//! Each operation alone, on every pair of edge values, with its operands in memory and as constants.

use ferrite_js_mir::Type::{F64, I32, I64};
use ferrite_js_mir::{
    Access, Address, BinaryOp, CheckedOp, Comparison, Condition, Function, Kind, Tier, Type, UnaryOp, Value,
};

use crate::generator::{ACCESSES, TRUNCATE_LIMIT, UNARY_OPS, whole};
use crate::trial::World;
use crate::{Failure, Kit};

fn edge_values(ty: Type) -> Vec<u64> {
    let integers = [0, 1, -1, 31, 32, 64, 255, 46341, i32::MAX.into(), i32::MIN.into(), i64::MAX, i64::MIN];
    let floats = [0.0, -0.0, 1.0, -1.5, 0.1, f64::NAN, f64::INFINITY, 2f64.powi(63), -3e9, 5e-324];
    match ty {
        I32 => integers[..10].iter().map(|&value| u64::from(value as u32)).collect(),
        I64 => integers.map(i64::cast_unsigned).into(),
        F64 => floats.map(f64::to_bits).into(),
    }
}

/// Doubles on either side of each step in rounding and in wrapping to 32 bits.
fn rounding_edges() -> impl Iterator<Item = f64> {
    let powers = [-1, 0, 1, 31, 32, 51, 52, 53, 62, 63, 64, 83, 84, 116, 1023].map(|power| 2f64.powi(power));
    let around = |power: f64| [power.next_down(), power, power.next_up(), power + 0.5, power * 1.2345];
    powers.into_iter().flat_map(around).chain([f64::INFINITY]).flat_map(|number| [number, -number])
}

fn check_rounding(kit: &mut Kit<'_>, tier: Tier, op: UnaryOp) -> Result<(), Failure> {
    kit.case(format_args!("{op:?} at its edges"), |trial| {
        let mut f = Function::new(Kind::Entry, tier);
        let number = f.load(Access::F64, Address::frame(0));
        let result = f.unary(op, number);
        return_bits(&mut f, result);
        let index = trial.add(f, None)?;
        let mut world = World::default();
        for number in rounding_edges().filter(|&number| is_defined(op, number.to_bits())) {
            world.heap[World::FRAME_START..][..8].copy_from_slice(&number.to_ne_bytes());
            trial.compare(index, &world)?;
        }
        Ok(())
    })
}

fn is_defined(op: UnaryOp, bits: u64) -> bool {
    op != UnaryOp::Truncate || f64::from_bits(bits).abs() < TRUNCATE_LIMIT
}

/// Returns a value's bits, with all NaNs alike.
fn return_bits(f: &mut Function, value: Value) {
    let bits = match f.type_of(value) {
        I32 => f.unary(UnaryOp::ZeroExtend, value),
        I64 => value,
        F64 => {
            let (bits, nan) = (f.unary(UnaryOp::FloatToBits, value), f.i64(-1));
            f.select(Condition::new(Comparison::FloatOrdered, value, value), bits, nan)
        }
    };
    f.ret(bits);
}

struct Operation<'a> {
    name: String,
    types: [Type; 2],
    accepts: fn(Type, u64) -> bool,
    build: &'a dyn Fn(&mut Function, Value, Value) -> Value,
}

impl Operation<'_> {
    fn check(&self, kit: &mut Kit<'_>, tier: Tier) -> Result<(), Failure> {
        let lefts = edge_values(self.types[0]);
        let mut rights = edge_values(self.types[1]);
        rights.retain(|&right| (self.accepts)(self.types[1], right));
        let mut variants = vec![[None, None]];
        variants.extend(lefts.iter().step_by(3).map(|&left| [Some(left), None]));
        variants.extend(rights.iter().map(|&right| [None, Some(right)]));
        kit.case(format_args!("{} on {:?}", self.name, self.types), |trial| {
            let mut world = World::default();
            for constants in variants {
                let index = trial.add(self.function(tier, constants), None)?;
                for &left in &lefts[..if constants[0].is_some() { 1 } else { lefts.len() }] {
                    for &right in &rights[..if constants[1].is_some() { 1 } else { rights.len() }] {
                        for (side, bits) in [left, right].into_iter().enumerate() {
                            let place = &mut world.heap[World::FRAME_START + 8 * side..];
                            match self.types[side] {
                                I32 => place[..4].copy_from_slice(&(bits as u32).to_ne_bytes()),
                                _ => place[..8].copy_from_slice(&bits.to_ne_bytes()),
                            }
                        }
                        trial.compare(index, &world)?;
                    }
                }
            }
            Ok(())
        })
    }

    fn function(&self, tier: Tier, constants: [Option<u64>; 2]) -> Function {
        let mut f = Function::new(Kind::Entry, tier);
        let [lhs, rhs] = [0, 1].map(|side| match constants[side] {
            Some(bits) => f.constant(self.types[side], bits, true),
            None => f.load(whole(self.types[side]), Address::frame(8 * side as i32)),
        });
        let result = (self.build)(&mut f, lhs, rhs);
        return_bits(&mut f, result);
        f
    }
}

pub fn check(kit: &mut Kit<'_>, tier: Tier) -> Result<(), Failure> {
    use BinaryOp::*;
    use UnaryOp::{FloatCeil, FloatFloor, FloatTrunc, ToInt32, Truncate};
    for op in [Truncate, ToInt32, FloatFloor, FloatCeil, FloatTrunc] {
        check_rounding(kit, tier, op)?;
    }
    let any: fn(Type, u64) -> bool = |_, _| true;
    let mut check = |name, types, accepts, build: &dyn Fn(&mut Function, Value, Value) -> Value| {
        Operation { name, types, accepts, build }.check(kit, tier)
    };
    for ty in [I32, I64, F64] {
        for op in UNARY_OPS.into_iter().filter(|op| op.accepts(ty)) {
            let accepts = if op == Truncate { |_, bits| is_defined(Truncate, bits) } else { any };
            check(format!("{op:?}"), [ty, ty], accepts, &|f, _, operand| f.unary(op, operand))?;
        }
        let ops =
            [Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Sar, FloatAdd, FloatSub, FloatMul, FloatDiv];
        for op in ops.into_iter().filter(|op| op.is_float() == (ty == F64)) {
            let is_divisor =
                |ty, bits| bits != 0 && bits != if ty == I32 { u32::MAX.into() } else { u64::MAX };
            let accepts = if matches!(op, Div | Rem) { is_divisor } else { any };
            let types = [ty, if op.is_shift() { I32 } else { ty }];
            check(format!("{op:?}"), types, accepts, &|f, lhs, rhs| f.binary(op, lhs, rhs))?;
        }
        for &kind in Comparison::ALL.iter().filter(|kind| kind.is_float() == (ty == F64)) {
            let condition = move |lhs, rhs| Condition::new(kind, lhs, rhs);
            check(format!("SetIf {kind:?}"), [ty, ty], any, &|f, lhs, rhs| f.set_if(condition(lhs, rhs)))?;
            check(format!("Select {kind:?}"), [ty, ty], any, &|f, lhs, rhs| {
                f.select(condition(lhs, rhs), lhs, rhs)
            })?;
            check(format!("Guard {kind:?}"), [ty, ty], any, &|f, lhs, rhs| {
                let exit = f.exit_block(7);
                f.guard(condition(lhs, rhs), exit);
                f.i32(1)
            })?;
        }
    }
    for op in [CheckedOp::Add, CheckedOp::Sub, CheckedOp::Mul] {
        check(format!("Checked {op:?}"), [I32, I32], any, &|f, lhs, rhs| {
            // The side block must see the operands as they were.
            let (current, overflow) = (f.current_block(), f.block());
            f.switch_to(overflow);
            f.store(Access::I32, Address::frame(32), lhs);
            f.store(Access::I32, Address::frame(36), rhs);
            f.exit(7);
            f.switch_to(current);
            f.checked(op, lhs, rhs, overflow)
        })?;
    }
    for access in ACCESSES {
        let ty = access.value_type();
        let is_not_nan = |ty, bits| ty != F64 || !f64::from_bits(bits).is_nan();
        check(format!("Store and Load {access:?}"), [ty, ty], is_not_nan, &|f, _, value| {
            f.store(access, Address::frame(33), value);
            f.load(access, Address::frame(33))
        })?;
    }
    check("Pack".into(), [I32, I32], any, &|f, _, low| f.pack(0xFFFF_FF81, low))
}
