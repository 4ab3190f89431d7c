/* Finding the row that says where in the program a call came from. A read or a write is counted in
 * a site row, by its stack and dataset. Any other call is counted in an operation row, which also
 * names the function. The rows used last are tried first, and then an index of all rows. */
#include "runtime/core/sites.h"

#include "base/text.h"
#include "runtime/attach/module.h"
#include "runtime/core/generations.h"
#include "runtime/core/index.h"
#include "runtime/core/recent_datasets.h"

/* The site and operation rows, by their counters and what tells them apart. */
static struct index known;

struct site_row unrecorded_site;

void sites_after_fork(void)
{
    memset(&known, 0, sizeof known);
    stacks_after_fork();
}

static struct site_row *make_site(const struct file_counters *counters, word address,
                                  union cell dataset)
{
    struct site_row site = blank_site(counters, dataset);
    const struct module *module = site.stack ? NULL : module_at(address);
    if (module) {
        site.module = module_in_spool(module);
        site.address = address - module->bias;
    }
    return spool_add_start(TABLE_SITE, &site, site.stack ? SITE_SIZE_WITH_STACK : sizeof site);
}

static uint64_t site_key(const struct file_counters *counters, uint64_t place, union cell dataset)
{
    return quick_hash(quick_hash((word)counters, place), dataset.offset);
}

void counters_find_site(struct file_counters *counters, struct recent_call *recent,
                        const struct arguments *arguments, union cell dataset)
{
    /* A file that reports will hide is not worth unwinding for: the return address is enough. */
    if (counters->file && file_may_be_data(counters->file)) {
        const struct call_stack *found = stack_of_call(recent->stack, arguments, counters->layer);
        recent->stack = found;
        counters->stack = found;
    }
    struct site_row *last = counters->site;
    uint64_t stack = counters->stack->id;
    if (stack && last && last->stack == stack && last->dataset.offset == dataset.offset)
        return;
    /* Most files have one site, which thus needs no place in the index. */
    if (last && last->stack && !counters->can_find_site)
        index_set(&known, site_key(counters, last->stack, last->dataset), last);
    uint64_t key = site_key(counters, stack ? stack : arguments->return_address, dataset);
    struct site_row *site = stack ? recent_datasets_site(counters, dataset) : NULL;
    if (!site && last)
        site = index_get(&known, key);
    counters->can_find_site = site != NULL;
    if (!site && runtime_has_room()) {
        site = make_site(counters, arguments->return_address, dataset);
        if (site && !stack)
            index_set(&known, key, site);
        generations_note_row(counters, site);
    }
    counters->site = site ? site : &unrecorded_site;
}

static uint64_t operation_key(const struct file_counters *counters, const struct operation_row *row)
{
    uint64_t outcome = quick_hash(quick_hash(row->kind << 16 | row->error, row->message.offset),
                                  row->function.offset);
    uint64_t place = quick_hash(quick_hash((word)counters, row->stack), row->dataset.offset);
    return quick_hash(place, outcome);
}

static struct operation_row *add_operation(const struct operation_row *row)
{
    return spool_add_start(TABLE_OPERATION, row,
                           row->layer == LAYER_POSIX ? offsetof(struct operation_row, lower_bytes)
                                                     : sizeof *row);
}

/* Finds or adds the row for an operation. A file's first rows are kept in its counters, and need no
 * place in the index. */
static struct operation_row *find_operation(struct file_counters *counters,
                                            const struct operation_row *wanted)
{
    struct operation_row *row =
        wanted->dataset.offset ? recent_datasets_operation(counters->thread, wanted) : NULL;
    if (row)
        return row;
    uint64_t key = operation_key(counters, wanted);
    for (size_t i = 0; i < OPERATIONS_AT_HAND; i++) {
        if (!counters->operations[i] && runtime_has_room()) {
            counters->operation_tags[i] = (uint8_t)key;
            counters->operations[i] = add_operation(wanted);
        }
        if (counters->operations[i] && counters->operation_tags[i] == (uint8_t)key &&
            is_same_operation(counters->operations[i], wanted))
            return counters->operations[i];
    }
    row = index_get(&known, key);
    if (row || !runtime_has_room())
        return row;
    row = add_operation(wanted);
    if (row)
        index_set(&known, key, row);
    generations_note_row(counters, row);
    return row;
}

void count_by_function(struct file_counters *counters, const struct timed_call *timed,
                       enum operation_kind kind, bool has_site)
{
    bool is_posix = timed->layer == LAYER_POSIX;
    if (!counters->file)
        return;
    bool may_lose_data = kind == OPERATION_FAILED && counters->file->id == POOL_EXCLUDED &&
                         is_storage_error((uint64_t)errno);
    if (is_posix && !file_may_be_data(counters->file) && !may_lose_data)
        return;
    struct operation_row wanted = {
        counters->row->file,  timed->layer, timed->hook->name_in_spool,
        timed->notes.dataset, .kind = kind, .region = counters->row->region};
    if (kind == OPERATION_FAILED) {
        wanted.error = (uint16_t)(is_posix && !timed->notes.error ? errno : timed->notes.error);
        wanted.message = timed->notes.message;
        if (timed->notes.is_asking ||
            (timed->notes.is_looking && timed->file->row->kind == FILE_ABSENT &&
             !file_is_pool(timed->file)))
            wanted.kind = OPERATION_PROBE;
    }
    struct recent_call *recent = recent_call(timed->thread, timed->hook);
    if (has_site) {
        const struct call_stack *stack = recent->stack;
        if (!stack || !is_stack_of(stack, timed->arguments, timed->thread->stack)) {
            stack = stack_of_call(stack, timed->arguments, timed->layer);
            recent->stack = stack;
        }
        wanted.stack = timed->thread->waits.row->stack = stack->id;
    }
    struct operation_row *row = __atomic_load_n(&recent->operation, __ATOMIC_RELAXED);
    if (!row || !is_same_operation(row, &wanted)) {
        row = find_operation(counters, ASIDE(&wanted));
        recent->operation = row;
    }
    if (!row)
        return;
    count(&row->calls, !timed->notes.is_resumed);
    count(&row->time, timed->end - timed->start - (is_posix ? timed->lower_time : 0));
    if (has_split(timed))
        count_site_split(counters, timed, row->function, row->dataset, row->stack);
    if (is_posix)
        return;
    count(&row->posix_copying, take_posix_copying(timed));
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        count(&row->lower_bytes[direction], timed->notes.lower_bytes[direction]);
}
