/* Rules on how a shared file lies on a parallel file system's stripes. */
#include "advise/layer.h"
#include "base/text.h"
#include "model/names.h"
#include "model/striping.h"

enum {
    LARGE_FILE = 32 << 20,
    FEWEST_STRIPES = 4,
    MOST_STRIPES = 64,
    USUAL_RANKS_PER_HOST = 32,
    SOME_WRITES = 16,
    STRIPES_IN_A_LARGE_WRITE = 16,
};

void add_new_stripes(const struct subject *subject, struct finding *finding, uint64_t count,
                     uint64_t size)
{
    const struct stripes_row *stripes = main_stripes(subject->summary);
    const char *path = subject->summary->file->row.path.text;
    int directory_length = (int)GREATER(base_name(path) - path - 1, 1);
    bool is_ceph = stripes->kind == STRIPES_CEPH;
    uint64_t object_size =
        is_ceph && size ? round_up(GREATER(stripes->object_size, 1), size) : UNKNOWN;
    add_figures(
        subject->texts, finding,
        FIGURES(AS_COUNT("new_stripe_count", count), AS_BYTES("new_stripe_size", size),
                AS_BYTES("new_object_size", object_size), AS_FLAG("is_ceph", is_ceph),
                AS_TEXT("directory", format_in(subject->texts, "%.*s", directory_length, path))));
}

/* This is for Lustre. CephFS spreads even one stripe over all its servers, an object at a time. */
static void check_single_stripe(const struct subject *subject, const struct stripes_row *stripes)
{
    const struct access_row *posix = subject->rows[LAYER_POSIX];
    uint64_t bytes = LESSER(reach_in(subject->summary, stripes), both_ways(posix->bytes));
    if (stripes->kind != STRIPES_LUSTRE || stripes->count != 1 || bytes < LARGE_FILE)
        return;
    uint64_t hosts = hosts_sharing(subject);
    uint64_t wanted = hosts ? hosts : power_of_two_from(subject->sharers / USUAL_RANKS_PER_HOST);
    uint64_t count = LESSER(GREATER(wanted, FEWEST_STRIPES), MOST_STRIPES);
    bool is_written = posix->bytes[WRITING];
    /* One aggregator may do all the ranks' I/O, while they wait for it. */
    uint64_t slowest =
        LESSER(slowest_rank_time(&subject->summary->layers[LAYER_POSIX]), both_ways(posix->time));
    struct finding advice = {"single-stripe", .time = known_product(slowest / 2, subject->sharers),
                             .figures = FIGURES(AS_COUNT("ranks", subject->sharers),
                                                AS_COUNT("hosts", hosts), AS_BYTES("bytes", bytes),
                                                AS_FLAG("is_write", is_written)),
                             .explains = "aggregators", .is_of_the_file = true};
    add_new_stripes(subject, &advice, count, stripes->size);
    EACH_LAYER(layer) {
        const char *hint = layer_advices[layer]->stripe_count_hint;
        if (is_written && hint && has_layer(subject->seen, layer))
            advice.hints = (struct hint_change){{hint, number_text(subject->texts, count)}};
    }
    add_advice(subject, data_site(subject, NULL, DIRECTIONS), advice);
}

static uint64_t stripe_size_at(unsigned index)
{
    return UINT64_C(1) << (SMALLEST_STRIPE_SHIFT + index);
}

/* Offers the largest stripes that few of the writes would straddle. If there are none, it offers
 * the smallest, which waste the least in padding. `index` is that of the present size. */
static void offer_smaller_stripes(const struct subject *subject, struct finding *advice,
                                  const struct stripes_row *stripes, unsigned index)
{
    const uint64_t *straddles = subject->summary->straddles.writes[0];
    for (unsigned smaller = index; smaller-- > 0;) {
        bool would_fit = straddles[smaller] <= straddles[index] / 4;
        if (would_fit || smaller == 0) {
            add_figures(subject->texts, advice, FIGURES(AS_FLAG("would_fit", would_fit)));
            add_new_stripes(subject, advice, stripes->count, stripe_size_at(smaller));
            return;
        }
    }
}

static void check_straddling(const struct subject *subject, const struct stripes_row *stripes)
{
    const struct access_row *posix = subject->rows[LAYER_POSIX];
    unsigned index = 0;
    while (index < STRIPE_SIZES && stripe_size_at(index) != stripes->size)
        index++;
    uint64_t writers = 0;
    EACH(share, subject->summary->layers[LAYER_POSIX].shares)
        writers += share->bytes[WRITING] != 0;
    if (index == STRIPE_SIZES || writers < 2 || posix->consecutive[WRITING] == UNKNOWN)
        return;
    uint64_t calls = subject->summary->straddles.writes[0][index];
    uint64_t bytes = subject->summary->straddles.writes[1][index];
    /* A write that goes on where its rank's last one ended shares that stripe with nobody. */
    uint64_t contended = less(calls, posix->consecutive[WRITING]);
    if (contended < GREATER(SOME_WRITES, calls / 2) || bytes < posix->bytes[WRITING] / 2 ||
        bytes / calls >= STRIPES_IN_A_LARGE_WRITE * stripes->size)
        return;
    const char *hint = alignment_hint_for(subject, stripes->size);
    uint64_t time = part_of(posix->time[WRITING], bytes, posix->bytes[WRITING]);
    struct finding advice = {
        "straddled-stripes", .time = part_of(time, stripes->size, bytes / calls + stripes->size),
        .figures = FIGURES(AS_COUNT("straddling", calls), AS_COUNT("calls", posix->calls[WRITING]),
                           AS_COUNT("writers", writers), AS_BYTES("alignment", stripes->size),
                           AS_FLAG("can_align", hint)),
        .hints = {{hint, number_text(subject->texts, stripes->size)}}};
    offer_smaller_stripes(subject, &advice, stripes, index);
    add_advice(subject, site_causing_most_calls(subject, WRITING), advice);
}

void advise_on_stripes(const struct subject *subject)
{
    const struct stripes_row *stripes = main_stripes(subject->summary);
    if (!stripes || !stripes->count || subject->sharers < 2 ||
        !has_layer(subject->seen, LAYER_POSIX))
        return;
    check_single_stripe(subject, stripes);
    check_straddling(subject, stripes);
}
