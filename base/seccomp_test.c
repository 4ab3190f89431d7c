/* Tests that the copy of a filter refuses the calls that the kernel would. Each test is a process
 * of its own, so no filter outlives it. */
#include "base/sys.h"
#include "base/unit_test.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ALLOW BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)
#define REFUSE BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM)

/* Each filter sorts getppid by its first argument, which the call itself ignores. */
static void compare_with_kernel(uint64_t state)
{
    const uint16_t jumps[] = {BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET};
    ck_assert_int_eq(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    uint32_t draws[2][3];
    for (size_t i = 0; i < 6; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        draws[i / 3][i % 3] = (uint32_t)(state >> 58);
    }
    struct sock_filter rules[2][8];
    for (size_t i = 0; i < 2; i++) {
        uint16_t jump = BPF_JMP | jumps[draws[i][0] % COUNT_OF(jumps)];
        const struct sock_filter drawn[] = {LOAD(nr),
                                            BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getppid, 1, 0),
                                            BPF_STMT(BPF_JMP | BPF_JA, 4),
                                            LOAD(args[0]),
                                            BPF_STMT(BPF_ALU | BPF_AND, draws[i][1]),
                                            BPF_JUMP(jump, draws[i][1] & draws[i][2], 0, 1),
                                            REFUSE,
                                            ALLOW};
        memcpy(rules[i], drawn, sizeof drawn);
        seccomp_note_filter(&(struct sock_fprog){COUNT_OF(drawn), rules[i]}, false);
    }
    bool is_refused[64];
    for (size_t value = 0; value < COUNT_OF(is_refused); value++)
        is_refused[value] = SYS(getppid, value) == -EPERM;

    for (size_t i = 0; i < 2; i++) {
        struct sock_fprog program = {COUNT_OF(rules[i]), rules[i]};
        ck_assert_int_eq(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
    }
    for (size_t value = 0; value < COUNT_OF(is_refused); value++) {
        long result = processor_system_call(SYS_getppid, (long)value, 0, 0, 0, 0, 0);
        ck_assert_int_eq(is_refused[value], result == -EPERM);
    }
}

START_TEST(random_filters_give_the_kernels_verdicts)
{
    for (uint64_t seed = 1; seed <= 100; seed++) {
        pid_t child = check_fork();
        if (!child) {
            compare_with_kernel(seed);
            _exit(0);
        }
        int status = -1;
        ck_assert(waitpid(child, &status, 0) == child && status == 0);
    }
}
END_TEST

START_TEST(a_filter_that_the_kernel_would_reject_is_ignored)
{
    struct sock_filter rules[] = {REFUSE};
    seccomp_note_filter(NULL, false);
    seccomp_note_filter((const void *)8, false);
    seccomp_note_filter(&(struct sock_fprog){1, (void *)8}, false);
    seccomp_note_filter(&(struct sock_fprog){0, rules}, false);
    ck_assert_int_gt(SYS(getpid), 0);
}
END_TEST

START_TEST(an_unknown_instruction_counts_as_a_refusal)
{
    struct sock_filter rules[] = {BPF_STMT(BPF_MISC | BPF_TAX, 0), ALLOW};
    seccomp_note_filter(&(struct sock_fprog){COUNT_OF(rules), rules}, false);
    ck_assert_int_eq(SYS(getpid), -EPERM);
}
END_TEST

START_TEST(a_call_goes_to_a_tracer_only_if_that_just_watches)
{
    struct sock_filter rules[] = {BPF_STMT(BPF_RET, SECCOMP_RET_TRACE)};
    struct system_call_request request = {SYS_getpid};
    seccomp_note_filter(&(struct sock_fprog){COUNT_OF(rules), rules}, true);
    ck_assert_int_eq(seccomp_judge(&request), SECCOMP_ALLOWS);
    seccomp_note_filter(&(struct sock_fprog){COUNT_OF(rules), rules}, false);
    ck_assert_int_eq(seccomp_judge(&request), SECCOMP_MAY_KILL);
}
END_TEST

int main(void)
{
    return RUN_TESTS(random_filters_give_the_kernels_verdicts,
                     a_filter_that_the_kernel_would_reject_is_ignored,
                     an_unknown_instruction_counts_as_a_refusal,
                     a_call_goes_to_a_tracer_only_if_that_just_watches);
}
