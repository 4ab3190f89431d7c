/* MPI-IO's rules on collective buffering, data sieving and aggregators. Each compares the calls
 * that MPI-IO was given with those that it made of POSIX. */
#include "base/sys.h"
#include "layers/mpiio/advise/rules.h"
#include "model/names.h"
#include "model/striping.h"

enum {
    MANY_PER_RANK = 32,
    SMALL_REQUEST = 64 << 10,
    LARGE_PIECE = 16 << 10,
    TINY_PIECE = 128,
    GREAT_WASTE = 8, /* times the bytes that were asked for */
    SPLIT = 16,      /* POSIX calls for one of MPI-IO's */
    MANY_AGGREGATORS_PER_HOST = 8,
    USUAL_BUFFER = 16 << 20, /* ROMIO's for collective calls; OMPIO's is twice that */
};

/* Ranks that each open a file alone cannot act on it together. */
static bool is_shared(const struct subject *subject)
{
    return subject->summary->layers[LAYER_MPIIO].balance.active > 1 &&
           mpiio_in(subject->summary)->sharers != 1;
}

/* The value of a hint for this file; "" if it is not known. */
static const char *hint_value(const struct subject *subject, const char *key)
{
    EACH(hint, subject->summary->hints) {
        if (same_text(hint->key.text, key))
            return hint->in_effect.text[0] ? hint->in_effect.text : hint->asked.text;
    }
    return "";
}

/* The mean length of the pieces in the views that were examined; 0 if none was. */
static uint64_t view_piece(const struct summary *summary, enum direction direction)
{
    const struct mpiio_row *mpiio = mpiio_in(summary);
    uint64_t pieces = or_none(mpiio->view_pieces[direction]);
    return pieces ? mpiio->view_bytes[direction] / pieces : 0;
}

static uint64_t selected_pieces(const struct summary *summary, enum direction direction)
{
    uint64_t piece = view_piece(summary, direction);
    return piece ? or_none(mpiio_in(summary)->access.bytes[direction]) / piece : 0;
}

/* Where no call waits, gathering pieces takes about as long as the system calls that it spares.
 * Only ROMIO does better than that, and only with the smallest pieces. */
static enum payoff payoff_of_gathering(const struct subject *subject, uint64_t piece)
{
    return uses_romio(subject) && piece <= TINY_PIECE ? PAYS_ANYWHERE : PAYS_ON_PARALLEL_STORAGE;
}

/* Gives the finding the cause for which collective calls were not aggregated, and the hints against
 * it. False if they were, and it is holes that keep the pieces apart. */
static bool find_why_not_aggregated(const struct subject *subject, enum direction direction,
                                    struct finding *advice)
{
    text_store *texts = subject->texts;
    const char *key = direction == WRITING ? "romio_cb_write" : "romio_cb_read";
    uint64_t buffer = number_after(hint_value(subject, "cb_buffer_size"), "");
    bool is_individual =
        same_text(mpiio_in(subject->summary)->algorithm[direction].text, "individual");
    if (uses_romio(subject) && same_text(hint_value(subject, key), "disable")) {
        advice->cause = "disabled";
        advice->hints = (struct hint_change){{key, "enable"}};
        add_figures(texts, advice, FIGURES(AS_TEXT("hint", key)));
    } else if (buffer && buffer < SMALL_REQUEST && !is_individual) {
        advice->cause = "small-buffer";
        advice->hints = (struct hint_change){{"cb_buffer_size", number_text(texts, USUAL_BUFFER)}};
        add_figures(
            texts, advice,
            FIGURES(AS_BYTES("buffer_size", buffer), AS_BYTES("new_buffer_size", USUAL_BUFFER)));
    } else if (!uses_romio(subject) && is_individual) {
        advice->cause = "individual";
        advice->hints = (struct hint_change){{HINT_ALGORITHM, "vulcan"}, "*"};
    }
    return advice->cause;
}

