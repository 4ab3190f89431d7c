/* The rows of tables.def as structures, and the codes that they hold.
 *
 * The preprocessor makes a `struct NAME_row` for each table. Every column is one cell of 64 bits,
 * so generic code can also treat a row as an array of cells (schema.h).
 *
 * Codes are written to logs: never renumber one. A log may hold codes past those listed here. */
#ifndef IOLEDGER_RECORDS_ROWS_H
#define IOLEDGER_RECORDS_ROWS_H

#include "records/layers.h"

#include <errno.h>
#include <stddef.h>
#include <stdint.h>

/* The value of a counter that is not known. It stays unknown through every merge. */
#define UNKNOWN UINT64_MAX

/* Returns 0 for UNKNOWN. This is for a counter that older logs lack, where zero is the right thing
 * to assume. */
static inline uint64_t or_none(uint64_t counter)
{
    return counter == UNKNOWN ? 0 : counter;
}

/* A sum that stays UNKNOWN once either part is, and never wraps. */
static inline uint64_t known_sum(uint64_t a, uint64_t b)
{
    uint64_t sum = 0;
    return __builtin_add_overflow(a, b, &sum) ? UNKNOWN : sum;
}

/* A product that is 0 if either factor is, and otherwise UNKNOWN if either factor is. */
static inline uint64_t known_product(uint64_t a, uint64_t b)
{
    if (!a || !b)
        return 0;
    if (a == UNKNOWN || b == UNKNOWN)
        return UNKNOWN;
    return a * b;
}

/* What is left of `whole`, or 0. */
static inline uint64_t less(uint64_t whole, uint64_t part)
{
    return whole > part ? whole - part : 0;
}

/* The share `part / whole` of a time, and never more than all of it. */
static inline uint64_t part_of(uint64_t time, uint64_t part, uint64_t whole)
{
    if (!whole)
        return 0;
    return part < whole ? (uint64_t)((double)time * ((double)part / (double)whole)) : time;
}

/* The index into every PAIR. */
enum direction {
    READING,
    WRITING,
    DIRECTIONS
};

/* The lengths of series are macros, because layout.c has the preprocessor turn them into text. */
#define SIZE_CLASSES 10
#define HEAT_BINS 64
#define BUSY_RUNS 64
#define STRIPE_SIZES 12

enum {
    MOST_RANKS = 100 * 1000 * 1000,
    SMALLEST_STRIPE_SHIFT = 16, /* the straddle table's first stripe size is 64 KiB */
    STEP_MAY_RECUR = 1,         /* set in a step's key if a later launch may get the same key */
};

static inline unsigned size_class(uint64_t bytes)
{
    static const uint64_t largest[SIZE_CLASSES] = {
        100, 1 << 10, 10 << 10, 100 << 10, 1 << 20, 4 << 20, 10 << 20, 100 << 20, 1 << 30, UNKNOWN};
    unsigned index = 0;
    while (bytes > largest[index])
        index++;
    return index;
}

/* How a process ended. */
enum ending {
    ENDING_RUNNING,    /* alive when its counters were read */
    ENDING_EXITED,     /* by exit or _exit */
    ENDING_EXEC,       /* replaced by another program */
    ENDING_CUT_SHORT,  /* by a signal or a crash */
    ENDING_UNPROFILED, /* ran without the profiler, and is known from its parent's records */
    ENDING_DISMISSED,  /* by a signal, but in good order; model/processes.c decides this */
    ENDING_UNSEEN,     /* in a way that was not recorded */
    ENDINGS
};

