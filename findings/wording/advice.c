/* The wording of the advice that suits every layer, and of each change for a program whose
 * library has no words of its own for it. */
#include "findings/wording/tables.h"

/* clang-format off */
static const struct wording findings[] = {
    /* On a file's calls. */
    {"small-requests",
     .evidence = "[?site:This line|The program][?other_lines: and {other_lines:other/others}] made "
                 "{calls} {layer} {@transfers} of the file, of [?mean_size:{mean_size} on "
                 "average|10 KiB or less].",
     .fix = "{@larger_requests}"},
    {"small-requests/bindings",
     .evidence = "This line made {calls} reads and writes, of {mean_size} on average. Of their "
                 "{time}, {part} went to the bindings' own code, which runs for each call.",
     .fix = "{@larger_requests}"},
    {"small-requests/statements",
     .evidence = "Of this line's {time}, {part} went to Fortran's library, which runs for each "
                 "statement and each item in it.",
     .fix = "{@larger_requests}"},
    {"small-requests/split",
     .evidence = "The file's {calls} {layer} {@transfers} select many separate pieces, and became "
                 "{small_calls} POSIX {@transfers} of 10 KiB or less.",
     .fix = "Select ranges that are contiguous in the file."},
    {"random-access",
     .evidence = "{backwards} of the file's {calls} POSIX {@transfers} went back to an earlier "
                 "offset.",
     .fix = "Sort the requests by offset, so that the file system can read ahead and merge them."},
    {"repeated-access",
     .evidence = "{bytes} were [?is_write:written|read] within the file's first {extent}: each "
                 "byte {repeats} times or more[?runs:, by {runs} processes].",
     .fix = "[?runs:Do the work in one process, or have each take only the part that it needs or "
            "that is new.|[?is_write:Keep the data in memory while it changes, and write it once; or "
            "write only what is new.|[?is_shared:Have each rank read only its own part. If all need "
            "all of it, read it on one rank, and share it with MPI_Bcast.|Read the data once, and "
            "keep it in memory.]]]"},
    {"too-many-flushes",
     .evidence = "The file was flushed {flushes} times at the {layer} layer{@by_ranks}.",
     .fix = "Call [?is_of_a_mapping:msync|{@flush_call}] only where a crash must not lose what went before, such as after "
            "a checkpoint."},
    {"too-many-flushes/synchronous",
     .evidence = "The file was opened with O_SYNC or O_DSYNC, so each of its {calls} writes "
                 "waited for the disk.",
     .fix = "Open the file without that flag, and call fsync only where a crash must not lose "
            "what went before."},
    {"too-many-opens",
     .evidence = "The file was opened {opens} times at the {layer} layer{@by_ranks}.[?time: Opening "
                 "and closing it[?has_metadata:, and loading its metadata each time,] took {time}{@summed}."
                 "[?deferred: Of that, {deferred} fell inside the first reads and writes after each "
                 "open.]]",
     .fix = "Open the file once, and keep it open between uses."},
    {"too-many-seeks",
     .evidence = "The file had {seeks} seeks for {calls} reads and writes. They took {time}{@summed}.",
     .fix = "Seek only to go somewhere else, and keep track of the position in a variable: each fseek may "
            "be a system call, even within the stream's buffer."},
    {"too-many-files",
     .evidence = "The job used {files} files like this one, with less than 1 MiB moved in each: "
                 "{bytes} in this one.",
     .fix = "[?is_write:Put them in one file, as records or as datasets.|If they are read more "
            "than once, join them in one file first, as records or as datasets.] Each file has to "
            "be found, opened and closed, which costs still more on a parallel file system."},
    {"too-many-lookups/listing",
     .evidence = "This line listed {files:directory/directories}, with {function}.",
     .fix = "If the tree changes seldom, list it once, and keep the names in a file that later runs "
            "read. Otherwise list only the directories that can hold what is wanted, and on one "
            "rank."},
    {"too-many-lookups/asking",
     .evidence = "This line asked about {files:name/names} in which it moved no data, with "
                 "{function}.",
     .fix = "{@fewer_lookups} If sizes or dates are needed and change seldom, keep them in a file "
            "that later runs read."},
    {"too-many-lookups/absent",
     .evidence = "This line looked for {files:name that does/names that do} not exist, with "
                 "{function}.",
     .fix = "List each directory once and look the names up in that list, or search fewer "
            "directories. If the line waits for a file to appear, let it look less often."},
    {"page-faults",
     .evidence = "The file is mapped into memory, and page faults took up to {time}{@summed}. They "
                 "touched at most {mapped}[?fetched:, and fetched {fetched} from storage].",
     .fix = "[?is_sparse:Most of that was read ahead in vain. Call madvise with MADV_RANDOM on the "
            "mapping, or visit it in order.|That is the plain cost of reaching these pages. For a "
            "pass over the whole file, large reads or writes may be cheaper than a fault for every "
            "few pages.]"},
    {"repeated-coordinates",
     .evidence = "This line read {bytes} of {dataset}, and did the like in each of {files} "
                 "files.[?is_compared: open_mfdataset reads such variables to check that all files "
                 "agree.]",
     .fix = "[?is_compared:{@trust_coordinates}|If it is the same in all of them, read it from the "
            "first file only.]"},
    {"lock-waits",
     .evidence = "Taking and releasing locks on the file took {@cost}.",
     .fix = "{@fewer_locks}"},
    {"hint-ignored",
     .evidence = "The hint {ignored_hint}={asked} had no effect: {@ignored.cause}.",
     .fix = "{@unignore.cause}"},

    /* On stripes. */
    {"single-stripe",
     .evidence = "{ranks:rank/ranks}[?hosts: on {hosts:host/hosts}] used {bytes} of the file that lie on "
                 "one stripe, and so on one storage target.",
     .fix = "[?is_write:{@more_stripes} Remove the file first: it keeps its layout when it is "
            "truncated.|Spread the file over more stripes with `lfs migrate -c "
            "{new_stripe_count:plain} {path:quoted}`. For later files, {@more_stripes:lower}]"},
    {"straddled-stripes",
     .evidence = "{straddling} of the {calls} POSIX writes of the file's "
                 "{writers:writer/writers} began inside one stripe of {alignment} and ended in "
                 "another, so ranks may contend for a stripe.",
     .fix = "{@align_or_pad}[?new_stripe_size: [?would_fit:Or have the file created with stripes "
            "that fit the writes|If that wastes too much, align to {new_stripe_size}, and have "
            "the file created with such stripes], by {@restripe}.]"},

    /* On ranks. */
    {"skipped-collective",
     .evidence = "[?are_at_odds:The ranks are at odds over|{behind:capital} "
                 "[?is_certain:skipped|has not come to]] a collective {function}[?on_dataset: on "
                 "{on_dataset}]: {ahead} has made {calls_ahead}, and {behind} has made "
                 "{calls_behind}. Now {ahead} [?ahead_inside:waits in "
                 "{ahead_inside}[?ahead_site: from {ahead_site}]|[?ahead_has_ended:has ended|is "
                 "in no such call]], and {behind} [?behind_inside:waits in "
                 "{behind_inside}[?behind_site: from {behind_site}]|[?behind_has_ended:has "
                 "ended|is in no such call]].",
     .fix = "[?is_certain:{@all_ranks_call}|That rank was still busy, had died, or took another "
            "branch. If it took another branch, {@all_ranks_call:lower}]"},
    {"late-rank",
     .evidence = "{rank:capital} came late to the file's collective calls, because of work "
                 "outside I/O. The others waited {mean_wait} for it on average, most of all in "
                 "{function}.",
     .fix = "The storage is not at fault. Find what {rank} does before this call that the others "
            "do not, and share that work or do it after the I/O."},
    {"late-rank/no-processor",
     .evidence = "{rank:capital} came late to the file's collective calls, mostly because it "
                 "waited for a processor. The others waited {mean_wait} for it on average, most of "
                 "all in {function}.",
     .fix = "The storage is not at fault. Give each rank a processor of its own: start fewer ranks "
            "or threads on its host, and check how the launcher binds them and what else runs "
            "there."},
    {"rank-imbalance",
     .evidence = "{@rank_of_step} moved {bytes}, and the other ranks {mean_bytes} on average.",
     .fix = "Give each rank an equal share of the data to move, and do not gather it on one."},
    {"straggler",
     .evidence = "{@rank_of_step} spent {time} in its reads and writes, and the other ranks "
                 "{mean_time} on average, for a similar share of the bytes. That leaves out "
                 "waiting for a processor.",
     .fix = "See `ioledger report [?has_steps:--step {step} ]--rank {rank}`. If its calls are "
            "like the others', its host or storage target is slow, or it waited for a lock."},

    /* On costs that no rule explains. */
    {"text-format",
     .evidence = "Formatting or parsing text took {time}, outside the calls that moved it.{@at_line}",
     .fix = "{@binary_format}"},
    {"compression-time",
     .evidence = "Compressing or decompressing took {time}, outside the calls that moved the data.{@at_line}",
     .fix = "{@faster_compressor}"},
    {"streaming",
     .evidence = "This line moved {bytes} in {calls:call/calls} of {mean_size} on average, in "
                 "{time}. Most of that went to {kind}.{@with_others}",
     .fix = "Nothing: this is healthy streaming. Only fewer bytes, or faster storage, would take "
            "less time."},
    {"large-cost",
     .evidence = "[?site:This line took|Calls on this file that have no line took] {time}[?calls:, in {calls:read or write/reads and writes} of {mean_size} on "
                 "average[?other_calls: and {other_calls:other call/other calls}]|"
                 "[?other_calls:, in {other_calls:call/calls} of other kinds than reads and writes]]. [?kind:The largest part, {part}, "
                 "went to {kind}.|What it spent {part} of that on was not measured.]{@with_others}",
     .fix = "No cure is known for this case.[?next_step: In general: {next_step:lower}]"},
    {NULL},
};