static void check_aggregation(const struct subject *subject, enum direction direction)
{
    const struct mpiio_row *mpiio = mpiio_in(subject->summary);
    const struct access_row *posix = subject->rows[LAYER_POSIX];
    uint64_t calls = mpiio->collective_calls[direction];
    uint64_t others = mpiio->access.calls[direction] - calls;
    uint64_t pieces = less(posix->calls[direction], others);
    uint64_t bytes = mpiio->access.collective_bytes[direction];
    uint64_t moved = posix->collective_bytes[direction];
    bool is_split =
        pieces >= 100 && pieces >= SPLIT * calls && moved / GREATER(pieces, 1) < SMALL_REQUEST;
    bool is_sieved = moved != UNKNOWN && moved / 3 * 2 >= bytes && direction == WRITING;
    if (!calls || !is_shared(subject) || bytes <= mpiio->access.bytes[direction] / 2 ||
        !(is_split || is_sieved))
        return;
    struct finding advice = {
        "collective-not-aggregated",
        .time = part_of(mpiio->access.time[direction], bytes, mpiio->access.bytes[direction]),
        .figures = FIGURES(AS_COUNT("calls", calls), AS_COUNT("pieces", pieces),
                           AS_BYTES("piece_size", moved / GREATER(pieces, 1)),
                           DIRECTION_FIGURE(direction)),
        .payoff =
            is_split ? payoff_of_gathering(subject, moved / pieces) : PAYS_ON_PARALLEL_STORAGE,
        .explains = SYMPTOMS " read-modify-write aggregators lock-waits"};
    if (!find_why_not_aggregated(subject, direction, &advice))
        return;
    if (is_split)
        advice.forecast =
            (struct forecast){direction_noun(direction), LAYER_POSIX, posix->calls[direction],
                              others + calls + bytes / USUAL_BUFFER};
    add_advice(subject, site_causing_most_calls(subject, direction), advice);
}

/* Ranks that share the file made many small independent calls, or had MPI read much more than they
 * asked for. */
static void check_independent(const struct subject *subject, enum direction direction)
{
    text_store *texts = subject->texts;
    const struct mpiio_row *mpiio = mpiio_in(subject->summary);
    const struct access_row *posix = subject->rows[LAYER_POSIX];
    uint64_t ranks = LESSER(subject->summary->layers[LAYER_MPIIO].balance.active, subject->sharers);
    uint64_t metadata = overhead_calls(subject, direction);
    uint64_t calls =
        less(mpiio->access.calls[direction] - mpiio->collective_calls[direction], metadata);
    uint64_t bytes = mpiio->access.bytes[direction] - mpiio->access.collective_bytes[direction];
    if (metadata == UNKNOWN || !calls || !is_shared(subject) || !sees_the_program(subject) ||
        was_advised(subject, "collective-not-honoured") ||
        or_none(mpiio->shared_pointer_calls) > calls / 2)
        return;
    /* One call through a view may be many pieces, or be sieved out of much more. */
    bool is_mostly_independent = bytes > mpiio->access.bytes[direction] / 2;
    uint64_t pieces =
        is_mostly_independent && mpiio->views ? less(posix->calls[direction], metadata) : 0;
    uint64_t sieved =
        direction == READING && pieces ? less(posix->bytes[READING], mpiio->sieve_bytes) : 0;
    bool is_sieved = sieved / 3 * 2 >= mpiio->access.bytes[READING] && sieved >= 1 << 20;
    pieces = GREATER(pieces, calls);
    if (!is_sieved && (pieces < MANY_PER_RANK * ranks || bytes / pieces >= SMALL_REQUEST))
        return;
    /* Where each call follows the rank's last, a buffer does what a collective call would. */
    bool is_in_order = pieces == calls && mpiio->access.consecutive[direction] >= calls / 4 * 3;
    uint64_t time = mpiio->access.time[direction] / (is_in_order ? 2 : 1);
    struct finding advice = {
        "independent-shared-access",
        .figures =
            FIGURES(AS_COUNT("ranks", ranks), AS_COUNT("calls", calls),
                    AS_BYTES("mean_size", less(bytes, overhead_bytes(subject, direction)) / calls),
                    DIRECTION_FIGURE(direction)),
        .explains = "random-access"};
    advice.payoff =
        is_sieved ? PAYS_ON_PARALLEL_STORAGE : payoff_of_gathering(subject, bytes / pieces);
    if (is_sieved) {
        advice.time = part_of(time, bytes, mpiio->access.bytes[direction]);
        add_figures(texts, &advice, FIGURES(AS_BYTES("sieved_bytes", sieved)));
    } else {
        advice.time = part_of(time, pieces, pieces + mpiio->access.calls[direction] - calls);
    }
    if (pieces > 2 * calls)
        add_figures(texts, &advice, FIGURES(AS_COUNT("pieces", pieces)));
    if (subject->rows[subject->top]->calls[direction] < pieces / 2)
        advice.explains = SYMPTOMS;
    /* The collective calls that an upper layer makes for the same program are not at fault. */
    const struct site *site = mpiio->collective_calls[direction]
                                  ? site_causing_most_calls(subject, direction)
                                  : data_site(subject, NULL, direction);
    add_advice(subject, site, advice);
}

