/* The wording of HDF5's advice. */
#include "findings/wording/tables.h"

/* clang-format off */
static const struct wording findings[] = {
    /* Notes of the validator. */
    {"unknown-connector",
     .evidence = "HDF5 used the VOL connector {name}, which ioledger does not know. The program's "
                 "calls are counted, and so is what reached POSIX. The ledger does not say why they "
                 "differ, and what the connector sent elsewhere is not seen."},
    {"unknown-driver",
     .evidence = "HDF5 used the file driver {name}, which ioledger does not know. The program's "
                 "calls are counted, and so is what reached POSIX. The ledger does not say why they "
                 "differ, and what the driver sent elsewhere is not seen."},

    /* On collective calls and metadata. */
    {"collective-not-honoured",
     .evidence = "{independent_calls} of {calls} calls that asked for collective I/O were "
                 "done independently: {reasons}[?memory_type: ({memory_type} in memory, "
                 "{file_type} in the file)].",
     .fix = "{@stay_collective.cause}"},
    {"collective-not-honoured/no-collective-call",
     .evidence = "Collective I/O was asked for, and all of the file's MPI-IO calls were independent.",
     .fix = "A conversion of types is the usual cause. Profile the job with `ioledger run`, which "
            "gives HDF5's own reason."},
    {"metadata-read-by-every-rank",
     .evidence = "{ranks:rank/ranks} each read the file's metadata for themselves, in {calls} "
                 "calls.",
     .fix = "{@metadata_reads}"},
    {"metadata-written-independently",
     .evidence = "The file's {bytes} of metadata were written in {calls} independent calls.",
     .fix = "{@metadata_writes}"},

    /* On chunks and their cache. */
    {"dataset-reopened/cache-dropped",
     .evidence = "{@loads}. Of those loads, {reloads} were repeats, because the dataset was "
                 "opened {opens} times. Its chunk cache is large enough, but each close empties "
                 "it.",
     .fix = "[?is_file_reopened:Open the file once, and keep both the file and the dataset open "
            "between calls.|{@keep_open}]"},
    {"*/reloads",
     .evidence = "[?chunks_cut:{@selects}, which lie in {chunks_cut} chunks. ]{@loads}. Of those "
                 "loads, {reloads} were [?is_write:to rewrite a part of a chunk[?selection:: "
                 "each write selects {selection} elements, and fills no chunk]|repeats, of "
                 "chunks that had left the cache].{@cache_state}",
     .fix = "{@cache_or_shape}"},
    {"*/pieces",
     .evidence = "[?selection:{@selects}. ]The selections cut across chunks of {chunk_shape}, "
                 "and became {pieces} {@transfers} of {piece_size} on average.{@cache_state}",
     .fix = "{@cache_or_shape}"},
    {"chunk-shape/waste",
     .evidence = "To move {asked}, HDF5 moved {moved} of whole chunks. {@selects}, which "
                 "[?chunks_cut:lie in {chunks_cut} chunks|are a small part of a chunk] of "
                 "{chunk_shape} ({chunk_bytes}).",
     .fix = "{@reshape}"},
    {"chunk-shape/small",
     .evidence = "The dataset's chunks of {chunk_shape} are too small: they hold {chunk_bytes} "
                 "each, and {calls:call/calls} touched {chunks_touched} of them.[?index_reads: "
                 "Looking them up in the chunk index took {index_reads} reads.]",
     .fix = "{@reshape}"},
    {"chunk-shape/narrow",
     .evidence = "{@selects}. The chunks of {chunk_shape} are so narrow that HDF5 copies those "
                 "elements in pieces of {piece_size}.",
     .fix = "{@reshape}"},
    {"chunk-shape/shared",
     .evidence = "{@selects}, and so {ranks} ranks share each chunk of {chunk_shape} ({chunk_bytes}). "
                 "One of them gathers and compresses the whole chunk, while the others wait.",
     .fix = "{@reshape}"},
    {"chunk-cache/unknown",
     .evidence = "To move {asked}, HDF5 moved about {moved} of chunks ({chunk_shape}, "
                 "{chunk_bytes} each).",
     .fix = "Give the dataset's chunk cache room for all the chunks that one call touches, or "
            "shape the chunks like one call's selection. This log does not tell which is needed."},

    /* On contiguous datasets. */
    {"strided-access/across-rows",
     .evidence = "{@overhead}. The dataset is stored row by row, as {shape}. {@selects}, which "
                 "cut across the rows and lie in {pieces} separate pieces.",
     .fix = "{@reshape} Alternatively, [?is_write:write|read] whole rows, and rearrange them in "
            "memory."},
    {"sieve-buffer",
     .evidence = "{@overhead}: for each scattered piece, HDF5 moves its whole sieve buffer of "
                 "{sieve_bytes}.",
     .fix = "Access the pieces in the order in which they lie in the file. Alternatively, "
            "{@sieve_buffer:lower}"},

    /* On the work that HDF5 does besides moving data. */
    {"fill-values/allocation",
     .evidence = "HDF5 wrote {fill_bytes} of fill values when it gave the dataset its "
                 "space[?is_parallel:, as it does at once in a parallel file], and the program "
                 "then wrote {written}[?is_overwritten: over them].",
     .fix = "{@no_fill} {@undefined_elements}[?may_use_chunks: If that matters, give the dataset "
            "chunks instead: only those that are written take space.]"},
    {"filter-time",
     .evidence = "{time}[?has_own_time: of the dataset's {whole_time}]{@summed} went to its "
                 "filters ({filters}[?level:, level {level}]).[?stored_bytes: For {asked} of "
                 "data, HDF5 [?is_write:wrote|read] {stored_bytes}.]",
     .fix = "[?is_copied:This line writes as many bytes as it reads. {@copy_packed} If not, here is another way. ][?hardly_compresses:The data hardly compresses. [?is_write:{@no_compression}|Keep "
            "the file without compression.]|[?can_be_lighter:{@compress_less}|{@faster_filter}]]"},
    {"variable-length",
     .evidence = "{@part} went to its elements of variable length, each of which is an object of "
                 "its own in the file's heap.",
     .fix = "{@fixed_lengths}"},
    {"type-conversion",
     .evidence = "{@part} went to converting between {memory_type} in memory and {file_type} in "
                 "the file[?look_alike:, which differ in byte order, sign, padding or members].",
     .fix = "{@same_type}"},
    {"strided-access/picking",
     .evidence = "{@part} went to walking selections, and not to I/O. A typical selection is "
                 "{@selection.selection_kind}: {elements} elements within {box}.",
     .fix = "[?has_large_slices:Move each slice along the first dimension in a call of its own, without a "
            "stride.|[?is_reshaped:{@same_shape}|{@read_block}]]"},

    {"strided-access/virtual",
     .evidence = "{@part} went to mapping selections onto the virtual dataset's sources, and not to "
                 "I/O. {@selects}.",
     .fix = "Read each source's part, or each frame, in a call of its own, into one array."},

    /* On calls that move no data. */
    {"selection-time",
     .evidence = "Building selections took {@cost}. None of that was I/O. Each hyperslab that is "
                 "added to a union takes longer than the last.",
     .fix = "{@select_once}"},
    {"many-attributes",
     .evidence = "Attributes were created or opened {attributes} times, which took "
                 "{@cost}.[?has_old_format: In HDF5's oldest format, each call goes through all "
                 "of an object's attributes.]",
     .fix = "[?has_old_format:{@new_format} Alternatively, keep|Keep] such values together in a "
            "dataset, or in a few attributes that are arrays."},
    {"slow-lookups/names",
     .evidence = "Looking things up took {@cost}. Each such call searches the file's groups for "
                 "a path.",
     .fix = "Do not ask for the name of what was opened by reference or address. Tell objects "
            "apart by their addresses or ids, or keep the names from one visit of the file."},
    {"slow-lookups/chunks",
     .evidence = "Looking things up took {@cost}. Each such call counts or sorts all the entries "
                 "anew.",
     .fix = "Go through the chunks once, with H5Dchunk_iter (in h5py, dataset.id.chunk_iter), "
            "which needs HDF5 1.10.10, 1.12.3 or 1.14."},
    {"slow-lookups/entries",
     .evidence = "Looking things up took {@cost}. Each such call counts or sorts all the entries "
                 "anew.",
     .fix = "{@iterate}"},
    {"unused-objects",
     .evidence = "{datasets} of the file's datasets were opened and never read, which took "
                 "{time}{@summed}.[?is_netcdf: netCDF-4 opens every variable with the file.]",
     .fix = "[?is_netcdf:Open fewer files, and each only once; or copy the variables that are "
            "needed into a file of their own, with nccopy -V.|Open only the files and datasets "
            "that are needed. To learn what is where, keep a list in one small dataset, or test "
            "for the one name.]"},
    {"many-objects",
     .evidence = "The file has {objects} datasets, groups or links, with {mean_size} moved for "
                 "each. Making, finding and closing them took {time}{@summed}.[?old_format_bytes: HDF5 moved "
                 "{old_format_bytes} of metadata for them: in its oldest format, a large group's names "
                 "are moved again for each new one.]",
     .fix = "[?old_format_bytes:{@new_format} Alternatively, put|Put] similar items in one array, with one more dimension, or with a second array of "
            "offsets if their lengths differ."},
    {"dataset-reopened",
     .evidence = "The dataset was opened {opens} times. Opening and closing it took "
                 "{time}{@summed}.",
     .fix = "{@keep_open}"},
    {"too-many-resizes",
     .evidence = "Growing the dataset a little at a time took {@cost}.",
     .fix = "{@grow_in_steps}"},
    {NULL},
};

