/* The rules on mapped files. The other rules pass them over, since their loads and stores are not
 * counted. */
#include "advise/rules.h"

/* The time in page faults is only an upper bound, so the finding describes it and promises no
 * saving. */
static void check_page_faults(const struct subject *subject)
{
    const struct posix_row *posix = &subject->summary->layers[LAYER_POSIX].own.posix;
    uint64_t fetched = or_none(posix->mapped_storage_bytes);
    if (!or_none(posix->fault_time))
        return;
    struct finding advice = {
        "page-faults",
        .time = posix->fault_time,
        .payoff = PAYS_NOWHERE,
        .figures = FIGURES(AS_TIME("time", posix->fault_time),
                           AS_BYTES("mapped", posix->mapped_bytes), AS_BYTES("fetched", fetched),
                           AS_FLAG("is_sparse", fetched / 2 > posix->mapped_bytes)),
        .least_time = MILLISECONDS(50),
        .least_share = 0.2};
    add_advice(subject, opening_site(subject), advice);
}

/* A mapping hides no flush, so those are judged if it is all that hides any of the file's I/O. */
static bool are_flushes_counted(const struct summary *summary)
{
    const struct profile_file *file = summary->file;
    return (file->row.flags & FILE_BYPASSED) == FILE_MAPPED && !file->row.incomplete &&
           summary->touched == 1U << LAYER_POSIX && !(summary->missed | file->callers);
}

void advise_on_mappings(const struct subject *subject)
{
    check_page_faults(subject);
    if (!subject->seen && subject->sharers && are_flushes_counted(subject->summary))
        advise_on_flushes(subject);
}
