# The interrupt entries.

# One entry of 16 bytes for each of the processor's exceptions. None returns.
.balign 16
.global exception_entries
exception_entries:
.set vector, 0
.rept 32
    .balign 16
    mov $vector, %edi
    jmp 1f
    .set vector, vector + 1
.endr
1:  mov %rsp, %rsi
    and $-16, %rsp
    call {exception}

# The timer runs on the stack of whatever it interrupts, which is safe because neither Rust on this
# target nor compiled code has a red zone. Compiled code keeps doubles in SSE registers.
.global timer_entry
timer_entry:
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    push %\register
    .endr
    mov 72(%rsp), %rdi
    sub $512, %rsp
    fxsave64 (%rsp)
    cld
    call {tick}
    fxrstor64 (%rsp)
    add $512, %rsp
    .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    pop %\register
    .endr
.global spurious_entry
spurious_entry:
    iretq