enum process_flag {
    PROCESS_LAUNCHER = 1 << 0,          /* mpiexec and the like, and `ioledger run` */
    PROCESS_FORKED = 1 << 1,            /* a copy of its parent, without exec */
    PROCESS_HAS_KERNEL_COUNTS = 1 << 2, /* kernel_bytes and counted_bytes are valid */
    PROCESS_KERNEL_AIO = 1 << 3,        /* has requests of kernel AIO that were not followed */
    PROCESS_IO_URING = 1 << 4,          /* has an io_uring that was not followed */
    PROCESS_LOST_CALLS = 1 << 5,        /* there was no room for some of its counters */
    PROCESS_ABORTED = 1 << 6,           /* called MPI_Abort */
    PROCESS_MPI_STARTED = 1 << 7,       /* called MPI_Init */
    PROCESS_MPI_FINALIZED = 1 << 8,     /* called MPI_Finalize */
    PROCESS_TRACED = 1 << 9,            /* kept an event for each call */
    PROCESS_USED_STDIO = 1 << 10,       /* opened a stream that the import route cannot see into */
    PROCESS_WRAPPER = 1 << 11,          /* `ioledger run` itself */
    PROCESS_KEY_MAY_RECUR = 1 << 12,    /* a later job may get the same key from its launcher */
    PROCESS_SPAWNED = 1 << 13,          /* started by MPI_Comm_spawn from another step */
    PROCESS_SANITIZED = 1 << 14,        /* has a sanitizer, which makes system calls of its own */
    PROCESS_UNKNOWN_PYTHON = 1 << 15,   /* ran a Python whose frames cannot be read */
    PROCESS_WATCHED = 1 << 16,        /* started by an `ioledger run` that will publish after it */
    PROCESS_SIZE_GUESSED = 1 << 17,   /* the launcher did not say how many ranks there are */
    PROCESS_WARNED = 1 << 18,         /* copied while running, after a warning of the step's end */
    PROCESS_LEFT_BEHIND = 1 << 19,    /* still alive when its Slurm task had ended well */
    PROCESS_EXITS_UNSEEN = 1 << 20,   /* exits without libc, so no hook sees the exit */
    PROCESS_HAS_STATUS = 1 << 21,     /* `ioledger run`, with its command's exit_status */
    PROCESS_MEASURES_WAITS = 1 << 22, /* its split rows have all its calls' time off a processor */
    PROCESS_COUNTS_BLOCKS = 1 << 23,  /* its kernel counts what a thread fetches from storage */
    PROCESS_SYNCED_ALL = 1 << 24,     /* called sync or syncfs */
    PROCESS_MAY_SPIN = 1 << 25,       /* has MPI or OpenMP, in which a thread spins as it waits */
    /* The kernel's counts cover all that counted_bytes does, so they cannot be the smaller. */
    PROCESS_HAS_WHOLE_KERNEL_COUNTS = 1 << 26,
    PROCESS_TOO_MANY_REGIONS = 1 << 27,
    PROCESS_LACKED_LIBDW = 1 << 28, /* its host could not read the source lines that a module has */
    PROCESS_SANDBOXED = 1 << 29, /* its seccomp filter may have kept some I/O from being counted */
};

/* What `advise --measure` found of a finding's change. */
enum trial_outcome {
    TRIAL_NONE, /* there was no trial */
    TRIAL_NOT_MADE,
    TRIAL_GAINS,
    TRIAL_GAINS_NOTHING,
    TRIAL_OUTCOMES
};

enum file_kind {
    FILE_ABSENT, /* a name that was asked for and led to no file */
    FILE_REGULAR,
    FILE_DIRECTORY,
    FILE_DEVICE,
    FILE_OTHER,
    FILE_POOL, /* not a file: all pipes and sockets, all excluded files, and the like */
    FILE_KINDS
};

/* The ids of the pools, which every process has. Real files come after them. */
enum pool {
    POOL_PIPES = 1, /* pipes and sockets */
    POOL_NO_FILE,   /* calls that belong to no file */
    POOL_EXCLUDED,  /* files that the settings leave out */
    POOL_OVERFLOW,  /* files for which there was no room */
    FIRST_FILE_ID
};

enum file_flag {
    FILE_OPENED = 1 << 0,        /* by this process, not only looked at */
    FILE_WRITABLE = 1 << 1,      /* opened for writing */
    FILE_APPENDED = 1 << 2,      /* opened with O_APPEND, or written at unknown offsets */
    FILE_INHERITED = 1 << 3,     /* used through a descriptor that was not seen to be opened */
    FILE_REMOVED = 1 << 4,       /* unlinked, or never linked */
    FILE_MAPPED = 1 << 5,        /* by mmap */
    FILE_MAPPED_SHARED = 1 << 6, /* by mmap, so that stores reach the file */
    FILE_STREAM = 1 << 7,        /* opened with fopen, on the import route */
    FILE_CHECKED = 1 << 8,       /* final_size was looked up after the job */
    /* Do not reuse 1 << 9 and 1 << 15, which logs of format 1 have. */
    FILE_KERNEL_AIO = 1 << 10,     /* named in io_submit, in logs of earlier releases */
    FILE_OF_LIBRARY = 1 << 11,     /* opened by a library for itself, as in MPI_Init */
    FILE_CLONED = 1 << 12,         /* got another file's blocks without any data moving */
    FILE_HINTS_READ = 1 << 13,     /* MPI was asked which hints were in effect for it */
    FILE_RAW_CALLS = 1 << 14,      /* used through syscall(), in the same */
    FILE_SYNCHRONOUS = 1 << 16,    /* opened with O_SYNC or O_DSYNC */
    FILE_PLAINLY_OPENED = 1 << 17, /* by open and the like, and not by shm_open */
    FILE_SHORT_WRITE = 1 << 18,    /* a write stopped short, even if it was then continued */
    FILE_UNFLUSHED = 1 << 19,      /* a library holds changes without which it may be unreadable */
    FILE_MADE_ANEW = 1 << 20,      /* opened with O_CREAT or O_TRUNC */
    FILE_DIRECT = 1 << 21,         /* used with O_DIRECT */
    FILE_QUEUED = 1 << 22,         /* read or written through io_uring or kernel AIO */
    /* The ways in which data can move without passing the POSIX layer's hooks. */
    FILE_BYPASSED = FILE_MAPPED | FILE_STREAM | FILE_KERNEL_AIO | FILE_RAW_CALLS,
};

