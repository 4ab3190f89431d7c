/* The wording of MPI-IO's advice, and of the changes for a program that calls MPI-IO. */
#include "findings/wording/tables.h"

/* clang-format off */
static const struct wording findings[] = {
    {"collective-not-aggregated",
     .evidence = "The file's {calls} collective MPI-IO {@transfers} were not aggregated, and "
                 "became {pieces} POSIX {@transfers} of {piece_size} on average: "
                 "{@not_aggregated.cause}.",
     .fix = "{@aggregate.cause}"},
    {"independent-shared-access",
     .evidence = "{ranks:rank/ranks} share the file, and made {calls} independent {@transfers} "
                 "of {mean_size} on average[?sieved_bytes:, for which MPI read "
                 "{sieved_bytes}|[?pieces:, which became {pieces} POSIX calls]].",
     .fix = "{@collective}"},
    {"large-cost/above-posix",
     .evidence = "The slowest rank spent {slowest} in MPI-IO calls on the file, and no rank spent over "
                 "{below} in POSIX's. The rest went to [?is_collective:waiting for ranks that came "
                 "late, or to exchanging data|MPI's own work, or to waiting for other ranks in "
                 "opens and closes], which Darshan cannot tell apart.",
     .fix = "Profile the job with `ioledger run`, which says which it was, and names a rank that "
            "comes late."},
    {"read-modify-write/by-totals",
     .evidence = "MPI-IO was asked to write {asked}, and POSIX wrote {bytes_written} and made {reads} "
                 "reads. That is the mark of data sieving, which reads and writes the holes between "
                 "pieces too.",
     .fix = "Write whole ranges of the file in each call, so that no holes are left. Profiling the "
            "job with `ioledger run` names the calls, and says whether a hint would do."},
    {"read-modify-write",
     .evidence = "To write {asked}, MPI-IO read [?bytes_read:{bytes_read}|nothing, for the file "
                 "was new,] and wrote {bytes_written}. [?has_holes:The pieces have holes between "
                 "them, and data sieving writes the whole range.|Data sieving reads each range "
                 "of a view before writing it, though the range has no holes.]",
     .fix = "[?can_disable:[?has_holes:The pieces, of {piece_size}, are far enough apart to write "
            "each by itself: set the hint romio_ds_write to disable. Alternatively, "
            "{@close_holes:lower}|Set the hint romio_ds_write to disable.]|{@close_holes}]"},
    {"fragmented-view",
     .evidence = "The file's {calls} MPI-IO {@transfers} select about {pieces} separate pieces of "
                 "{piece_size}. MPI spent {time}{@summed} in its own code, where it handles each piece.",
     .fix = "Give each rank a few long ranges of the file: divide the array along its first (slowest) "
            "dimension, or exchange the data in memory first, as with MPI_Alltoall."},
    {"shared-file-pointer",
     .evidence = "{calls} calls used the shared file pointer, which each rank must lock, read and "
                 "advance in turn. That took {time} of their {whole_time}{@summed}.",
     .fix = "Have each rank work out its own offsets, with MPI_Exscan if the sizes differ, and use "
            "MPI_File_write_at or MPI_File_read_at, in few and large calls."},
    {"preallocation",
     .evidence = "To reserve the file's space, MPI wrote {written} itself. That took {@cost}.",
     .fix = "Drop MPI_File_preallocate. If the file must have its size early, use MPI_File_set_size, "
            "which writes nothing."},
    {"aggregators",
     .evidence = "The file's {bytes} of collective I/O went through "
                 "{aggregators:aggregator/aggregators}, for {ranks:rank/ranks} on "
                 "{hosts:host/hosts}.",
     .fix = "Start from one aggregator on each host, with the hint "
            "cb_nodes={hosts:plain}[?uses_romio: and cb_config_list=*:1], and let `ioledger "
            "tune` try others."},
    {"aggregators/few-stripes",
     .evidence = "The file's {bytes} of collective writes went through "
                 "{aggregators:aggregator/aggregators} on {hosts:host/hosts} to "
                 "{stripes:stripe/stripes}. ROMIO uses no more aggregators than there are "
                 "stripes.",
     .fix = "Have the file created with a stripe for each host, by {@restripe}."},
    {"aggregators/uneven-stripes",
     .evidence = "The file's {bytes} of collective writes went through "
                 "{aggregators:aggregator/aggregators} on {hosts:host/hosts} to "
                 "{stripes:stripe/stripes}. Neither number divides the other, so several "
                 "aggregators write to each storage target.",
     .fix = "Have the file created with a stripe for each aggregator, by "
            "{@restripe}.[?new_aggregators: Or give the hint cb_nodes={new_aggregators:plain}.]"},
    {NULL},
};