static const struct phrase phrases[] = {
    {"overhead", "To move {asked}, HDF5 moved {moved} in {calls} calls"},
    {"selects", "Each [?is_write:write|read] selects {selection} elements"},
    {"loads",
     "To [?is_write:write|read] {asked}, HDF5 loaded[?is_filtered: and unpacked] chunks of "
     "{chunk_shape} ({chunk_bytes}) {loads} times"},
    {"cache_state", "[?cache_problem: {@cache.cache_problem}]"},
    {"cache.smaller-than-a-chunk", "One chunk is larger than the whole cache of {cache_bytes}."},
    {"cache.few-slots",
     "The cache of {cache_bytes} has room for the {chunks_in_use} chunks in use, but they "
     "collide in its {cache_slots} slots."},
    {"cache.too-small",
     "The {chunks_in_use} chunks in use take {bytes_in_use}, and the cache holds {cache_bytes}."},
    {"cache_or_shape",
     "[?prefers_shape:{@reshape}[?has_other_way: Alternatively, "
     "{@enlarge_cache:lower}]|{@enlarge_cache}[?has_other_way: Alternatively, {@reshape:lower}]]"},
    {"enlarge_cache", "{@chunk_cache}[?is_reopened: {@keep_open}]"},
    {"reshape",
     "[?new_chunk_shape:[?is_created:{@chunk_shape}|If you [?is_write:write|read] the dataset "
     "this way more than once, rechunk it to {new_chunk_shape} [?is_too_small:for larger "
     "chunks|to match the {@transfers}]: {@rechunk}]|[?is_too_small:Use larger chunks|Use chunks "
     "that are shaped like one call's selection], of about 1 MiB.]"},
    {"use_chunks",
     "Use [?is_too_small:larger chunks|chunks that are shaped like the {@transfers}]"},
    {"no_compression", "Store it without compression."},
    {"faster_filter",
     "If time matters more than space, store the data without compression, or with a faster filter "
     "such as LZ4 or Zstandard. Programs that read the file then need that filter's plugin."},
    {"selection.block", "a narrow slice"},
    {"selection.reshaped", "a block whose memory space has another shape"},
    {"selection.strided", "a selection with strides"},
    {"selection.union", "a union of hyperslabs"},
    {"selection.points", "a list of points"},

    /* What to do about each reason that HDF5 gives for not doing a transfer collectively. */
    {"stay_collective.conversion",
     "Use the dataset's own type in memory, converting before the call. [?can_convert:Or give "
     "H5Pset_buffer room for the whole selection; it has 1 MiB by default.|From 1.14.1, HDF5 "
     "converts collectively what fits the buffer of H5Pset_buffer.]"},
    {"stay_collective.transform",
     "Apply the transform in the program, and drop H5Pset_data_transform."},
    {"stay_collective.environment", "Unset HDF5_MPI_OPT_TYPES."},
    {"stay_collective.dataspace",
     "Give a rank with nothing to move a simple dataspace and H5Sselect_none."},
    {"stay_collective.layout", "Create the dataset contiguous or chunked."},
    {"stay_collective.filters",
     "Drop the filters, or use an HDF5 built with parallel filtered writes."},
    {"stay_collective.error", "Look at HDF5's error stack after the call."},
    {"stay_collective.independent-rank", "Pass the collective transfer list on every rank."},
    {"stay_collective.no-selection-io", "See H5Pget_no_selection_io_cause after the call."},
    {"stay_collective.unknown",
     "Drop H5Pset_dxpl_mpio_collective_opt, and call H5Pset_dxpl_mpio_chunk_opt(dxpl, "
     "H5FD_MPIO_CHUNK_ONE_IO)."},

    /* Why a hint had no effect, and what to do about it. */
    {"leave_out", "In the hints file, put this hint under a pattern that leaves this file out."},
    {"ignored.unsafe-cache",
     "in a file that may be written, only datasets that the run creates get the cache, and only "
     "if their filters lose nothing and MPI-IO is not used"},
    {"unignore.unsafe-cache", "{@leave_out}"},
    {"ignored.read-only", "the file was only read"},
    {"unignore.read-only", "{@leave_out}"},
    {"ignored.not-shared", "the file was not opened by several ranks together"},
    {"unignore.not-shared", "{@leave_out}"},
    {"ignored.withheld",
     "the file was not new, or has a user block or short addresses, or this HDF5 was linked "
     "without the call that sets it"},
    {"unignore.withheld", "{@leave_out}"},
    {NULL},
};
/* clang-format on */

extern const struct phrase hdf5_changes[];

const struct layer_wording hdf5_wording = {findings, phrases, hdf5_changes};