/* The time of the reads, and of writing what was not asked for. Reads in a new file reach no disk,
 * and without holes only bring in the pages that the writes need. */
static uint64_t time_lost_sieving(const struct subject *subject, uint64_t asked, uint64_t written)
{
    const struct mpiio_row *mpiio = mpiio_in(subject->summary);
    const struct access_row *posix = subject->rows[LAYER_POSIX];
    if (!mpiio->found_size && written <= asked + asked / 100)
        return 0;
    uint64_t reading = part_of(posix->time[READING], mpiio->sieve_bytes, posix->bytes[READING]);
    return LESSER(mpiio->sieve_time, reading + part_of(less(mpiio->sieve_time, reading),
                                                       less(written, asked), written));
}

/* An upper layer's metadata has holes by nature, and its sieving is no dataset's. */
static bool sieves_data(const struct subject *subject)
{
    uint64_t moved = 0;
    uint64_t asked = 0;
    EACH_DATASET(row, subject->summary->datasets) {
        if (row->dataset.layer != subject->top)
            continue;
        moved = known_sum(moved, both_ways(row->dataset.lower_bytes[LAYER_POSIX]));
        asked = known_sum(asked, both_ways(row->dataset.lower_bytes[LAYER_MPIIO]));
    }
    return subject->top == LAYER_MPIIO || moved == UNKNOWN || less(moved, asked) > asked / 20;
}