static const struct phrase phrases[] = {
    {"transfers", "[?is_write:writes|reads]"},
    {"fewer_lookups",
     "A listing already tells files from directories, in d_type, so that needs no stat.",
     .python = "os.scandir already tells files from directories, so that needs no os.stat or "
               "os.path.isfile."},
    {"summed",
     "[?has_several_ranks: (summed over ranks[?has_overlap: and threads])|[?has_overlap: (summed "
     "over threads and processes)]]"},
    {"part", "{time} of the dataset's {whole_time}{@summed}"},
    {"cost", "{time}{@summed} in {calls:call/calls}, most of it in {function}"},
    {"in_bindings", " The libraries' own code took another {time_around} around the calls."},
    {"in_all_around",
     " Formatting, compressing or the libraries' own code took another {time_around} around the calls."},
    {"at_line", "[?at_line: Of that, {at_line} is known to be this line's.]"},
    {"with_others", "[?others: Smaller costs at other lines, with no finding, add {others}.]"},
    {"elsewhere",
     "Nothing, on this storage: the calls hardly waited, and the usual cure may well be slower. On a "
     "parallel file system, such as Lustre, GPFS or CephFS, it does pay:"},
    {"by_a_tool",
     "These calls are made by {tool}, and not by your own code. Unless it has a setting for this, "
     "the change is for its authors to make."},
    {"by_ranks", "[?ranks:, counting the calls of all its {ranks} ranks]"},
    {"rank_of_step", "Rank {rank}[?has_steps: of step {step}]"},
    {"align_or_pad", "[?can_align:{@align}|{@pad}]"},
    {"pad", "Pad headers and records so that each write starts at a multiple of {alignment}."},
    {"all_ranks_call", "[?moves_data:{@join_collective}|{@every_rank}]"},
    {"every_rank", "Have every rank that opened the file make this call, in the same order."},
    {"more_stripes", "Have the file created with more stripes, by {@restripe}."},
    {"restripe",
     "[?is_ceph:`setfattr -n ceph.dir.layout -v 'stripe_unit={new_stripe_size:plain} "
     "stripe_count={new_stripe_count:plain} object_size={new_object_size:plain}' "
     "{directory:quoted}`|`lfs setstripe -c {new_stripe_count:plain} -S "
     "{new_stripe_size:suffixed} {directory:quoted}`]"},
    {"undefined_elements", "Elements that are never written are then undefined."},
    {"use_hint", "Run the program with this finding's hint."},

    /* The changes. A layer's own table may word each for its library. */
    {"larger_requests", "Move more in each call."},
    {"copy_packed", "If it only copies the data, copy the compressed chunks as they are."},
    {"binary_format", "Use a binary format, or less text."},
    {"faster_compressor",
     "If time matters more than space, use a faster compressor, such as Zstandard or LZ4, or a lower "
     "level."},
    {"trust_coordinates", "If they do agree, read such variables from the first file only."},
    {"fewer_locks",
     "Hold a lock for less time and take it less often, or give each process a file of its own."},
    {"collective", "Make the calls collective."},
    {"join_collective", "{@every_rank}"},
    {"flush_call", "the flush"},
    {"align", "{@pad}"},
    {"chunk_cache", "Enlarge the dataset's chunk cache."},
    {"chunk_shape", "Give the dataset chunks of {new_chunk_shape}."},
    {"keep_open", "Keep the dataset open between calls."},
    {"no_fill", "Turn filling off."},
    {"compress_less", "Use compression level 1."},
    {"same_type", "Use one type in memory and in the file."},
    {"fixed_lengths", "Use elements of a fixed length."},
    {"read_block", "Move the whole block, and pick the elements in memory."},
    {"same_shape", "Move the whole block, and pick the elements in memory."},
    {"select_once", "Select whole blocks."},
    {"sieve_buffer", "{@use_hint}"},
    {"iterate", "Ask once, and keep the answer."},
    {"metadata_reads", "Read the metadata on one rank, and broadcast what the others need."},
    {"metadata_writes", "{@use_hint}"},
    {NULL},
};
/* clang-format on */

const struct layer_wording advice_wording = {findings, phrases};
