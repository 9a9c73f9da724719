//! The rules on machine code, on functions of a few instructions, whichever compiler might emit them.

use std::fmt::Write;
use std::fs;

use cmc_build::purity::{Rule, scan_objects};

use crate::tools::{compiler, is_installed, run};

const X86_64: &str = "x86_64";
const I386: &str = "i386";
const AARCH64: &str = "aarch64 -march=armv9.2-a+sve2+memtag+tme+sme+hbc";

/// Puts each case in the place of the `@` in `frame`, and requires that function to break just
/// `rule`. Cases are parted by `|` and instructions by `;`. A `$` makes a label unique.
#[track_caller]
fn assert_each(target: &str, rule: Option<Rule>, frame: &str, cases: &str) {
    if !is_installed("clang") {
        return;
    }
    let cases: Vec<_> = cases.split('|').map(str::trim).collect();
    let mut text = String::new();
    if target != AARCH64 {
        text += ".intel_syntax noprefix\n";
    }
    for (number, case) in cases.iter().enumerate() {
        let body = frame.replace('@', case).replace(';', "\n");
        let body = body.replace('$', &number.to_string());
        writeln!(
            text,
            ".section .text.{number},\"ax\"\ncase{number}:\n{body}\nret"
        )
        .unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let [source, object] = ["cases.s", "cases.o"].map(|name| folder.path().join(name));
    fs::write(&source, text).unwrap();
    let mut clang = compiler(&format!("clang --target={target} -g0 -c"));
    run(clang.arg(source).arg("-o").arg(&object));

    let findings = scan_objects(&[object]).unwrap();
    let mut wrong = String::new();
    for (number, case) in cases.iter().enumerate() {
        let name = format!("`case{number}`");
        let own = findings.iter().filter(|it| it.message.starts_with(&name));
        let own: Vec<_> = own.map(|it| (it.rule, &it.message)).collect();
        let is_known = |message: &str| !message.contains("cannot decode");
        let is_right = own.is_empty() == rule.is_none()
            && own.iter().all(|it| Some(it.0) == rule && is_known(it.1));
        if !is_right {
            writeln!(wrong, "{case}: {own:?}").unwrap();
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[track_caller]
fn fixed(target: &str, frame: &str, cases: &str) {
    assert_each(target, Some(Rule::Address), frame, cases);
}

#[track_caller]
fn pure(target: &str, frame: &str, cases: &str) {
    assert_each(target, None, frame, cases);
}

#[test]
fn each_forbidden_instruction_is_decoded_and_refused() {
    let forbidden = |target, cases| assert_each(target, Some(Rule::Instruction), "@", cases);
    forbidden(
        X86_64,
        "rdtsc | rdtscp | rdpmc | rdrand ax | rdseed rax | xstore | rep xstore | cpuid | xgetbv
        | rdpid rax | rdmsr | lsl eax, ax | lar eax, ax | verr ax | verw ax | sgdt [rax] | sidt [rax]
        | sldt eax | smsw eax | str eax | getsec | syscall | sysenter | int 0x80 | .byte 0xf1
        | vmcall | vmmcall | vmfunc | enclu | in al, dx | insb | rep insw | out dx, al | outsd
        | rdfsbase rax | rdgsbase eax | wrfsbase rax | wrgsbase rax | rdpkru | wrpkru | rdsspq rax
        | pushfq | popfq | fxsave [rax] | fxrstor64 [rax] | xsave [rax] | xsavec64 [rax]
        | xsaves [rax] | xrstors64 [rax] | lfs eax, [rax] | slwpcb rax | stmxcsr [rax]
        | vldmxcsr [rax] | fstenv [rax] | fnsave [rax] | fninit | 1: xbegin 1b | xtest | monitor
        | mwaitx | umonitor rax | umwait eax | tpause eax | hlt | cli | swapgs
        | rcpps xmm0, xmm0 | vrsqrtss xmm0, xmm0, xmm0 | fsin | fyl2x | f2xm1",
    );
    forbidden(
        AARCH64,
        "mrs x0, cntvct_el0 | mrs x0, s3_3_c15_c0_0 | msr fpcr, x0 | msr daifset, #2 | smstart
        | svc #0 | hvc #0 | smc #0 | irg x0, x0 | ldg x0, [x1] | pacga x0, x1, x2 | tstart x0
        | ttest x0 | wfe | wfi | wfet x0 | wfit x0 | dc zva, x0 | ic ivau, x0 | at s1e1r, x0
        | tlbi vmalle1 | hlt #0 | eret | sys #0, c1, c1, #0 | sysl x0, #0, c1, c1, #0",
    );
}

#[test]
fn results_that_are_not_followed_replace_a_constant() {
    pure(
        X86_64,
        "mov eax, 0x40000000; @; mov ecx, [rax]",
        "cmpxchg [rdi], rbx | lock cmpxchg [rdi], rbx",
    );
    pure(
        AARCH64,
        "mov x0, #0x40000000; @; ldr w5, [x0]",
        "ldlar x0, [x1] | casal x0, x2, [x1] | casp x0, x1, x2, x3, [x4] | swp x2, x0, [x1]
        | ldaddal x2, x0, [x1] | addvl x0, x1, #1 | lastb x0, p0, z0.d
        | fmov x0, d0 | fcvtzs x0, d0 | umov w0, v0.b[1] | ldr x0, case0 | ldapur x0, [x1]
        | stxr w0, w1, [x2] | madd x0, x1, x2, x3",
    );
    fixed(AARCH64, "mov x0, #0x40000000; @", "blraaz x0 | brabz x0");
    // These write vectors, memory or nothing, though their first field is 0.
    fixed(
        AARCH64,
        "mov x0, #0x40000000; @; ldr w5, [x0]",
        "fmov d0, x1 | scvtf d0, x1 | fadd d0, d1, d2 | dup v0.4s, w1 | ldr q0, [x1] | ldp q0, q1, [x1]
        | stlr x0, [x1] | prfm pldl1keep, [x1] | ld1w {z0.s}, p0/z, [x1] | dmb ish | bti c | paciasp",
    );
}

#[test]
fn the_thread_pointer_is_forbidden_in_any_form() {
    let forbidden = |target, cases| assert_each(target, Some(Rule::Instruction), "@", cases);
    forbidden(
        X86_64,
        "mov eax, fs | push gs | mov rax, fs:[0] | call fs:[rax] | vmovdqu64 zmm0, gs:[rax]
        | mov rax, fs:[0x28]",
    );
    // With the stack protector on, the canary alone may be read.
    let protected = "@; call __stack_chk_fail";
    pure(
        X86_64,
        protected,
        "mov rax, fs:[0x28] | lea rax, fs:[8] | nop dword ptr fs:[rax]",
    );
    pure(I386, protected, "mov eax, gs:[0x14]");
    let others = "mov eax, fs:[0x14] | mov eax, gs:[0x28]";
    assert_each(I386, Some(Rule::Instruction), protected, others);
    let indexed = "mov rax, fs:[rax + 0x28] | mov rax, fs:[8 * rax + 0x28]";
    assert_each(
        X86_64,
        Some(Rule::Instruction),
        protected,
        &format!("{others} | {indexed}"),
    );
}

#[test]
fn x86_constants_are_followed_through_arithmetic() {
    let frame = "@; mov ecx, [rax]";
    fixed(
        X86_64,
        frame,
        "mov eax, 0x1000 | mov rax, -0x1000 | movabs rax, 0x100000000 | mov r9d, 0x1000; mov rax, r9
        | mov eax, 0x800; add rax, 0x800 | mov eax, 0x800; or rax, 0x1000 | mov eax, 8; sub rax, 0x2000
        | mov eax, 1; shl rax, 12 | mov ecx, 64; imul rax, rcx, 64 | xor eax, eax; add rax, 0x1000
        | mov ecx, 0x200; lea rax, [8 * rcx] | movzx eax, dil; add rax, 0x1000
        | mov rax, rdi; and rax, 0xff; add rax, 0x1000 | mov rax, rdi; cdqe; add rax, 0x1000
        | mov eax, edi; add rax, 0x1000 | mov rax, rdi; shr eax, 3; add rax, 0x1000
        | movzx eax, dil; inc rsi; add rax, 1; shl rax, 12 | movzx eax, dil; add eax, 0x1000
        | mov eax, 0x1000; mov ecx, 0x2000; cmove rax, rcx | mov eax, 0x1000; cmp rax, rdi; test rax, rax
        | mov eax, 0x1000; push rax | mov eax, 1; mov ecx, 2; cmove rax, rcx; add rax, 0x1000",
    );
    pure(
        X86_64,
        frame,
        "mov eax, 0xfff | mov rax, -0xfff | lea rax, [rdi + 0x1000] | mov eax, 0x1000; add rax, rdi
        | mov eax, 0x1000; sub rax, 0x1000 | mov ecx, 0x1000; lea rax, [rcx + rdi]
        | mov eax, 0x1000; xor rax, rdi; add rax, 0x1000 | movabs rax, 0x100000000; mov eax, eax
        | mov rax, rdi; sub rax, rsi; add rax, 0x1000 | mov rax, rdi; and rax, -16; add rax, 0x1000
        | mov eax, 0x1000; cmove rax, rdi | mov eax, 0x1000; mov ecx, 8; cmove rax, rcx
        | mov eax, 8; mov ecx, 0x1000; cmove rax, rcx | lea rax, [rip + 0x1000]
        | mov rax, rdi; shl rax, 1; add rax, 0x1000 | movzx eax, dil; add eax, -1
        | mov rax, rdi; mov al, 1; add rax, 0x1000 | movzx eax, dil; add eax, 0x1000; sub rax, 0x1000",
    );
    pure(
        X86_64,
        "mov eax, 0x1000; @; mov ecx, [rax]",
        "xchg rbx, rax | xadd [rdi], rax | mulx rbx, rax, rcx | pop rax | lodsq | movq rax, xmm0
        | mul rbx | add rax, [rdi] | call rdi | mov ah, 1",
    );
    let frame = "@; mov ecx, [eax]";
    fixed(I386, frame, "mov eax, 0x1000 | mov eax, 0x80000000");
    pure(
        I386,
        frame,
        "mov eax, [esp + 4]; add eax, 0x1000 | mov eax, -4; add eax, 8",
    );
}

#[test]
fn x86_accesses_are_judged_by_their_whole_address() {
    fixed(
        X86_64,
        "@",
        "mov eax, [8] | mov dword ptr [0x1000], 1 | mov eax, [4 * rdi + 0x1000]
        | xor eax, eax; movzx edi, dil; mov eax, [rax + rdi + 0x1000] | mov eax, 0x1000; call rax
        | mov eax, 0x1000; jmp rax | mov qword ptr [0x1000], offset case0",
    );
    pure(
        X86_64,
        "@",
        "mov eax, [0] | lea rax, [0x1000] | nop dword ptr [0x1000] | mov eax, [4 * rdi + case0 + 0x1000]
        | xor eax, eax; mov eax, [rax + 0x1000] | mov eax, [0x1000]; inc eax; ud2 | mov eax, 8; call rax
        | vpgatherqq ymm0, [ymm1 + 0x1000], ymm2 | mov rax, offset case0; mov eax, [rax + 0x1000]
        | mov eax, 8; sub rax, 8; mov eax, [rax + 0x1000] | ud1 eax, [rax - 12]",
    );
    // On i386 the offset from a symbol is in the instruction.
    pure(
        I386,
        "@",
        "mov eax, [case0 + 0x1000] | nop; nop; mov eax, offset case0 + 0x1000; mov ecx, [eax]",
    );
    fixed(I386, "@", "nop; nop; mov dword ptr [0x1000], offset case0");
}

#[test]
fn constants_are_followed_through_the_stack() {
    let frame = "mov qword ptr [rsp + 8], 0x1000; @; mov rax, [rsp + 8]; mov ecx, [rax]";
    fixed(
        X86_64,
        frame,
        "nop | mov [rsp], rdi | mov [rsp + 16], rdi | mov [rbp + 8], rdi | mov [rdi], rsi | call rdi
        | cmp [rsp + 8], rdi | add rdi, [rsp + 8] | mov rbp, rsp; call rdi | lea rdi, [rsp]; nop
        | mov ebp, 1 | test rdi, rdi; je 1f; nop; 1:",
    );
    pure(
        X86_64,
        frame,
        "mov [rsp + 8], rdi | mov [rsp + 1], rdi | mov [rsp + 15], dil | xchg rdi, [rsp + 8]
        | movups [rsp], xmm0 | push rdi | sub rsp, 8 | mov [rsp + rdi], rsi | lea rdi, [rsp + 8]; call rsi
        | mov rdi, rsp; mov [rdi + 8], rsi | test rdi, rdi; je 1f; mov [rsp + 8], rdi; 1:",
    );
    let frame = "mov x8, #0x1000; str x8, [sp, #8]; @; ldr x8, [sp, #8]; ldr w9, [x8]";
    fixed(
        AARCH64,
        frame,
        "str x0, [sp] | strb w0, [sp, #7] | strh w0, [sp, #6] | ldp x0, x1, [sp]",
    );
    pure(
        AARCH64,
        frame,
        "stp x0, x1, [sp] | str q0, [sp] | strb w0, [sp, #15] | str x0, [sp, #-16]!
        | add x0, sp, #8; blr x1",
    );
    fixed(
        AARCH64,
        "@",
        "mov x8, #0x1000; stur x8, [x29, #-8]; blr x0; ldur x8, [x29, #-8]; br x8",
    );
}

#[test]
fn constants_are_followed_along_every_path() {
    fixed(
        X86_64,
        "mov eax, 0x1000; @; 9: mov ecx, [rax]",
        "jmp 9f; mov rax, rdi; ret | je 9f; mov rax, rdi; ret | je 9f; mov rax, rdi; ud2
        | je 9f; mov eax, 0x2000 | 1: add rax, 4; dec ecx; jne 1b | jmp rdi; mov eax, 0x1000
        | jmp 2f; 1: jmp 9f; 2: jmp 1b",
    );
    pure(
        X86_64,
        "mov eax, 0x1000; @; 9: mov ecx, [rax]",
        "je 9f; mov rax, rdi | mov rcx, rax; mov rax, rdi; je 9f; mov rax, rcx | jmp rdi | ret
        | jmp 2f; 1: mov rax, rdi; 2: mov edx, [rax]; loop 1b; ret",
    );
    let frame = "mov x0, #0x1000; @; 9: ldr w5, [x0]";
    fixed(
        AARCH64,
        frame,
        "b 9f; mov x0, x1; ret | cbz x1, 9f; mov x0, x1; ret | cbz x1, 9f; mov x0, x1; brk #1",
    );
    pure(
        AARCH64,
        frame,
        "blr x1 | br x1 | b 2f; 1: mov x0, x1; 2: cbz x1, 9f; b.ne 1b; ret
        | mov x0, x1; tbz x1, #0, 9f; mov x0, #0x1000 | mov x0, x1; b.eq 9f; mov x0, #0x1000",
    );
}

#[test]
fn aarch64_constants_are_followed_through_arithmetic() {
    let frame = "@; ldr w5, [x0]";
    fixed(
        AARCH64,
        frame,
        "mov x0, #0x10000 | mov w0, #-65536 | movz x0, #1, lsl #32 | movn x0, #1, lsl #16
        | mov x0, #0; movk x0, #1, lsl #16 | mov x0, #0x1000; movk x0, #0, lsl #16
        | mov x0, #8; add x0, x0, #1, lsl #12 | mov x0, #8; sub x0, x0, #2, lsl #12
        | mov x0, #8; orr x0, x0, #0x1000 | mov x0, #1; lsl x0, x0, #12
        | mov x1, #8; mov x2, #0x200; add x0, x1, x2, lsl #3 | mov x0, #0x1000; bfi x0, x1, #2, #4
        | mov x1, #0x1000; mov x2, #0x2000; csel x0, x1, x2, eq | and x0, x1, #0xff; add x0, x0, #1, lsl #12
        | ldrb w0, [x1]; add x0, x0, #1, lsl #12 | mov x30, #0x1000; mov x0, x30
        | mov x0, #0x1000; cmp x0, #1; tst x0, #1; ccmp x0, #1, #0, eq; stp x0, x0, [x1]; cbz x0, 1f; 1:",
    );
    pure(
        AARCH64,
        frame,
        "mov x0, #0xfff | movn x0, #0 | mov x0, #0x10000; movk x0, #0, lsl #16
        | mov x0, #0x1000; sub x0, x0, #1, lsl #12 | add x0, x1, #1, lsl #12
        | mov x0, #0x1000; csel x0, x0, x1, eq | mov x0, #0x1000; ldp x2, x0, [x1]
        | mov x0, #0x1000; ldar x0, [x1] | mov x0, #0x1000; add x0, x0, x1 | mov x0, #0x1000; adrp x0, case0
        | mov x0, #0x1000; add x0, x0, :lo12:case0",
    );
    fixed(
        AARCH64,
        "mov x0, #0x1000; @",
        "stlr w1, [x0] | stxr w2, w1, [x0] | ldadd w1, w2, [x0] | st1 {v0.s}[1], [x0]
        | ldr w1, [x0], #4 | mov x1, #8; mov x2, #0x200; ldr x3, [x1, x2, lsl #3] | blr x0",
    );
    pure(
        AARCH64,
        "mov x0, #0x1000; @",
        "ldr w1, [x0, x2] | ldr w1, [x0, :lo12:case0]",
    );
}

#[test]
fn a_constant_is_an_address_if_a_helper_always_uses_it_as_one() {
    let frame = "mov esi, 0x1000; call helper$; ret; helper$: @";
    fixed(
        X86_64,
        frame,
        "mov eax, [rsi] | mov eax, [rsi + 8] | jmp 1f; ud2; 1: mov eax, [rsi] | call rsi
        | jmp memcpy | mov rdi, rsi; jmp memset | jmp 1f; 2: jmp memcpy; 1: jmp 2b
        | mov rdx, rsi; jmp last$; next$: mov eax, [rcx]; ret; last$: mov rcx, rdx; jmp next$
        | mov rax, [rip + memcpy@GOTPCREL]; call rax | call next$; ret; next$: mov eax, [rsi]
        | nop; 1: mov eax, [rsi]; jne 1b",
    );
    pure(
        X86_64,
        frame,
        "mov eax, [rdi] | je 1f; mov eax, [rsi]; 1: | jmp memset | mov rdx, rsi; mov rsi, rdi; jmp memcpy
        | je memcpy | je 1f; jmp memcpy; 1: | ret; mov eax, [rsi]",
    );
    pure(X86_64, "@", "mov esi, 8; jmp memcpy");
}