static void check_sieving(const struct subject *subject)
{
    const struct mpiio_row *mpiio = mpiio_in(subject->summary);
    uint64_t asked = mpiio->access.bytes[WRITING];
    uint64_t written = subject->summary->layers[LAYER_POSIX].moved_for[LAYER_MPIIO][WRITING];
    /* In a new file there is nothing to read, and the holes are written all the same. */
    bool writes_holes = mpiio->sieve_time && written / 3 * 2 >= asked;
    if (!has_layer(subject->seen, LAYER_POSIX) || mpiio->sieve_bytes == UNKNOWN ||
        written == UNKNOWN || !sieves_data(subject) ||
        !(writes_holes || (mpiio->sieve_bytes && mpiio->sieve_bytes >= asked / 10)))
        return;
    bool is_collective = mpiio->access.collective_bytes[WRITING] > asked / 2;
    /* Where each rank has a range of its own, ROMIO sieves even a collective call. */
    bool has_holes = written > asked + asked / 100 ||
                     (!is_collective && or_none(mpiio->sieved_piece) < LARGE_PIECE);
    /* A piece is worth a system call of its own if sieving moves much for it, with its hole. */
    uint64_t piece =
        is_collective ? view_piece(subject->summary, WRITING) : or_none(mpiio->sieved_piece);
    uint64_t waste = GREATER(written / GREATER(asked, 1), 1);
    bool is_aggregated = is_collective && subject->summary->layers[LAYER_POSIX].balance.active <=
                                              hosts_sharing(subject);
    bool has_large_pieces = !is_aggregated && piece * waste >= LARGE_PIECE;
    bool can_disable = uses_romio(subject) &&
                       !same_text(hint_value(subject, "romio_ds_write"), "disable") &&
                       (!has_holes || has_large_pieces);
    struct finding advice = {
        "read-modify-write", .time = time_lost_sieving(subject, asked, written),
        .figures =
            FIGURES(AS_BYTES("asked", asked), AS_BYTES("bytes_read", mpiio->sieve_bytes),
                    AS_BYTES("bytes_written", written), AS_BYTES("piece_size", piece),
                    AS_FLAG("has_holes", has_holes), AS_FLAG("is_collective", is_collective),
                    AS_FLAG("is_shared", is_shared(subject)), AS_FLAG("can_disable", can_disable)),
        .payoff = can_disable || waste >= GREAT_WASTE ? PAYS_ANYWHERE : PAYS_ON_PARALLEL_STORAGE,
        .explains = SYMPTOMS " lock-waits"};
    if (can_disable) {
        uint64_t read = subject->rows[LAYER_POSIX]->bytes[READING];
        advice.hints = (struct hint_change){{"romio_ds_write", "disable"}};
        if (has_holes)
            advice.forecast = (struct forecast){"bytes_written", LAYER_POSIX, written, asked};
        else
            advice.forecast =
                (struct forecast){"bytes_read", LAYER_POSIX, read, less(read, mpiio->sieve_bytes)};
    }
    add_advice(subject, data_site(subject, NULL, WRITING), advice);
}

static uint64_t time_in_collectives(const struct subject *subject)
{
    const struct access_row *row = subject->rows[LAYER_MPIIO];
    return part_of(both_ways(row->time), both_ways(row->collective_bytes), both_ways(row->bytes));
}

/* On Lustre, writers of one storage target take its locks from each other. ROMIO's driver avoids
 * that by using no more aggregators than there are stripes, whatever cb_nodes says. */
static bool check_aggregators_on_stripes(const struct subject *subject, uint64_t aggregators,
                                         uint64_t hosts)
{
    enum {
        ROUNDS_OF_STRIPES = 4
    };
    text_store *texts = subject->texts;
    const struct stripes_row *stripes = main_stripes(subject->summary);
    uint64_t bytes = subject->rows[LAYER_POSIX]->collective_bytes[WRITING];
    if (!stripes || stripes->kind != STRIPES_LUSTRE || !stripes->count ||
        bytes / stripes->size < ROUNDS_OF_STRIPES * GREATER(stripes->count, hosts))
        return false;
    uint64_t count = stripes->count;
    bool is_capped = uses_romio(subject) && aggregators == count && count <= hosts / 2;
    if (!is_capped && (count % aggregators == 0 || aggregators % count == 0))
        return false;
    uint64_t fitting = aggregators;
    while (count % fitting && fitting % count)
        fitting--;
    uint64_t new_count = is_capped ? hosts : aggregators;
    struct finding advice = {
        "aggregators", is_capped ? "few-stripes" : "uneven-stripes",
        .time = time_in_collectives(subject) / 2,
        .figures = FIGURES(AS_BYTES("bytes", bytes), AS_COUNT("aggregators", aggregators),
                           AS_COUNT("hosts", hosts), AS_COUNT("stripes", count)),
        .hints = {{"striping_factor", number_text(texts, new_count)}}};
    add_new_stripes(subject, &advice, new_count, stripes->size);
    if (!is_capped && fitting > aggregators / 2) {
        advice.hints = (struct hint_change){{"cb_nodes", number_text(texts, fitting)}};
        add_figures(texts, &advice, FIGURES(AS_COUNT("new_aggregators", fitting)));
    }
    add_advice(subject, data_site(subject, NULL, WRITING), advice);
    return true;
}

