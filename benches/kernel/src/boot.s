# From Multiboot's 32-bit entry to `kernel_main` in the high half, with SSE on.

.set BASE, 0xFFFFFFFF80000000
.set MULTIBOOT_MAGIC, 0x1BADB002
# Align modules, give a memory map, and load by the addresses below: QEMU reads no 64-bit ELF headers.
.set MULTIBOOT_FLAGS, 0x10003
.set PRESENT_WRITABLE, 0x3
.set HUGE, 0x80

.section .text.boot, "ax"
multiboot_header:
    .long MULTIBOOT_MAGIC, MULTIBOOT_FLAGS, -(MULTIBOOT_MAGIC + MULTIBOOT_FLAGS)
    .long multiboot_header - BASE, text_start - BASE, file_end - BASE, stack_end - BASE, boot_entry - BASE

.code32
.global boot_entry
boot_entry:
    cli
    cld
    # The loader's magic number waits here, as its tables' address does in EBX.
    mov %eax, %esi
    # Until `paging` takes over, the first 4 GiB are mapped at zero, and the first of them at BASE too.
    xor %ecx, %ecx
1:  mov %ecx, %eax
    shl $21, %eax
    or $(PRESENT_WRITABLE | HUGE), %eax
    mov %eax, boot_directories - BASE(, %ecx, 8)
    inc %ecx
    cmp $2048, %ecx
    jne 1b
    .irp index, 0, 1, 2, 3
    movl $(boot_directories - BASE + 4096 * \index + PRESENT_WRITABLE), boot_level_3 - BASE + 8 * \index
    .endr
    movl $(boot_directories - BASE + PRESENT_WRITABLE), boot_level_3 - BASE + 8 * 510
    movl $(boot_level_3 - BASE + PRESENT_WRITABLE), boot_level_4 - BASE
    movl $(boot_level_3 - BASE + PRESENT_WRITABLE), boot_level_4 - BASE + 8 * 511
    mov $(boot_level_4 - BASE), %eax
    mov %eax, %cr3

    # CR4: PAE, OSFXSR, OSXMMEXCPT. EFER: long mode, no-execute.
    mov $(1 << 5 | 1 << 9 | 1 << 10), %eax
    mov %eax, %cr4
    mov $0xC0000080, %ecx
    rdmsr
    or $(1 << 8 | 1 << 11), %eax
    wrmsr
    # CR0: protection, monitor coprocessor, native FPU errors, write protection, paging.
    mov $(1 << 0 | 1 << 1 | 1 << 5 | 1 << 16 | 1 << 31), %eax
    mov %eax, %cr0
    lgdt boot_gdt_pointer - BASE
    ljmp $8, $(2f - BASE)

.code64
2:  movabs $3f, %rax
    jmp *%rax
3:  xor %eax, %eax
    .irp segment, ds, es, fs, gs, ss
    mov %ax, %\segment
    .endr
    ldmxcsr default_mxcsr(%rip)
    lea stack_end(%rip), %rsp
    mov %ebx, %edi
    call {main}

.balign 8
boot_gdt:
    .quad 0, 0x00AF9B000000FFFF
boot_gdt_pointer:
    .word 15
    .long boot_gdt - BASE
# Round to nearest, keep subnormals, mask every exception.
default_mxcsr:
    .long 0x1F80

.section .bss.boot, "aw", @nobits
.balign 4096
boot_level_4:
    .skip 4096
boot_level_3:
    .skip 4096
boot_directories:
    .skip 4 * 4096
.text
