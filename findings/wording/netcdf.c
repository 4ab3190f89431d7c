/* The wording of the advice on netCDF's and PnetCDF's files, and of the changes for a program
 * that calls netCDF: from C, from Fortran, and through Python's netCDF4. */
#include "findings/wording/tables.h"

/* clang-format off */
static const struct wording findings[] = {
    {"define-mode",
     .evidence = "The program left define mode {rounds} times, and the file's metadata was "
                 "written out each time.",
     .fix = "{@define_once}"},
    {"slow-lookups/getfattr",
     .evidence = "netCDF starts a shell and getfattr as it opens a file, to learn whether that is a "
                 "DAOS container. On this file, {calls:call/calls} waited {time}{@summed} for that.",
     .fix = "Use another build of netCDF. Those of 4.9.3 that were made with CMake do this, and "
            "earlier releases do not. Until then, open files less often."},
    {"header-growth",
     .evidence = "Definitions were added after the data had been given its place in the file, so "
                 "[?function:{function}|the library] moved {moved} of data to make room. The "
                 "program left define mode {rounds:time/times}.",
     .fix = "[?requests_for_room:The program reserves header space, but either too little, or it adds "
            "variables later. Ask for {header_room:plain} bytes, and define all variables before "
            "writing any.|[?adds_variables:{@define_once}|{@header_room}]]"},
    {"header-growth/asked-again",
     .evidence = "The program asked for free header space each of {requests_for_room} times that it left "
                 "define mode. That space is counted from the header's new end, so {function} moved "
                 "{moved} of data in all.",
     .fix = "Ask for the space only the first time. After that, end define mode with the plain enddef "
            "call, which uses the room that is there."},
    {"fill-values/classic",
     .evidence = "{layer} wrote {fill_bytes} of fill values, and the program then wrote "
                 "{written}[?is_overwritten: over them].",
     .fix = "{@no_fill} {@undefined_elements}"},
    {"record-variables",
     .evidence = "{@scattered} It is a record variable: each of its records, of {record_size}, "
                 "lies between those of the other record variables.",
     .fix = "[?is_write:Write all the variables of one record before the next, or give the "
            "dimension a fixed length, which stores each variable in one piece.|Give the record "
            "dimension a fixed length, which stores each variable in one piece: `nccopy -u "
            "{path:quoted} fixed.nc`.]"},
    {"strided-access/classic-rows",
     .evidence = "{@scattered} A classic file stores the variable row by row, as {shape}, and "
                 "each call cuts across the rows.",
     .fix = "[?is_write:Gather the values in memory, and write whole rows, with the last of "
            "these dimensions complete.|Read whole rows, and pick from them in memory. "
            "Alternatively, copy the file to netCDF-4, with chunks that match the reads. For "
            "series along the first dimension, that is {@rechunk}]"},
    {"strided-access/by-element",
     .evidence = "{calls:call/calls} with strides or a map took {time}{@summed}. netCDF does "
                 "such calls one element at a time.",
     .fix = "{@read_block}"},
    {"type-conversion/netcdf",
     .evidence = "{time} of the variable's {whole_time}{@summed} went to netCDF's own code, "
                 "which converted between {memory_type} in memory and {file_type} in the file.",
     .fix = "{@same_type}"},
    {"too-many-flushes/unbuffered",
     .evidence = "The file was opened with NC_SHARE, which turns netCDF's buffer off: {calls} "
                 "calls became {system_calls} system calls.",
     .fix = "Drop NC_SHARE (NF90_SHARE; in Python, the s of the mode), unless another process "
            "reads the file while it is written."},
    {"slow-lookups/dimensions",
     .evidence = "Asking for dimensions' lengths took {time}{@summed} in {calls} calls. For an "
                 "unlimited dimension, netCDF-4 asks every variable that has it.",
     .fix = "Give the dimension a fixed length, or ask once and keep the answer. Python's "
            "netCDF4 asks at each indexing, so in Python move more in each call."},
    {NULL},
};

static const struct phrase phrases[] = {
    {"scattered",
     "To [?is_write:write|read] {asked} of the variable, {layer} made {pieces} POSIX "
     "{@transfers} of {moved} in all."},
    {NULL},
};