static void check_aggregators(const struct subject *subject)
{
    text_store *texts = subject->texts;
    uint64_t aggregators = 0;
    uint64_t bytes = both_ways(subject->rows[LAYER_POSIX]->collective_bytes);
    EACH(share, subject->summary->layers[LAYER_POSIX].shares)
        aggregators += share->collective_bytes != 0;
    if (!bytes || aggregators == 0)
        return;
    uint64_t hosts = hosts_sharing(subject);
    if (check_aggregators_on_stripes(subject, aggregators, hosts))
        return;
    bool was_asked = false;
    EACH(hint, subject->summary->hints)
        was_asked |=
            hint->asked.text[0] && matches_any("cb_nodes cb_config_list", ' ', hint->key.text);
    bool are_too_few =
        aggregators <= hosts / 2 && (was_asked || bytes / aggregators > (UINT64_C(256) << 20));
    if (!are_too_few && !(was_asked && aggregators >= MANY_AGGREGATORS_PER_HOST * hosts))
        return;
    struct finding advice = {
        "aggregators", .time = time_in_collectives(subject) / 2, .payoff = PAYS_IF_CALLS_WAIT,
        .figures = FIGURES(AS_BYTES("bytes", bytes), AS_COUNT("aggregators", aggregators),
                           AS_COUNT("ranks", subject->sharers), AS_COUNT("hosts", hosts),
                           AS_FLAG("uses_romio", uses_romio(subject))),
        .hints = {{"cb_nodes", number_text(texts, hosts),
                   uses_romio(subject) ? "cb_config_list" : NULL, "*:1"}}};
    add_advice(subject, data_site(subject, NULL, DIRECTIONS), advice);
}

/* MPI lists, sorts and exchanges a view's pieces one by one, whatever it then asks of POSIX. */
static void check_view(const struct subject *subject, enum direction direction)
{
    enum {
        MANY_PIECES = 10000
    };
    const struct access_row *row = subject->rows[LAYER_MPIIO];
    uint64_t piece = view_piece(subject->summary, direction);
    uint64_t pieces = selected_pieces(subject->summary, direction);
    uint64_t own = less(or_none(own_time(row)), subject->summary->time.ledger.states[TIME_PEER]);
    uint64_t time = part_of(own, row->time[direction], total_time(row));
    if (piece > TINY_PIECE || pieces < MANY_PIECES || pieces / SPLIT < row->calls[direction] ||
        time < row->time[direction] / 3)
        return;
    struct finding advice = {"fragmented-view", .time = time,
                             .figures =
                                 FIGURES(AS_COUNT("calls", row->calls[direction]),
                                         AS_COUNT("pieces", pieces), AS_BYTES("piece_size", piece),
                                         AS_TIME("time", time), DIRECTION_FIGURE(direction)),
                             .explains = "strided-access", .least_time = IF_EXPENSIVE};
    add_advice(subject, data_site(subject, NULL, direction), advice);
}

/* Each call at the shared file pointer takes a lock that all the ranks need. */
static void check_shared_pointer(const struct subject *subject)
{
    const struct mpiio_row *mpiio = mpiio_in(subject->summary);
    uint64_t calls = or_none(mpiio->shared_pointer_calls);
    if (!is_shared(subject) || calls < MANY_PER_RANK * subject->sharers)
        return;
    uint64_t moving = part_of(both_ways(subject->rows[LAYER_POSIX]->time),
                              mpiio->shared_pointer_time, both_ways(mpiio->access.time));
    uint64_t time = less(mpiio->shared_pointer_time, moving);
    struct finding advice = {"shared-file-pointer", .time = time,
                             .figures = FIGURES(AS_COUNT("calls", calls), AS_TIME("time", time),
                                                AS_TIME("whole_time", mpiio->shared_pointer_time)),
                             .explains = SYMPTOMS " lock-waits"};
    add_advice(subject, data_site(subject, NULL, DIRECTIONS), advice);
}