static const struct phrase phrases[] = {
    {"close_holes",
     "[?is_collective:Write the holes too, or lay the data out so that one call of all ranks "
     "covers a whole range.|[?is_shared:{@collective}|Write the holes too, or lay the data out "
     "so that each call is contiguous.]]"},

    /* Why collective calls were not aggregated, and what to do about it. */
    {"not_aggregated.small-buffer", "cb_buffer_size is only {buffer_size}"},
    {"aggregate.small-buffer", "Set the hint cb_buffer_size to {new_buffer_size:plain}."},
    {"not_aggregated.disabled", "the hint {hint}=disable turns collective buffering off"},
    {"aggregate.disabled", "Set the hint {hint} to enable."},
    {"not_aggregated.individual",
     "Open MPI's OMPIO chose its component `individual`, with which each rank moves its own "
     "pieces"},
    {"aggregate.individual",
     "Choose a component that aggregates: mpiexec --mca fcoll vulcan, or OMPI_MCA_fcoll=vulcan "
     "in the environment."},

    /* Why a hint had no effect, and what to do about it. */
    {"remove_or_correct", "Remove {ignored_hint}, or give it a value that this MPI accepts."},
    {"ignored.not-open-mpi", "it is for Open MPI, and this job used another MPI"},
    {"unignore.not-open-mpi", "Remove {ignored_hint}."},
    {"ignored.other-component", "Open MPI used {in_effect} instead"},
    {"unignore.other-component",
     "See `ompi_info` for the components that it has, and look for an --mca option or an "
     "OMPI_MCA_ variable that names another."},
    {"ignored.no-stripes", "{file_system} has no stripes"},
    {"unignore.no-stripes",
     "Remove {ignored_hint}, or put the file on a file system with stripes."},
    {"ignored.other-stripes", "the file has {stripes}"},
    {"unignore.other-stripes", "Have the file created anew after {@restripe}."},
    {"ignored.file-existed", "the file existed, and its stripes were set when it was created"},
    {"unignore.file-existed", "Remove the file before the run. Truncating it keeps its layout."},
    {"ignored.misspelt", "no MPI knows a hint of that name"},
    {"unignore.misspelt", "Spell it {meant}."},
    {"ignored.not-romio", "it is ROMIO's, and this job used Open MPI's own OMPIO"},
    {"unignore.not-romio",
     "Keep {ignored_hint} only for other MPIs, or have Open MPI use ROMIO, with mpiexec --mca io "
     "^ompio. OMPIO acts on cb_nodes, cb_buffer_size, collective_buffering and, on Lustre, the "
     "striping hints."},
    {"ignored.old-ompio", "OMPIO reads it only from Open MPI 4.1.6"},
    {"unignore.old-ompio", "Use {meant}."},
    {"ignored.other-value", "MPI used {in_effect} instead"},
    {"unignore.other-value", "{@remove_or_correct}"},
    {"ignored.one-for-each-host", "MPI used {in_effect} instead"},
    {"unignore.one-for-each-host",
     "There is one aggregator on each host at most, unless cb_config_list=*:* allows more."},
    {"ignored.dropped", "MPI dropped it"},
    {"unignore.dropped", "{@remove_or_correct}"},
    {"ignored.unknown-key", "this MPI does not know it"},
    {"unignore.unknown-key", "{@remove_or_correct}"},
    {NULL},
};

static const struct phrase changes[] = {
    {"larger_requests",
     "Move more in each call: gather the pieces in memory, or describe them with a derived type "
     "in MPI_File_set_view.",
     .python = "Move more in each call: gather the pieces in one array, or describe them with a "
               "derived type in File.Set_view."},
    {"collective",
     "Describe each rank's pieces in MPI_File_set_view, and use MPI_File_write_all and "
     "MPI_File_read_all.",
     .python = "Describe each rank's pieces in File.Set_view, and use Write_all and Read_all."},
    {"join_collective",
     "Have every rank that opened the file make the call. One with nothing to move passes a "
     "count of 0.",
     .python = "Have every rank that opened the file make the call. One with nothing to move "
               "passes an empty array."},
    {"fewer_locks",
     "MPI locks the file in atomic mode, and on NFS. Leave MPI_File_set_atomicity off, and make fewer "
     "and larger calls."},
    {"flush_call",
     "MPI_File_sync",
     .python = "File.Sync"},
    {"learn_sizes",
     "Complete read requests with MPI_Wait or MPI_Test, and do not free them. If a read through "
     "a view passed the end of the file, link MPI as a shared library."},
    {NULL},
};
/* clang-format on */

const struct layer_wording mpiio_wording = {findings, phrases, changes};
