/* Call sites: where in the program a data call came from. Addresses are resolved after the run. */
#include "base/text.h"
#include "runtime/attach/module.h"
#include "runtime/core/books.h"
#include "runtime/core/index.h"
#include "runtime/core/settings.h"

#include <unwind.h>

enum {
    DEEPEST_SEARCH = 48
};

/* Sites by their books and address, and the spool's copy of each module's path. */
static struct index known;

void sites_after_fork(void)
{
    memset(&known, 0, sizeof known);
}

struct search {
    word caller; /* the frame that called the hooked function */
    bool has_passed_caller;
    unsigned depth;
    word found;
};

static _Unwind_Reason_Code look_at_frame(struct _Unwind_Context *frame, void *data)
{
    struct search *search = data;
    word address = _Unwind_GetIP(frame);
    search->has_passed_caller |= address == search->caller;
    const struct module *module = search->has_passed_caller ? module_at(address) : NULL;
    if (module && module->is_program)
        search->found = address;
    return search->found || ++search->depth > DEEPEST_SEARCH ? _URC_END_OF_STACK : _URC_NO_REASON;
}

/* Steps out of libraries, to the nearest frame in the executable. */
static word program_frame(word caller)
{
    struct search search = {.caller = caller};
    const struct module *module = module_at(caller);
    int error = errno;
    if (module && !module->is_program)
        _Unwind_Backtrace(look_at_frame, &search);
    errno = error;
    return search.found ? search.found : caller;
}

static union cell path_in_spool(const struct module *module)
{
    uint64_t key = hash_pair((word)module, 0);
    union cell path = {.offset = (word)index_get(&known, key)};
    if (!path.offset) {
        path = spool_text(module->path);
        index_set(&known, key, (void *)path.offset);
    }
    return path;
}

static struct site_row *make_site(const struct books *books, word address, union cell dataset)
{
    const struct module *module = module_at(address);
    struct site_row site = {.file = books->row->file, .layer = books->layer, .dataset = dataset};
    if (module) {
        site.module = path_in_spool(module);
        site.address = address - module->bias;
    }
    return spool_add(TABLE_SITE, &site);
}

void books_find_site(struct books *books, word return_address, union cell dataset)
{
    static struct site_row unrecorded;
    word address = settings.unwinds ? program_frame(return_address) : return_address;
    /* Most files have one site, which thus needs no place in the index. */
    struct site_row *previous = books->site;
    if (previous && books->site_key && previous != &unrecorded)
        index_set(&known, hash_pair((word)books, books->site_key), previous);
    uint64_t site_key = site_key_of(address, dataset);
    uint64_t key = hash_pair((word)books, site_key);
    struct site_row *site = index_get(&known, key);
    if (!site && runtime_has_room() && (site = make_site(books, address, dataset)) &&
        settings.unwinds)
        index_set(&known, key, site);
    books->site_key = 0;
    atomic_signal_fence(memory_order_seq_cst);
    books->site = site ? site : &unrecorded;
    atomic_signal_fence(memory_order_seq_cst);
    books->site_key = settings.unwinds ? 0 : site_key;
}