enum stripes_kind {
    STRIPES_LUSTRE,
    STRIPES_CEPH,
};

/* How the profiler intercepts a layer's functions. */
enum route {
    ROUTE_NONE,
    ROUTE_ENTRY,     /* a jump is written at the start of each function */
    ROUTE_IMPORTS,   /* the slots through which other modules call them are rebound */
    ROUTE_LINK_TIME, /* the program was relinked with a table of their addresses */
    ROUTES
};

/* Why a layer was not intercepted, or not by the best route. */
enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_STRIPPED,
    OBSTACLE_WRONG_SYMBOLS,
    OBSTACLE_UNKNOWN_LIBRARY,
    OBSTACLE_IMPORTS_CHOSEN,
    OBSTACLE_NO_DECODER,
    OBSTACLE_CODE_READ_ONLY,
    OBSTACLE_OTHER_THREADS,
    OBSTACLE_DEBUGGER,
    OBSTACLE_DISABLED,
    OBSTACLE_UNREADABLE,
    OBSTACLE_FULLY_STATIC,
    OBSTACLE_PRIVILEGED,
    OBSTACLE_PRELOAD_LOST,
    OBSTACLE_FOREIGN,
    OBSTACLE_NO_RECORDS,
    OBSTACLE_NO_PLAN,
    OBSTACLE_SECOND_COPY,
    OBSTACLE_OPTIMISED,
    OBSTACLE_GO,
    OBSTACLE_OTHER_RELEASE,
    OBSTACLES
};

/* How a layer's functions were found. */
enum found_by {
    FOUND_BY_NOTHING,
    FOUND_BY_SYMBOLS,
    FOUND_BY_SYMBOL_FILE,
    FOUND_BY_LINK_TABLE,
    FOUND_BY_PREFIXED_SYMBOLS,
    FOUND_BY_SEARCH,
    FINDERS
};

/* What a reader had to skip in the log of a later release. */
enum skipped {
    SKIPPED_LAYER,
    SKIPPED_TABLE,
    SKIPPED_COLUMN,
};

/* Why a module of an imported log is not whole in its rows. */
enum module_state {
    MODULE_INCOMPLETE, /* Darshan ran out of room for its records */
    MODULE_ABSENT,     /* the log has the layer's module for files, and not that for datasets */
    MODULE_SKIPPED,
    MODULE_EXPORTED_IN_PART, /* ioledger wrote the log, and had not counted all of the layer */
    MODULE_SKIPPED_LAYER,    /* skipped, and it has the I/O of a layer that ioledger lacks */
};

/* What a traced call did. */
enum outcome {
    OUTCOME_READ = READING,
    OUTCOME_WROTE = WRITING,
    OUTCOME_OTHER,
    OUTCOME_FAILED,
};

enum operation_kind {
    OPERATION_DONE,
    OPERATION_FAILED,
    OPERATION_PROBE, /* the call looked for a file that was not there */
    OPERATION_WAIT,  /* the call waited for reads or writes, and counts as their time */
};

/* Whether the error is a fault of the storage, which loses data whichever call gets it. */
static inline bool is_storage_error(uint64_t error)
{
    return error == ENOSPC || error == EDQUOT || error == EFBIG || error == EIO || error == ESTALE;
}

enum collective_kind {
    COLLECTIVE_OTHER,
    COLLECTIVE_DATA,
    COLLECTIVE_CLOSE,
    COLLECTIVE_KINDS
};

/* Which calls a split row is of. */
enum split_calls {
    SPLIT_OF_DATA_CALLS,  /* a layer's own time in its reads and writes */
    SPLIT_OF_OTHER_CALLS, /* a layer's own time in its other calls */
    SPLIT_OF_SITE,        /* the calls from one site, with the layers below */
};