static const struct phrase changes[] = {
    {"larger_requests",
     "Move more in each call: gather the values in memory, and give nc_put_vara or nc_get_vara a "
     "larger count.",
     .fortran = "Move more in each call: gather the values in memory, and give nf90_put_var or "
                "nf90_get_var a larger count.",
     .python = "Move more in each call: read or assign one large slice, and index the NumPy "
               "array. netCDF4 makes a call for each item of an index list."},
    {"collective",
     "Make the transfers collective: nc_var_par_access(ncid, varid, NC_COLLECTIVE). Every rank "
     "must then make each call.",
     .fortran = "Make the transfers collective: nf90_var_par_access(ncid, varid, "
                "NF90_COLLECTIVE). Every rank must then make each call.",
     .python = "Make the transfers collective: v.set_collective(True). Every rank must then make "
               "each call."},
    {"join_collective",
     "Have every rank make the call. One with nothing to move passes counts of 0.",
     .python = "Have every rank make the call. netCDF4 skips an empty slice, so give each rank "
               "at least one element, or use v.set_collective(False)."},
    {"flush_call",
     "nc_sync",
     .fortran = "nf90_sync",
     .python = "sync()"},
    {"align",
     "Call nc_set_alignment({alignment:plain}, {alignment:plain}) before creating the file, "
     "which needs netCDF 4.9, and write whole multiples of that.",
     .fortran = "Run the program with this finding's hint, and write whole multiples of "
                "{alignment:plain} bytes.",
     .python = "Call netCDF4.set_alignment({alignment:plain}, {alignment:plain}) before creating "
               "the file, which needs netCDF 4.9, and write whole multiples of that."},
    {"chunk_cache",
     "Give the variable a chunk cache of {new_cache_bytes:mebibytes} MiB: "
     "nc_set_var_chunk_cache(ncid, varid, {new_cache_bytes:plain}, {new_cache_slots:plain}, "
     "0.75).",
     .fortran = "Give the variable a chunk cache of {new_cache_bytes:mebibytes} MiB: "
                "nf_set_var_chunk_cache(ncid, varid, {new_cache_bytes:mebibytes}, "
                "{new_cache_slots:plain}, 75), which takes MiB and percent. Under `use netcdf`, "
                "declare it as integer, external.",
     .python = "Give the variable a chunk cache of {new_cache_bytes:mebibytes} MiB: "
               "v.set_var_chunk_cache(size={new_cache_bytes:plain}, "
               "nelems={new_cache_slots:plain}). Under xarray, call netCDF4.set_chunk_cache with "
               "the same values before the file is opened."},
    {"chunk_shape",
     "{@use_chunks}: nc_def_var_chunking(ncid, varid, NC_CHUNKED, "
     "(size_t[]){{new_chunk_shape:list}}).",
     .fortran = "{@use_chunks}: nf90_def_var(..., chunksizes=[{new_chunk_shape:list}]), with "
                "dimids an array too.",
     .python = "{@use_chunks}: createVariable(..., chunksizes=({new_chunk_shape:list})), or in "
               "xarray the encoding \"chunksizes\"."},
    {"keep_open", "Keep the file open between calls, and set the variable's cache only once."},
    {"no_fill",
     "Call nc_set_fill(ncid, NC_NOFILL, &old) before defining the variables.",
     .fortran = "Call nf90_set_fill(ncid, NF90_NOFILL, old) before defining the variables.",
     .python = "Call set_fill_off() on the Dataset before creating the variables, and give them "
               "no fill_value."},
    {"compress_less",
     "Use level 1, with the shuffle filter: nc_def_var_deflate(ncid, varid, 1, 1, 1).",
     .fortran = "Use level 1, with the shuffle filter: nf90_def_var(..., shuffle=.true., "
                "deflate_level=1).",
     .python = "Pass complevel=1 and shuffle=True to createVariable, or in xarray's encoding."},
    {"same_type",
     "Give the variable the type that is in memory, in this machine's byte order, or keep the "
     "values in memory in the variable's type."},
    {"fixed_lengths",
     "Store text as NC_CHAR with a dimension for its length, and other sequences in one flat "
     "variable with another of offsets.",
     .python = "Store text as dtype \"S1\" with a dimension for its length, and other sequences "
               "in one flat variable with another of offsets."},
    {"read_block",
     "Move whole blocks with nc_get_vara or nc_put_vara, and pick or place the elements in "
     "memory.",
     .fortran = "Move whole blocks, without stride or map, and pick or place the elements in "
                "memory.",
     .python = "Take plain slices, without a step, and index the NumPy array: v[a:b][::2] in the "
               "place of v[a:b:2]."},
    {"header_room",
     "Reserve header space when define mode first ends: nc__enddef(ncid, {header_room:plain}, 4, "
     "0, 4). A new variable may move data even so: define them all by then.",
     .fortran = "Reserve header space when define mode first ends: nf90_enddef(ncid, "
                "h_minfree={header_room:plain}). A new variable may move data even so: define "
                "them all by then.",
     .python = "netCDF4 ends define mode after each definition, and cannot reserve header space. "
               "Use format=\"NETCDF4\", or set each object's attributes in one setncatts call, "
               "before writing any data."},
    {"define_once",
     "Define all dimensions, variables and attributes first, and call nc_enddef once.",
     .fortran = "Define all dimensions, variables and attributes first, and call nf90_enddef "
                "once.",
     .python = "netCDF4 ends define mode after each definition, except in format=\"NETCDF4\". "
               "Use that, or set each object's attributes in one setncatts call."},
    {"learn_sizes",
     "Link netCDF as a shared library, or so that it has nc_inq_var and nc_inq_dim."},

    /* Without a cache with room and slots for the new chunks, nccopy 4.9.3 is many times slower.
     * It refuses a path for a variable of the root group. */
    {"rechunk",
     "`nccopy -k nc4 -M 0 -h 1G -e 100003 -c {@new_layout:quoted} {path:quoted} rechunked.nc`. "
     "That command resets the chunks of other variables of fixed size, unless each has its own "
     "-c."},
    {"new_layout", "{dataset:without_root}:{new_chunk_shape:commas}"},
    {NULL},
};
/* clang-format on */

const struct layer_wording netcdf_wording = {findings, phrases, changes};
