/* The evidence of uncounted I/O that points at a process: the libraries that it contains, the
 * functions that could not be hooked, and the kernel's count of its bytes. Faults are gathered over
 * all processes first, so that a thousand ranks with one fault make one finding. */
#include "base/sys.h"
#include "base/text.h"
#include "validate/analysis.h"
#include "validate/layer.h"
#include "validate/obstacles.h"

enum {
    /* What glibc and sanitizers may move by themselves, past every hook. */
    SLACK = 1024,
    /* What the profiler takes off the kernel's count, for a reading of it by another thread. */
    OWN_READING = 256,
    /* The loader reads 832 bytes of a library's header, and then perhaps its notes. */
    READ_PER_LIBRARY = 2048,
    /* A sanitizer reads its memory map again and again, and ThreadSanitizer writes 512 KiB. */
    MOVED_BY_SANITIZER = 4 << 20,
};

enum fault_kind {
    FAULT_BLOCKED,
    FAULT_REFUSED,
    FAULT_UNCOUNTED,
    FAULT_OVERCOUNTED,
    FAULT_KERNEL_AIO,
    FAULT_IO_URING,
    FAULT_LOST_CALLS,
    FAULT_SANDBOXED,
};

struct fault {
    enum fault_kind kind;
    const char *program;
    union {
        struct attachment_row attachment;
        struct refusal_row refusal;
    };
    uint64_t bytes[DIRECTIONS];
    rank_list ranks;
};

struct examination {
    struct validation *validation;
    const struct profile *profile;
    uint64_t rank; /* of the process at hand */
    ARRAY(struct fault) faults;
    struct map slots;
    uint64_t memory_limit;
    uint64_t events_dropped;
    uint64_t moved_by_sanitizers;
    bool has_unchecked_stdio;
    bool has_unknown_python;
    uint64_t obstacle_to_patching;
    layer_set searched;
};

static struct fault *fault_of(struct examination *examination, const struct process_row *process,
                              enum fault_kind kind, uint64_t number, const char *text)
{
    size_t slot =
        map_intern(&examination->slots, hash_pair(kind, number), text, examination->faults.count);
    if (slot == examination->faults.count)
        APPEND(examination->faults, (struct fault){kind, process->program.text});
    APPEND(examination->faults.items[slot].ranks, examination->rank);
    return &examination->faults.items[slot];
}

static void examine_kernel_counts(struct examination *examination,
                                  const struct process_row *process,
                                  const struct profile_process *known, struct reader rows)
{
    if (!(process->flags & PROCESS_HAS_KERNEL_COUNTS) || !has_layer(known->attached, LAYER_POSIX) ||
        has_layer(known->blocked, LAYER_POSIX))
        return;
    uint64_t slack[DIRECTIONS] = {SLACK + process->libraries_loaded * READ_PER_LIBRARY, SLACK};
    uint64_t uncounted[DIRECTIONS];
    struct attachment_row attachment;
    while (next_process_row(&rows, TABLE_ATTACHMENT, &attachment)) {
        if (layer_validations[attachment.layer]->unhooked_reads)
            slack[READING] += layer_validations[attachment.layer]->unhooked_reads(&attachment);
    }
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        uint64_t counted_bytes =
            known_sum(process->counted_bytes[direction], or_none(process->own_bytes[direction]));
        uint64_t kernel = process->kernel_bytes[direction];
        uncounted[direction] =
            kernel > known_sum(counted_bytes, slack[direction]) ? kernel - counted_bytes : 0;
    }
    if (!both_ways(uncounted))
        return;
    if ((process->flags & PROCESS_SANITIZED) && both_ways(uncounted) <= MOVED_BY_SANITIZER) {
        examination->moved_by_sanitizers += both_ways(uncounted);
        return;
    }
    /* The import route names the data files that were streams. Of the rest it can say nothing. */
    if (has_layer(known->by_imports, LAYER_POSIX) && (process->flags & PROCESS_USED_STDIO)) {
        examination->has_unchecked_stdio = true;
        return;
    }
    struct fault *fault = fault_of(examination, process, FAULT_UNCOUNTED, 0, process->program.text);
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        fault->bytes[direction] = known_sum(fault->bytes[direction], uncounted[direction]);
}

/* Looks for bytes that the hooks counted and the kernel did not. On the import route, a library in
 * front of libc may have answered the calls. A kernel that counts nothing gives zeros. */
