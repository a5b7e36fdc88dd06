// The entry, at EL1 with the MMU off, and the exception vectors.

    .section .text.start, "ax"
    .global start
start:
    // Rust and compiled code both use the floating-point registers.
    mov x0, #3 << 20
    msr cpacr_el1, x0
    adr x0, vectors
    msr vbar_el1, x0
    isb
    adr x1, boot
on_fresh_stack:
    ldr x0, =stack_end
    mov sp, x0
    br x1
    .ltorg

    .balign 2048
vectors:
    .rept 16
    adr x1, report_exception
    b on_fresh_stack
    .balign 128
    .endr
