/* The rule on mapped files, whose cost is in page faults and in no call. That time is only an upper
 * bound, so the finding describes it and promises no saving. */
#include "advise/rules.h"

void advise_on_mappings(const struct subject *subject)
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