static void examine_overcounting(struct examination *examination, const struct process_row *process,
                                 const struct profile_process *known)
{
    if (!(process->flags & PROCESS_HAS_WHOLE_KERNEL_COUNTS) ||
        has_layer(known->by_imports, LAYER_POSIX))
        return;
    uint64_t surplus[DIRECTIONS] = {0, 0};
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        uint64_t kernel = process->kernel_bytes[direction];
        uint64_t counted = or_none(process->counted_bytes[direction]);
        if (kernel && counted > known_sum(kernel, direction == READING ? OWN_READING : 0))
            surplus[direction] = counted - kernel;
    }
    if (!both_ways(surplus))
        return;
    struct fault *fault =
        fault_of(examination, process, FAULT_OVERCOUNTED, 0, process->program.text);
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        fault->bytes[direction] = known_sum(fault->bytes[direction], surplus[direction]);
}

static void examine_process(struct examination *examination, size_t index)
{
    const struct log_process *process = &examination->profile->log->processes.items[index];
    const struct process_row *row = &process->row;
    const struct profile_process *known = &examination->profile->processes[index];
    struct attachment_row attachment;
    struct refusal_row refusal;
    examination->rank = examination->profile->participants.job_ranks[index];
    for (struct reader rows = rows_of_table(process, TABLE_ATTACHMENT);
         (known->blocked || known->by_imports) &&
         next_process_row(&rows, TABLE_ATTACHMENT, &attachment);) {
        if (is_blocked(&attachment))
            fault_of(examination, row, FAULT_BLOCKED,
                     hash_pair(attachment.layer, attachment.obstacle), attachment.module.text)
                ->attachment = attachment;
        else if (attachment.route == ROUTE_IMPORTS)
            examination->obstacle_to_patching = attachment.obstacle;
    }
    for (struct reader rows = rows_of_table(process, TABLE_REFUSAL);
         next_process_row(&rows, TABLE_REFUSAL, &refusal);)
        fault_of(examination, row, FAULT_REFUSED, refusal.uncovered, refusal.function.text)
            ->refusal = refusal;
    examine_kernel_counts(examination, row, known, process->rows);
    examine_overcounting(examination, row, known);
    if (row->flags & PROCESS_KERNEL_AIO)
        fault_of(examination, row, FAULT_KERNEL_AIO, 0, row->program.text);
    if (row->flags & PROCESS_IO_URING)
        fault_of(examination, row, FAULT_IO_URING, 0, row->program.text);
    if (row->flags & PROCESS_LOST_CALLS)
        fault_of(examination, row, FAULT_LOST_CALLS, 0, row->program.text);
    if (row->flags & PROCESS_SANDBOXED)
        fault_of(examination, row, FAULT_SANDBOXED, 0, row->program.text);
    examination->searched |= known->searched;
    examination->has_unknown_python |= (row->flags & PROCESS_UNKNOWN_PYTHON) != 0;
    examination->memory_limit = GREATER(examination->memory_limit, row->memory_limit);
    examination->events_dropped += row->events_dropped;
}

/* The file that a layer out of reach most likely used, or NULL. `is_sure` is set if it did. */
static const struct profile_file *likeliest_file(const struct profile *profile, enum layer layer,
                                                 bool *is_sure)
{
    const struct profile_file *first = NULL;
    EACH(file, profile->files) {
        if (!file_matters(file) || file->batch || !has_layer(layers_out_of_sight(file), layer))
            continue;
        /* Another copy of the layer may explain this file. */
        if (layer != LAYER_POSIX && has_layer(file->touched, layer))
            continue;
        if (layer == LAYER_POSIX)
            *is_sure = file->touched & UPPER_LAYERS;
        else
            *is_sure = has_layer(file->row.signatures_found, layer);
        if (*is_sure)
            return file;
        if (!first)
            first = file;
    }
    return first;
}

static void report_blocked(const struct examination *examination, const struct fault *fault)
{
    LOCAL_TEXTS(texts);
    struct finding finding = finding_of_obstacle(texts, &fault->attachment);
    bool is_sure = false;
    const struct profile_file *file = likeliest_file(examination->profile, finding.layer, &is_sure);
    const char *use = "unknown";
    if (is_sure && finding.layer == LAYER_POSIX) {
        use = "by_upper_layer";
    } else if (is_sure) {
        use = "by_signature";
        uint64_t below = both_ways(file->posix.bytes);
        finding.bytes = below ? below : UNKNOWN;
    }
    add_figures(texts, &finding,
                FIGURES(AS_TEXT("use", use), AS_TEXT("layer", layer_title(finding.layer))));
    if (file) {
        finding.path = file->row.path.text;
        finding.host = file->host;
    }
    finding.ranks = fault->ranks;
    add_finding(examination->validation, finding);
}

static void report_refusal(struct validation *validation, const struct fault *fault)
{
    const struct refusal_row *refusal = &fault->refusal;
    struct finding finding = {"refused-hook", .ranks = fault->ranks,
                              .layer = (enum layer)refusal->layer,
                              .figures = FIGURES(AS_TEXT("function", refusal->function.text),
                                                 AS_TEXT("reason", refusal->reason.text)),
                              .bytes = UNKNOWN};
    if (refusal->uncovered) {
        add_finding(validation, finding);
    } else {
        add_note(validation, "covered-by-imports", finding.figures);
        free(fault->ranks.items);
    }
}