/* What a thread on a processor is doing. */
enum activity {
    ACTIVITY_OTHER,
    ACTIVITY_COMPRESSION, /* and decompression, and other filters */
    ACTIVITY_CONVERSION,  /* of types and byte orders */
    ACTIVITY_SELECTIONS,  /* building them, and walking through them */
    ACTIVITY_METADATA,
    ACTIVITY_COPYING,    /* between buffers, and to or from the kernel's cache */
    ACTIVITY_DATATYPES,  /* flattening and packing MPI's */
    ACTIVITY_WAITING,    /* for other ranks in MPI's communication, or for threads */
    ACTIVITY_FORMATTING, /* and parsing, of text */
    ACTIVITY_BINDING,    /* a binding's or an I/O library's own code */
    ACTIVITIES
};

/* Whether the collector sampled a process's threads, or why it did not. */
enum sampling {
    SAMPLING_ABSENT, /* no collector watched it, or the log is of an earlier release */
    SAMPLING_DONE,
    SAMPLING_TOO_SHORT,
    SAMPLING_FORBIDDEN,
    SAMPLING_NO_MEMORY,
    SAMPLING_TURNED_OFF,
    SAMPLING_WITHOUT_PYTHON, /* done, but its Python frames could not be read */
    SAMPLING_NOT_BY_REGION,  /* never in a log: only one region of it is being shown */
    SAMPLING_NO_SYMBOLS,
    SAMPLINGS
};

/* Every column is one cell. A spool holds text as the offset of a text entry; a decoded row holds
 * a pointer, which is never NULL. */
union cell {
    uint64_t number;
    uint64_t offset;
    const char *text;
};

#define CELL_BYTES uint64_t
#define CELL_CODE uint64_t
#define CELL_COUNT uint64_t
#define CELL_DATE uint64_t
#define CELL_DURATION uint64_t
#define CELL_INSTANT uint64_t
#define CELL_LAYER uint64_t
#define CELL_LAYERS uint64_t
#define CELL_TEXT(privacy) union cell

#define TABLE(table, ...) struct table##_row {
#define EXTENSION(table, TAG, base, ...) \
    struct table##_row {                 \
        struct base##_row base;
#define ONE(field, name, unit, ...) CELL_##unit field;
#define PAIR(field, reading, writing, unit, ...) CELL_##unit field[DIRECTIONS];
#define SERIES(field, first, second, length, ...) uint64_t field[2][length];
#define BY_LAYER(field, ...) uint64_t field[LAYERS][DIRECTIONS];
#define END_TABLE \
    }             \
    ;
#include "records/tables.def"

enum table {
#define TABLE(table, TAG, ...) TABLE_##TAG,
#define EXTENSION TABLE
#include "records/tables.def"
    TABLES
};

enum {
    MOST_COLUMNS = 192
};

/* Room for a row of any table, seen as that table's structure or as cells. */
union row {
    union cell cells[MOST_COLUMNS];
#define TABLE(table, ...) struct table##_row table;
#define EXTENSION TABLE
#include "records/tables.def"
};

_Static_assert(sizeof(union row) == MOST_COLUMNS * sizeof(union cell), "raise MOST_COLUMNS");

/* Room for any layer's access row, and for any layer's dataset row. */
#define ON_access(if_access, if_dataset) if_access
#define ON_dataset(if_access, if_dataset) if_dataset
union access_rows {
    struct access_row access;
#define EXTENSION(table, TAG, base, ...) ON_##base(struct table##_row table;, )
#include "records/tables.def"
};

union dataset_rows {
    struct dataset_row dataset;
#define EXTENSION(table, TAG, base, ...) ON_##base(, struct table##_row table;)
#include "records/tables.def"
};

/* The sum of those of the row's times that are known. */
static inline uint64_t recorded_time(const struct access_row *row)
{
    return or_none(row->time[READING]) + or_none(row->time[WRITING]) + or_none(row->meta_time);
}

/* Whether the module holds a copy of the layer that is not hooked. */
static inline bool is_blocked(const struct attachment_row *attachment)
{
    return attachment->route == ROUTE_NONE || attachment->obstacle == OBSTACLE_SECOND_COPY;
}

static inline size_t row_size(enum table which)
{
    static const size_t sizes[] = {
#define TABLE(table, ...) sizeof(struct table##_row),
#define EXTENSION TABLE
#include "records/tables.def"
    };
    return sizes[which];
}

/* Returns the table that holds a layer's rows of TABLE_ACCESS or TABLE_DATASET: the layer's
 * extension if it has one, and otherwise `base`. */
static inline enum table table_for(enum table base, enum layer layer)
{
    static const enum table extensions[2][LAYERS] = {
#define EXTENSION(table, TAG, base, ...) [ON_##base(0, 1)][THIS_LAYER] = TABLE_##TAG,
#include "records/tables.def"
    };
    bool is_extensible = base == TABLE_ACCESS || base == TABLE_DATASET;
    enum table extension = is_extensible ? extensions[base == TABLE_DATASET][layer] : 0;
    return extension ? extension : base;
}

#endif
