//! Random machine IR that terminates, stays inside a [`World`](crate::World), and never shows which
//! NaN an operation gave.

use ferrite_js_mir::Type::{F64, I32, I64};
use ferrite_js_mir::{
    Access, Address, BinaryOp, Block, CheckedOp, Comparison, Condition, Function, Kind, Scale, Space, Tier,
    Type, UnaryOp, Value,
};

pub const TOKENS: u32 = 3;
const HASH_OFFSET: usize = 8;
const COUNTER_OFFSET: i32 = 16;

pub const ACCESSES: [Access; 8] = {
    use Access::*;
    [U8, I8, U16, I16, I32, I64, F32, F64]
};

#[rustfmt::skip]
pub const UNARY_OPS: [UnaryOp; 18] = {
    use UnaryOp::*;
    [
        Neg, Not, CountLeadingZeros, ZeroExtend, SignExtend, Low, High, IntToFloat,
        FloatNeg, FloatAbs, FloatSqrt, Truncate, FloatToBits, BitsToFloat,
        ToInt32, FloatFloor, FloatCeil, FloatTrunc,
    ]
};

/// [`UnaryOp::Truncate`] has a defined result only for a smaller magnitude.
pub const TRUNCATE_LIMIT: f64 = (1u64 << 63) as f64;

pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 ^ self.0 >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9).rotate_left(32)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.bits() % limit as u64) as usize
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}

/// Destroys every register that a helper may, and gives how far the stack is from being aligned.
#[cfg(target_arch = "x86_64")]
fn abuse_convention() -> u64 {
    let stack: u64;
    // SAFETY: the assembly declares what it destroys.
    unsafe {
        std::arch::asm!(
            "mov rax, rsp",
            ".irp r, rcx, rdx, rsi, rdi, r8, r9, r10, r11", "mov \\r, -77", ".endr",
            ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15", "pcmpeqd xmm\\n, xmm\\n", ".endr",
            out("rax") stack,
            clobber_abi("sysv64"),
        );
    }
    stack % 16
}

#[cfg(target_arch = "aarch64")]
fn abuse_convention() -> u64 {
    let stack: u64;
    // SAFETY: the assembly declares what it destroys.
    unsafe {
        std::arch::asm!(
            "mov x0, sp",
            ".irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17", "mov x\\n, -77", ".endr",
            ".irp n, 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31", "fmov d\\n, x1", ".endr",
            out("x0") stack,
            clobber_abi("C"),
        );
    }
    stack % 16
}

#[cfg(not(any(target_arch = "aarch64", target_arch = "x86_64")))]
fn abuse_convention() -> u64 {
    0
}

ferrite_js_mir::helper! {
    /// Hashes its inputs into the context.
    fn record(context, frame, a, b, c, d) {
        // SAFETY: the context has a word there, and the frame is in the heap.
        unsafe {
            let hash = context.add(HASH_OFFSET).cast::<u64>();
            for word in [a, b, c, d, frame.read().into(), abuse_convention()] {
                *hash = (*hash ^ word).wrapping_mul(0x100_0000_01B3).rotate_left(5);
            }
            *hash
        }
    }

    fn record_one(context, frame, a) {
        // SAFETY: as for `record`.
        unsafe { record(context, frame, a, 0, 0, 0) }
    }
}

pub struct Generator<'a> {
    random: &'a mut Random,
    f: Function,
    /// The values that dominate this point.
    scope: Vec<Value>,
    /// Side blocks that need no value from outside the scope.
    sides: Vec<Block>,
    /// How far back operands are drawn from, which sets the register pressure.
    reach: usize,
    has_callee: bool,
    has_floats: bool,
}

/// Where the generated code finds the entry of the function that it may call.
pub const CALLEE_OFFSET: i32 = 24;

pub fn generate(random: &mut Random, kind: Kind, tier: Tier, has_callee: bool, has_floats: bool) -> Function {
    let reach = if tier == Tier::Lazy { random.pick(&[2, 3, 4]) } else { random.pick(&[3, 8, 20, 40]) };
    let f = Function::new(kind, tier);
    let mut generator =
        Generator { random, f, scope: Vec::new(), sides: Vec::new(), reach, has_callee, has_floats };
    for _ in 0..reach {
        let value = generator.load();
        generator.scope.push(value);
    }
    generator.statements(if tier == Tier::Lazy { 2 } else { 3 });
    generator.finish();
    generator.f
}