static bool has_finding(const struct validation *validation, const char *id)
{
    EACH(finding, validation->findings) {
        if (same_text(finding->id, id))
            return true;
    }
    return false;
}

static void report_kernel_transfers(struct validation *validation, const struct fault *fault,
                                    const char *id, const char *interface)
{
    EACH(rank, fault->ranks)
        mark_partial_anywhere(validation, ON(POSIX), *rank);
    struct finding finding = {
        id,
        "kernel-transfers",
        .ranks = fault->ranks,
        .layer = LAYER_POSIX,
        .figures = FIGURES(AS_TEXT("program", fault->program), AS_TEXT("interface", interface)),
        .bytes = UNKNOWN};
    add_finding(validation, finding);
}

/* Takes the fault's ranks over. */
static void report_fault(const struct examination *examination, const struct fault *fault)
{
    struct validation *validation = examination->validation;
    switch (fault->kind) {
    case FAULT_BLOCKED:
        report_blocked(examination, fault);
        break;
    case FAULT_REFUSED:
        report_refusal(validation, fault);
        break;
    case FAULT_UNCOUNTED:
    case FAULT_OVERCOUNTED: {
        const char *id = fault->kind == FAULT_UNCOUNTED ? "uncounted-bytes" : "overcounted-bytes";
        struct finding finding = {id, .ranks = fault->ranks, .layer = LAYER_POSIX,
                                  .figures =
                                      FIGURES(AS_BYTES("bytes_read", fault->bytes[READING]),
                                              AS_BYTES("bytes_written", fault->bytes[WRITING]),
                                              AS_TEXT("program", fault->program)),
                                  .bytes = both_ways(fault->bytes)};
        add_finding(validation, finding);
        break;
    }
    case FAULT_KERNEL_AIO:
        /* A finding that names the file says more. */
        if (has_finding(validation, "kernel-aio"))
            free(fault->ranks.items);
        else
            report_kernel_transfers(validation, fault, "kernel-aio", "io_submit");
        break;
    case FAULT_IO_URING:
        report_kernel_transfers(validation, fault, "io-uring", "io_uring");
        break;
    case FAULT_LOST_CALLS:
    case FAULT_SANDBOXED: {
        const char *id = fault->kind == FAULT_LOST_CALLS ? "lost-records" : "sandboxed";
        struct finding finding = {id, .ranks = fault->ranks,
                                  .figures = FIGURES(AS_TEXT("program", fault->program))};
        add_finding_at_every_layer(validation, examination->profile, finding);
        break;
    }
    }
}

static void add_notes(const struct examination *examination)
{
    struct validation *validation = examination->validation;
    if (examination->obstacle_to_patching)
        add_note(validation, "import-route",
                 FIGURES(AS_TEXT("obstacle", obstacle_key(examination->obstacle_to_patching)),
                         AS_FLAG("used_stdio", examination->has_unchecked_stdio)));
    EACH_LAYER(layer) {
        if (has_layer(examination->searched, layer) &&
            layer_validations[layer]->is_searched_at_drivers)
            add_note(validation, "counted-at-drivers",
                     FIGURES(AS_TEXT("layer", layer_title(layer))));
    }
    if (examination->moved_by_sanitizers)
        add_note(validation, "sanitizer",
                 FIGURES(AS_BYTES("bytes", examination->moved_by_sanitizers)));
    if (examination->has_unknown_python)
        add_note(validation, "unknown-python", NULL);
    if (examination->memory_limit)
        add_note(validation, "memory-limit", FIGURES(AS_BYTES("limit", examination->memory_limit)));
    if (examination->events_dropped)
        add_note(validation, "trace-limit",
                 FIGURES(AS_COUNT("calls", examination->events_dropped)));
}

void examine_processes(struct validation *validation, const struct profile *profile)
{
    struct examination examination = {validation, profile};
    for (size_t i = 0; i < profile->log->processes.count; i++) {
        if (profile->participants.is_hidden[i])
            continue;
        examine_process(&examination, i);
        /* A rank that ran unprofiled may have used any of the files. */
        const struct process_row *process = &profile->log->processes.items[i].row;
        if (process->ending == ENDING_UNPROFILED)
            mark_partial_anywhere(validation, profile->processes[i].blocked,
                                  profile->participants.job_ranks[i]);
    }
    EACH(fault, examination.faults)
        report_fault(&examination, fault);
    add_notes(&examination);
    free(examination.faults.items);
    map_free(&examination.slots);
}
