#include "base/seccomp.h"

#include "base/sys.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>

struct seccomp_filter {
    const struct seccomp_filter *earlier;
    size_t length;
    bool is_for_watching;
    struct sock_filter instructions[];
};

const struct seccomp_filter *seccomp_filters;
static long mode_at_start;

/* Stands for a filter of which there is no copy. It allows nothing. */
static const struct seccomp_filter unknown_filter;

void seccomp_note_start(void)
{
    mode_at_start = SYS(prctl, PR_GET_SECCOMP);
}

bool seccomp_is_inherited(void)
{
    return mode_at_start > 0;
}

/* A filter that was installed past the hooks shows only by the mode. */
bool seccomp_is_added(void)
{
    return seccomp_filters || SYS(prctl, PR_GET_SECCOMP) != mode_at_start;
}

/* Whether `size` bytes, a multiple of eight, can be read. */
static bool is_all_readable(const void *start, size_t size)
{
    for (size_t offset = 0; offset < size; offset += SMALLEST_PAGE_SIZE) {
        if (!sys_is_readable((const char *)start + offset))
            return false;
    }
    return sys_is_readable((const char *)start + size - sizeof(uint64_t));
}

static bool is_well_formed(const struct sock_fprog *program)
{
    return is_all_readable(program, sizeof *program) && program->len &&
           program->len <= BPF_MAXINSNS &&
           is_all_readable(program->filter, program->len * sizeof *program->filter);
}

void seccomp_note_filter(const struct sock_fprog *program, bool is_for_watching)
{
    /* libseccomp passes NULL, to find out what the kernel supports. */
    if (!program)
        return;
    struct seccomp_filter *copy = NULL;
    if (is_well_formed(program))
        copy = sys_map_zeros(sizeof *copy + program->len * sizeof *copy->instructions);
    else if (!seccomp_filters)
        return;
    /* An earlier filter may forbid the test for readable memory, or the mapping. */
    if (!copy) {
        __atomic_store_n(&seccomp_filters, &unknown_filter, __ATOMIC_RELEASE);
        return;
    }
    copy->length = program->len;
    copy->is_for_watching = is_for_watching;
    memcpy(copy->instructions, program->filter, copy->length * sizeof *copy->instructions);
    while (!__atomic_compare_exchange_n(&seccomp_filters, &copy->earlier, copy, false,
                                        __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        continue;
}

static enum seccomp_verdict verdict_of(const struct seccomp_filter *filter, uint32_t action)
{
    if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG)
        return SECCOMP_ALLOWS;
    if (action == SECCOMP_RET_TRACE && filter->is_for_watching)
        return SECCOMP_ALLOWS;
    return action == SECCOMP_RET_ERRNO ? SECCOMP_FAILS_CALL : SECCOMP_MAY_KILL;
}

/* Runs a filter. This knows the instructions of classic BPF that libseccomp and hand-written
 * filters use. After any other, the worst is assumed. */
static enum seccomp_verdict run_filter(const struct seccomp_filter *filter,
                                       const struct seccomp_data *call)
{
    uint32_t value = 0;
    for (size_t i = 0; i < filter->length; i++) {
        struct sock_filter instruction = filter->instructions[i];
        uint32_t operand = instruction.k;
        switch (instruction.code) {
        case BPF_LD | BPF_W | BPF_ABS:
            if (operand > sizeof *call - sizeof value)
                return SECCOMP_MAY_KILL;
            memcpy(&value, (const char *)call + operand, sizeof value);
            break;
        case BPF_ALU | BPF_AND:
            value &= operand;
            break;
        case BPF_JMP | BPF_JA:
            i += operand;
            break;
        case BPF_JMP | BPF_JEQ:
            i += value == operand ? instruction.jt : instruction.jf;
            break;
        case BPF_JMP | BPF_JGT:
            i += value > operand ? instruction.jt : instruction.jf;
            break;
        case BPF_JMP | BPF_JGE:
            i += value >= operand ? instruction.jt : instruction.jf;
            break;
        case BPF_JMP | BPF_JSET:
            i += value & operand ? instruction.jt : instruction.jf;
            break;
        case BPF_RET:
            return verdict_of(filter, operand & SECCOMP_RET_ACTION_FULL);
        default:
            return SECCOMP_MAY_KILL;
        }
    }
    return SECCOMP_MAY_KILL;
}

enum seccomp_verdict seccomp_judge(const struct system_call_request *request)
{
    struct seccomp_data call = {(int)request->number,
                                PROCESSOR_MACHINE | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE,
                                (uintptr_t)seccomp_call};
    memcpy(call.args, request->arguments, sizeof call.args);
    const struct seccomp_filter *filter = __atomic_load_n(&seccomp_filters, __ATOMIC_ACQUIRE);
    enum seccomp_verdict harshest = SECCOMP_ALLOWS;
    for (; filter; filter = filter->earlier) {
        enum seccomp_verdict verdict = run_filter(filter, &call);
        harshest = GREATER(harshest, verdict);
    }
    return harshest;
}

long seccomp_call(long number, long a, long b, long c, long d, long e, long f)
{
    if (seccomp_judge(&(struct system_call_request){number, {a, b, c, d, e, f}}) != SECCOMP_ALLOWS)
        return -EPERM;
    return processor_system_call(number, a, b, c, d, e, f);
}
