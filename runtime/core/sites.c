/* The rows that say where in the program a call came from, and which function it was. */
#include "base/text.h"
#include "runtime/attach/module.h"
#include "runtime/core/books.h"
#include "runtime/core/index.h"

/* Rows by their books and key. */
static struct index known;

void sites_after_fork(void)
{
    memset(&known, 0, sizeof known);
    stacks_after_fork();
}

static struct site_row *make_site(const struct books *books, word address, union cell dataset)
{
    struct site_row site = {books->row->file, books->layer, dataset, .stack = books->stack->id};
    const struct module *module = site.stack ? NULL : module_at(address);
    if (module) {
        site.module = module_in_spool(module);
        site.address = address - module->bias;
    }
    return spool_add_start(TABLE_SITE, &site,
                           site.stack ? offsetof(struct site_row, module) : sizeof site);
}

static uint64_t site_key(const struct books *books, uint64_t place, union cell dataset)
{
    return hash_pair((word)books, site_key_of(place, dataset));
}

void books_find_site(struct books *books, struct recent_call *recent,
                     const struct arguments *arguments, union cell dataset)
{
    static struct site_row unrecorded;
    /* What is folded away is worth no more than its return address. */
    if (books->file && file_may_be_data(books->file))
        books->stack = recent->stack = stack_of_call(recent->stack, arguments, books->layer);
    struct site_row *last = books->site;
    uint64_t stack = books->stack->id;
    if (stack && last && last->stack == stack && last->dataset.offset == dataset.offset)
        return;
    /* Most files have one site, which thus needs no place in the index. */
    if (last && last->stack && !books->is_site_indexed)
        index_set(&known, site_key(books, last->stack, last->dataset), last);
    uint64_t key = site_key(books, stack ? stack : arguments->return_address, dataset);
    struct site_row *site = last ? index_get(&known, key) : NULL;
    books->is_site_indexed = site != NULL;
    if (!site && runtime_has_room() &&
        (site = make_site(books, arguments->return_address, dataset)) && !stack)
        index_set(&known, key, site);
    books->site = site ? site : &unrecorded;
}

static uint64_t operation_key(const struct books *books, const struct operation_row *row)
{
    uint64_t texts = row->function.offset ^ row->message.offset << 20 ^ row->dataset.offset << 40;
    return hash_pair(hash_pair((word)books + row->kind + (row->error << 48), texts), row->stack);
}

static bool is_same_operation(const struct operation_row *a, const struct operation_row *b)
{
    return a->function.offset == b->function.offset && a->stack == b->stack &&
           a->dataset.offset == b->dataset.offset && a->kind == b->kind && a->error == b->error &&
           a->message.offset == b->message.offset;
}

static struct operation_row *add_operation(const struct operation_row *row)
{
    return spool_add_start(TABLE_OPERATION, row,
                           row->layer == LAYER_POSIX ? offsetof(struct operation_row, lower_bytes)
                                                     : sizeof *row);
}

/* The first two, which are mostly an open and a close, need no place in the index. */
static struct operation_row *find_operation(struct books *books, const struct operation_row *wanted)
{
    for (size_t i = 0; i < COUNT_OF(books->operations); i++) {
        if (!books->operations[i] && runtime_has_room())
            books->operations[i] = add_operation(wanted);
        if (books->operations[i] && is_same_operation(books->operations[i], wanted))
            return books->operations[i];
    }
    uint64_t key = operation_key(books, wanted);
    struct operation_row *row = index_get(&known, key);
    if (!row && runtime_has_room() && (row = add_operation(wanted)))
        index_set(&known, key, row);
    return row;
}

void books_itemise(struct books *books, const struct timed_call *timed, enum operation_kind kind,
                   bool has_site)
{
    bool is_posix = timed->layer == LAYER_POSIX;
    if (!books->file)
        return;
    bool may_lose_data = kind == OPERATION_FAILED && books->file->id == POOL_EXCLUDED &&
                         is_storage_error((uint64_t)errno);
    if (is_posix && !file_may_be_data(books->file) && !may_lose_data)
        return;
    struct operation_row wanted = {books->row->file, timed->layer, timed->hook->name_in_spool,
                                   timed->notes.dataset, .kind = kind};
    if (kind == OPERATION_FAILED) {
        wanted.error = (uint16_t)(is_posix && !timed->notes.error ? errno : timed->notes.error);
        wanted.message = timed->notes.message;
        if (timed->notes.is_asking ||
            (timed->notes.is_looking && timed->file->row->kind == FILE_ABSENT &&
             !file_is_pool(timed->file)))
            wanted.kind = OPERATION_PROBE;
    }
    struct recent_call *recent = recent_call(timed->lane, timed->hook);
    if (has_site)
        wanted.stack =
            (recent->stack = stack_of_call(recent->stack, timed->arguments, timed->layer))->id;
    struct operation_row *row = __atomic_load_n(&recent->operation, __ATOMIC_RELAXED);
    if (!row || row->file != wanted.file || !is_same_operation(row, &wanted))
        row = recent->operation = find_operation(books, ASIDE(&wanted));
    if (!row)
        return;
    count(&row->calls, !timed->notes.is_resumed);
    count(&row->time, timed->end - timed->start - (is_posix ? timed->lower_time : 0));
    for (enum direction direction = 0; !is_posix && direction < DIRECTIONS; direction++)
        count(&row->lower_bytes[direction], timed->notes.lower_bytes[direction]);
}