static void check_preallocation(const struct subject *subject)
{
    uint64_t written = or_none(mpiio_in(subject->summary)->preallocation_bytes[WRITING]);
    if (!written)
        return;
    struct call_totals calls = calls_of(subject, LAYER_MPIIO, "*preallocate");
    struct finding advice = {"preallocation", .time = calls.time,
                             .figures = FIGURES(AS_BYTES("written", written), COST_FIGURES(calls)),
                             .explains = SYMPTOMS " too-many-opens",
                             .least_time = MILLISECONDS(20)};
    add_advice(subject, calls.site, advice);
}

static void advise_on_file(const struct subject *subject)
{
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        check_aggregation(subject, direction);
        check_independent(subject, direction);
        check_view(subject, direction);
    }
    check_shared_pointer(subject);
    check_preallocation(subject);
    check_sieving(subject);
    check_aggregators(subject);
    check_hints(subject);
}

/* A log of Darshan's shows that time went to something other than POSIX's calls, and not to what.
 */
static void check_time_above_posix(const struct subject *subject)
{
    const struct layer_summary *layers = subject->summary->layers;
    uint64_t whole = or_none(slowest_rank_time(&layers[LAYER_MPIIO]));
    uint64_t below = slowest_rank_time(&layers[LAYER_POSIX]);
    if (!has_layer(subject->seen, LAYER_POSIX) || !is_shared(subject) || below > whole / 3)
        return;
    struct finding advice = {
        "large-cost",
        "above-posix",
        .time = known_product(whole - below, subject->sharers),
        .payoff = PAYS_NOWHERE,
        .figures = FIGURES(
            AS_TIME("slowest", whole), AS_TIME("below", below),
            AS_FLAG("is_collective", both_ways(mpiio_in(subject->summary)->collective_calls))),
        .least_time = MILLISECONDS(250),
        .least_share = 0.2};
    add_advice(subject, NULL, advice);
}

/* MPI-IO writes more than it is asked to only where it sieves. The program might have written the
 * rest by POSIX itself, but then POSIX would not read as often as it writes. */
static void check_surplus(const struct subject *subject)
{
    const struct access_row *posix = subject->rows[LAYER_POSIX];
    uint64_t asked = subject->rows[LAYER_MPIIO]->bytes[WRITING];
    uint64_t written = or_none(posix->bytes[WRITING]);
    if (!asked || written / 3 * 2 < asked || posix->calls[READING] < posix->calls[WRITING] / 2)
        return;
    uint64_t slowest = or_none(slowest_rank_time(&subject->summary->layers[LAYER_POSIX]));
    struct finding advice = {
        "read-modify-write", "by-totals",
        .time = known_product(part_of(slowest, written - asked, written), subject->sharers),
        .figures = FIGURES(AS_BYTES("asked", asked), AS_BYTES("bytes_written", written),
                           AS_COUNT("reads", posix->calls[READING])),
        .explains = SYMPTOMS};
    add_advice(subject, NULL, advice);
}

static void advise_on_imported(const struct subject *subject)
{
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        if (mpiio_in(subject->summary)->access.collective_bytes[direction] != UNKNOWN)
            check_independent(subject, direction);
    }
    check_surplus(subject);
    check_time_above_posix(subject);
}

const struct layer_advice mpiio_advice = {
    .advise = advise_on_file,
    .advise_on_imported = advise_on_imported,
    .python_binding = "mpi4py",
    .selected_pieces = selected_pieces,
    .stripe_count_hint = "striping_factor",

};