impl Generator<'_> {
    fn statements(&mut self, depth: u32) {
        for _ in 0..self.random.below(6 + 6 * depth as usize) {
            match self.random.below(if depth == 0 { 24 } else { 30 }) {
                0..=16 => {
                    let value = self.expression();
                    self.scope.push(value);
                }
                17..=19 => self.store(),
                20..=22 => self.leave(depth),
                23 => self.call(),
                24 | 25 => self.choice(depth - 1),
                26 | 27 => self.repeat(depth - 1),
                28 => self.slow_path(depth - 1),
                _ => {
                    let step = self.f.i32(self.random.pick(&[-1, 1]));
                    let bytes =
                        if self.random.one_in(2) { step } else { self.f.binary(BinaryOp::Or, step, step) };
                    self.f.move_frame(bytes);
                }
            }
        }
    }

    fn any_type(&mut self) -> Type {
        self.random.pick(&[I32, I32, I64, if self.has_floats { F64 } else { I32 }])
    }

    fn constant(&mut self, ty: Type) -> Value {
        const INTEGERS: [i64; 14] =
            [0, 1, -1, 2, 7, 31, 32, 127, 128, 255, 1000, i32::MAX as i64, i32::MIN as i64, i64::MIN];
        const FLOATS: [f64; 9] =
            [0.0, -0.0, 1.0, -1.5, f64::NAN, f64::INFINITY, 9.223372036854776e18, 1e-310, 3e9];
        let bits = match ty {
            _ if self.random.one_in(4) => self.random.bits() >> self.random.below(64),
            F64 => self.random.pick(&FLOATS).to_bits(),
            _ => self.random.pick(&INTEGERS) as u64,
        };
        self.f.constant(ty, bits, self.random.one_in(2))
    }

    fn value(&mut self, ty: Type) -> Value {
        let of_type = self.scope.iter().rev().copied().filter(|&value| self.f.type_of(value) == ty);
        let candidates: Vec<Value> = of_type.take(self.reach).collect();
        match self.random.below(8) {
            0 => {
                let address = self.address();
                self.f.load(whole(ty), address)
            }
            1 => self.constant(ty),
            _ if candidates.is_empty() => self.constant(ty),
            _ => self.random.pick(&candidates),
        }
    }

    fn masked(&mut self, mask: i32) -> Value {
        if self.random.one_in(5) {
            return self.f.i32(self.random.bits() as i32 & mask);
        }
        let (value, mask) = (self.value(I32), self.f.i32(mask));
        let masked = self.f.binary(BinaryOp::And, value, mask);
        if self.random.one_in(3) {
            self.scope.push(masked);
        }
        masked
    }

    fn address(&mut self) -> Address {
        let space = self.random.pick(&[Space::Heap, Space::Frame]);
        let offset = self.random.below(300) as i32 - if space == Space::Frame { 150 } else { 0 };
        let base = self.random.one_in(3).then(|| self.masked(255));
        let scale = self.random.pick(&[Scale::One, Scale::Two, Scale::Four, Scale::Eight]);
        Address { space, base, index: self.random.one_in(4).then(|| (self.masked(31), scale)), offset }
    }

    fn access(&mut self) -> Access {
        self.random.pick(&ACCESSES[..if self.has_floats { 8 } else { 6 }])
    }

    fn load(&mut self) -> Value {
        let (access, address) = (self.access(), self.address());
        self.f.load(access, address)
    }

    fn store(&mut self) {
        let (access, address) = (self.access(), self.address());
        let value = self.value(access.value_type());
        let value = self.without_nan(value);
        self.f.store(access, address, value);
    }

    fn without_nan(&mut self, value: Value) -> Value {
        if self.f.type_of(value) != F64 {
            return value;
        }
        let stand_in = self.f.f64(-12345.0);
        self.f.select(Condition::new(Comparison::FloatEqual, value, value), value, stand_in)
    }

    fn within_i64(&mut self, value: Value) -> Value {
        let magnitude = self.f.unary(UnaryOp::FloatAbs, value);
        let [limit, stand_in] = [TRUNCATE_LIMIT, -12345.5].map(|number| self.f.f64(number));
        self.f.select(Condition::new(Comparison::FloatLess, magnitude, limit), value, stand_in)
    }

    fn condition(&mut self) -> Condition {
        let kinds = Comparison::ALL.iter().copied().filter(|kind| self.has_floats || !kind.is_float());
        let kind = self.random.pick(&kinds.collect::<Vec<_>>());
        let ty = if kind.is_float() { F64 } else { self.random.pick(&[I32, I64]) };
        if ty == I32 && self.random.one_in(3) {
            return Condition::new(kind, self.load_byte(), self.constant(I32));
        }
        Condition::new(kind, self.value(ty), self.value(ty))
    }

    fn load_byte(&mut self) -> Value {
        let address = self.address();
        self.f.load(Access::U8, address)
    }

    fn expression(&mut self) -> Value {
        use BinaryOp::*;
        let ty = self.any_type();
        match self.random.below(16) {
            0 => self.constant(ty),
            1 => self.load(),
            2..=4 => {
                let fits = |op: &UnaryOp| op.accepts(ty) && (self.has_floats || op.result_type(ty) != F64);
                let ops: Vec<UnaryOp> = UNARY_OPS.into_iter().filter(fits).collect();
                let (op, operand) = (self.random.pick(&ops), self.value(ty));
                let operand = match op {
                    UnaryOp::FloatToBits => self.without_nan(operand),
                    UnaryOp::Truncate => self.within_i64(operand),
                    _ => operand,
                };
                self.f.unary(op, operand)
            }
            5 => {
                let condition = self.condition();
                self.f.set_if(condition)
            }
            6 => {
                let (if_true, if_false, condition) = (self.value(ty), self.value(ty), self.condition());
                self.f.select(condition, if_true, if_false)
            }
            7 => {
                let low = if self.random.one_in(8) { self.f.frame_offset() } else { self.value(I32) };
                self.f.pack(self.random.pick(&[0, 1, 0xFFFF_FF81]), low)
            }
            8 if ty != F64 => {
                let divisor = self.divisor(ty);
                let dividend = if self.random.one_in(8) { divisor } else { self.value(ty) };
                self.f.binary(self.random.pick(&[Div, Rem]), dividend, divisor)
            }
            _ => {
                let op = match ty {
                    F64 => self.random.pick(&[FloatAdd, FloatSub, FloatMul, FloatDiv]),
                    _ => self.random.pick(&[Add, Sub, Mul, And, Or, Xor, Shl, Shr, Sar]),
                };
                let (lhs, rhs) = (self.value(ty), self.value(if op.is_shift() { I32 } else { ty }));
                self.f.binary(op, lhs, rhs)
            }
        }
    }

    fn divisor(&mut self, ty: Type) -> Value {
        if self.random.one_in(2) {
            let large = self.random.below(i32::MAX as usize) as i64 + 1;
            let divisor = self.random.pick(&[1, 2, 3, 7, 10, 256, -3, (1 << 30) + 1, i32::MAX.into(), large]);
            return self.f.constant(ty, divisor as u64, self.random.one_in(2));
        }
        let [two, not_one] = [2, !1].map(|bits| self.f.constant(ty, bits, false));
        let value = self.value(ty);
        let not_zero = self.f.binary(BinaryOp::Or, value, two);
        self.f.binary(BinaryOp::And, not_zero, not_one)
    }

    fn call(&mut self) {
        let result = if self.has_callee && self.random.one_in(2) {
            let target = self.f.load(Access::I64, Address::context(CALLEE_OFFSET));
            self.store();
            self.f.call_code(target, self.random.pick(&[0, 16, 200]))
        } else {
            let types = [0; 4].map(|_| self.random.pick(&[I32, I64]));
            let arguments = types.map(|ty| self.value(ty));
            match self.random.one_in(2) {
                true => self.f.call_helper(record, &arguments),
                false => self.f.call_helper(record_one, &arguments[..1]),
            }
        };
        self.scope.push(result);
    }

    /// Fills another block with `fill`, and comes back with the scope as it was.
    fn elsewhere(&mut self, block: Block, fill: impl FnOnce(&mut Self)) {
        let (current, values, sides) = (self.f.current_block(), self.scope.len(), self.sides.len());
        self.f.switch_to(block);
        fill(self);
        self.scope.truncate(values);
        self.sides.truncate(sides);
        self.f.switch_to(current);
    }

    fn side_block(&mut self, depth: u32) -> Block {
        let side = match self.random.below(4) {
            0 if !self.sides.is_empty() => return self.random.pick(&self.sides),
            1 => self.f.exit_block(self.random.below(TOKENS as usize) as u32),
            _ => {
                let side = self.f.block();
                self.elsewhere(side, |this| {
                    if depth > 0 && this.random.one_in(3) {
                        this.statements(0);
                    }
                    this.finish();
                });
                side
            }
        };
        self.sides.push(side);
        side
    }

    /// An instruction that can leave for good, though most do not.
    fn leave(&mut self, depth: u32) {
        if self.random.one_in(2) {
            let side = self.side_block(depth);
            let (byte, limit) = (self.load_byte(), self.f.i32(250));
            match self.random.below(8) {
                0 => self.f.invalidation_point(side),
                1 => self.f.count_down(COUNTER_OFFSET, self.random.pick(&[1, 200]), side),
                _ => self.f.guard(Condition::new(Comparison::Below, byte, limit), side),
            }
        } else {
            let operands =
                [0; 2].map(|_| if self.random.one_in(4) { self.value(I32) } else { self.masked(0xFFFF) });
            let side = self.side_block(depth);
            let op = self.random.pick(&[CheckedOp::Add, CheckedOp::Sub, CheckedOp::Mul]);
            let result = self.f.checked(op, operands[0], operands[1], side);
            self.scope.push(result);
        }
    }

    /// A block with a few parameters of any type.
    fn join(&mut self) -> Block {
        let block = self.f.block();
        for _ in 0..self.random.below(self.reach + 1) {
            let ty = self.any_type();
            self.f.parameter(block, ty);
        }
        block
    }

    fn arguments(&mut self, target: Block) -> Vec<Value> {
        let types: Vec<Type> = self.f.parameters(target).iter().map(|&value| self.f.type_of(value)).collect();
        types.into_iter().map(|ty| self.value(ty)).collect()
    }

    fn jump(&mut self, target: Block) {
        let arguments = self.arguments(target);
        self.f.jump(target, &arguments);
    }

    fn enter(&mut self, block: Block) {
        self.f.switch_to(block);
        self.scope.extend_from_slice(self.f.parameters(block));
    }

    fn choice(&mut self, depth: u32) {
        let join = self.join();
        let mut arms =
            [0; 3].map(|_| if self.random.one_in(4) { self.f.cold_block() } else { self.f.block() });
        for arm in arms {
            self.elsewhere(arm, |this| {
                if !this.random.one_in(3) {
                    this.statements(depth);
                }
                this.jump(join);
            });
        }
        if self.f.parameters(join).is_empty() {
            arms[self.random.below(3)] = join;
        }
        if self.random.one_in(8) {
            arms[1] = self.side_block(0);
        }
        if self.random.one_in(3) {
            let index = self.masked(7);
            self.f.switch(index, &[0; 6].map(|_| self.random.pick(&arms)), arms[2]);
        } else {
            let condition = self.condition();
            self.f.branch(condition, arms[0], arms[1]);
        }
        self.enter(join);
    }

    /// A guard and a checked operation that share a side block, which calls and then rejoins.
    fn slow_path(&mut self, depth: u32) {
        let (join, slow) = (self.join(), self.f.block());
        let (lhs, rhs) = (self.value(I32), self.value(I32));
        self.scope.extend([lhs, rhs]);
        self.elsewhere(slow, |this| {
            this.f.call_helper(record, &[lhs, rhs, rhs, lhs]);
            this.call();
            this.statements(depth);
            this.jump(join);
        });
        let fast = self.f.current_block();
        self.elsewhere(fast, |this| {
            let condition = this.condition();
            this.f.guard(condition, slow);
            let op = this.random.pick(&[CheckedOp::Add, CheckedOp::Sub, CheckedOp::Mul]);
            let result = this.f.checked(op, lhs, rhs, slow);
            this.scope.push(result);
            this.jump(join);
        });
        self.enter(join);
    }

    fn repeat(&mut self, depth: u32) {
        let (header, latch, after) = (self.join(), self.f.block(), self.f.block());
        let mut arguments = self.arguments(header);
        let turns_left = self.f.parameter(header, I32);
        arguments.push(self.f.i32(self.random.below(4) as i32));
        self.f.jump(header, &arguments);
        self.enter(header);
        self.statements(depth);
        let [zero, one] = [0, 1].map(|value| self.f.i32(value));
        self.f.branch(Condition::new(Comparison::Greater, turns_left, zero), latch, after);
        self.elsewhere(latch, |this| {
            if this.random.one_in(2) {
                this.statements(depth);
            }
            let mut arguments = this.arguments(header);
            *arguments.last_mut().unwrap() = this.f.binary(BinaryOp::Sub, turns_left, one);
            this.f.jump(header, &arguments);
        });
        self.f.switch_to(after);
    }

    /// Stores recent values, so that they are live until here and their errors show, and ends.
    fn finish(&mut self) {
        let recent: Vec<Value> = self.scope.iter().rev().take(2 * self.reach).copied().collect();
        for (position, value) in recent.into_iter().enumerate() {
            // An I32 is stored as 64 bits, to see that its upper half is zero.
            let value = match self.f.type_of(value) {
                I32 => self.f.unary(UnaryOp::ZeroExtend, value),
                _ => self.without_nan(value),
            };
            self.f.store(whole(self.f.type_of(value)), Address::frame(600 + 8 * position as i32), value);
        }
        let tokens = [0; 2].map(|_| self.random.below(TOKENS as usize) as u32);
        match self.random.below(3) {
            0 => self.f.exit(tokens[0]),
            1 => {
                let (condition, [if_true, if_false]) =
                    (self.condition(), tokens.map(|token| self.f.exit_block(token)));
                self.f.branch(condition, if_true, if_false);
            }
            _ => {
                let result = self.value(I64);
                self.f.ret(result);
            }
        }
    }
}

pub fn whole(ty: Type) -> Access {
    match ty {
        I32 => Access::I32,
        I64 => Access::I64,
        F64 => Access::F64,
    }
}
