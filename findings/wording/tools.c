/* The changes for the users of libraries and programs that call the layers for them. */
#include "findings/wording/tables.h"

/* clang-format off */
static const struct phrase xarray[] = {
    {"larger_requests",
     "Select many points or steps in one isel or sel, with arrays for indices. Or call .load() on "
     "the part that you need before the loop. With dask, use larger chunks."},
    {"chunk_cache", "{@xarray_cache.calls_layer}"},
    {"xarray_cache.netcdf",
     "Give the variable a chunk cache of {new_cache_bytes:mebibytes} MiB: call "
     "netCDF4.set_chunk_cache({new_cache_bytes:plain}, {new_cache_slots:plain}) before xarray opens "
     "the file. With dask, make its chunks multiples of the file's, as chunks={} does."},
    {"xarray_cache.hdf5",
     "Give the variable a chunk cache of {new_cache_bytes:mebibytes} MiB: open_dataset(..., "
     "driver_kwds=dict(rdcc_nbytes={new_cache_bytes:plain}, rdcc_nslots={new_cache_slots:plain}))."},
    {"chunk_shape",
     "{@use_chunks}: give to_netcdf the encoding dict(chunksizes=({new_chunk_shape:list})) for this "
     "variable."},
    {"compress_less",
     "Give to_netcdf the encoding dict(zlib=True, complevel=1, shuffle=True) for this variable."},
    {"no_compression", "Give to_netcdf the encoding dict(zlib=False) for this variable."},
    {"keep_open", "Open the dataset once, and call .load() on what you use again."},
    {"read_block",
     "Load a plain slice, and then pick from it in memory: ds.isel(x=slice(a, b)).load().isel(x=...)."},
    {"select_once", "{@read_block}"},
    {"same_type", "Give the variable no dtype in its encoding, or one that is the array's own."},
    {"fixed_lengths", "Give to_netcdf the encoding dict(dtype=\"S1\") for this variable."},
    {"header_room", "Pass format=\"NETCDF4\" to to_netcdf, and write all variables in one call."},
    {"define_once", "{@header_room}"},
    {"trust_coordinates",
     "If they do agree, pass data_vars=\"minimal\", coords=\"minimal\" and compat=\"override\" to "
     "open_mfdataset."},
    {"repeated-access",
     "[?is_write:Gather the results in memory, and call to_netcdf once.|Call .load(), or with dask "
     ".persist(), on what you use more than once.]"},
    {"too-many-opens",
     "Call open_dataset or to_netcdf once, outside the loop. xarray closes and reopens files by itself "
     "once 128 are open: xarray.set_options(file_cache_maxsize=...) allows more."},
    {"too-many-files",
     "[?is_write:Join the datasets with xarray.concat, and write them with one to_netcdf.|If the files "
     "are read more than once, join them first, with open_mfdataset(...).to_netcdf(...) or ncrcat.]"},
    {NULL},
};

static const struct phrase pandas[] = {
    {"larger_requests",
     "[?is_write:Gather the rows in one large DataFrame, and append or put that.|Select many rows at "
     "once, with where= or with start= and stop=, and pick from the DataFrame.]"},
    {"larger_requests/posix",
     "Move all the rows in one call, and give that a file which was opened with buffering=1 << 20."},
    {"chunk_cache",
     "Give the table a chunk cache of {new_cache_bytes:mebibytes} MiB: HDFStore(..., "
     "CHUNK_CACHE_SIZE={new_cache_bytes:plain}, CHUNK_CACHE_NELMTS={new_cache_slots:plain})."},
    {"chunk_shape", "Pass expectedrows= to the first append, from which PyTables chooses the chunks."},
    {"compress_less", "Pass complib=\"blosc:lz4\" and complevel=1 to to_hdf or HDFStore."},
    {"no_compression", "Pass no complevel to to_hdf or HDFStore."},
    {"binary_format", "Use a binary format, with to_parquet, to_feather or to_hdf and their readers."},
    {"faster_compressor", "Pass compression=\"zstd\", or a lower level, or none."},
    {"too-many-opens", "Open one HDFStore, or one file, outside the loop, and use it for every call."},
    {"many-attributes",
     "pandas handles a node's attributes each time that it visits the node. To read, name the keys that "
     "you need, since keys() visits all. To write, make fewer calls, with fewer keys. A table's "
     "index has nodes of its own, unless the call has index=False."},
    {"too-many-flushes",
     "pandas does this by itself for each call on the store. Make fewer calls, with more rows in each. "
     "append also flushes a table's index, unless the call has index=False."},
    {"read_block",
     "Read whole tables, or ranges with start= and stop=, and pick the rows from the DataFrame. A list "
     "of coordinates, as select_as_multiple makes, is read one row at a time."},
    {"many-objects", "Join the frames with pandas.concat, and store them under one key."},
    {NULL},
};

static const struct phrase pytables[] = {
    {"larger_requests",
     "Move more in each call: append or read one array of many rows, and loop over that in NumPy."},
    {"too-many-resizes", "{@larger_requests}"},
    {"chunk_cache",
     "Give the array a chunk cache of {new_cache_bytes:mebibytes} MiB: tables.open_file(..., "
     "CHUNK_CACHE_SIZE={new_cache_bytes:plain}, CHUNK_CACHE_NELMTS={new_cache_slots:plain})."},
    {"chunk_shape", "{@use_chunks}: create the array with chunkshape=({new_chunk_shape:list})."},
    {"compress_less", "Use tables.Filters(complib=\"blosc:lz4\", complevel=1)."},
    {"no_compression", "Create it without filters=."},
    {"keep_open", "Keep the node in a variable, and index that inside the loop."},
    {"read_block", "Read one plain slice around the elements, and index the NumPy array."},
    {"select_once", "{@read_block}"},
    {"too-many-opens", "Call tables.open_file once, outside the loop."},
    {"too-many-flushes",
     "Call flush() only where a crash must not lose what went before. PyTables also flushes by itself "
     "as it creates a node or updates an index, so add rows in large batches."},
    {NULL},
};

static const struct phrase zarr[] = {
    {"whole_chunks",
     "Zarr opens and unpacks each chunk that a call touches, and a write to a part of one rewrites it "
     "all. Move whole chunks, in one large slice, and index the NumPy array; or give the array chunks= "
     "that are shaped like your slices."},
    {"larger_requests", "{@whole_chunks}"},
    {"repeated-access", "{@whole_chunks}"},
    {"too-many-opens", "{@whole_chunks}"},
    {"too-many-files",
     "Each chunk is a file. Give the array chunks= of 1 MiB or more that are shaped like your slices, "
     "or in Zarr 3, shards=."},
    {"faster_compressor",
     "If your slices take only a part of each chunk, give the array chunks= that are shaped like them. "
     "Otherwise use a faster compressor, such as Blosc with LZ4."},
    {NULL},
};

static const struct phrase numpy[] = {
    {"larger_requests", "Save or load one large array in each call."},
    {"binary_format", "Use numpy.save and numpy.load, or HDF5, in the place of text."},
    {"faster_compressor", "Store the arrays without compression, as numpy.save and numpy.savez do."},
    {"too-many-files", "Stack the arrays, and keep them in one file."},
    {"too-many-opens", "{@once}"},
    {"once",
     "[?is_write:Gather the values in memory, and save them once.|Load the array once, and keep it.]"},
    {"repeated-access", "{@once}"},
    {NULL},
};

static const struct phrase h5repack[] = {
    {"chunk_cache",
     "h5repack has no option for its chunk cache. Run it with a hints file that sets "
     "hdf5_chunk_cache_size to {new_cache_bytes:plain} and hdf5_chunk_cache_slots to "
     "{new_cache_slots:plain}."},
    {"larger_requests", "Give h5repack larger chunks, with -l CHUNK=."},
    {"chunk_shape", "{@use_chunks}: give h5repack -l {@new_layout:quoted}."},
    {"no_compression", "Give h5repack -f NONE."},
    {"compress_less", "Give h5repack -f SHUF -f GZIP=1."},
    {NULL},
};

static const struct phrase nccopy[] = {
    {"chunk_cache",
     "Give nccopy a chunk cache of {new_cache_bytes:mebibytes} MiB: -h {new_cache_bytes:plain} -e "
     "{new_cache_slots:plain}."},
    {"larger_requests", "Give nccopy larger chunks, with -c, and a larger buffer, with -m 100M."},
    {"chunk_shape", "{@use_chunks}: give nccopy -M 0 -c {@new_layout:quoted}."},
    {"no_compression", "Give nccopy -d 0."},
    {"compress_less", "Give nccopy -d 1 -s."},
    {"record-variables", "Give nccopy -u, which makes the record dimension a fixed one."},
    {NULL},
};

static const struct phrase nco[] = {
    {"chunk_cache",
     "Give {tool} a chunk cache of {new_cache_bytes:mebibytes} MiB: --cnk_csh={new_cache_bytes:plain}."},
    {"chunk_shape",
     "{@use_chunks}: give {tool} --cnk_dmn NAME,LENGTH for each dimension, with the lengths "
     "{new_chunk_shape:commas}."},
    {"no_compression", "Give {tool} -L 0."},
    {"compress_less", "Give {tool} -L 1."},
    {"header_room",
     "Give {tool} --hdr_pad={header_room:plain} once. That command still moves the data, and later "
     "changes to the file then need not."},
    {"define_once", "If several commands change the file, make all changes in one. If only one does, {tool} has no option against this."},
    {"repeated-access",
     "Make all selections in one command. To extend a series, append only the new records, with "
     "ncrcat --rec_apn."},
    {"too-many-files", "If the files are read more than once, join them first, with ncrcat."},
    {"too-many-opens", "Make all changes or selections in one {tool} command, and not in a loop."},
    {NULL},
};

static const struct phrase cdo[] = {
    {"chunk_cache",
     "CDO reads one field at a time. Give it a chunk cache of {new_cache_bytes:mebibytes} MiB with the hint "
     "hdf5_chunk_cache_size, or rechunk the file to one time step in each chunk."},
    {"chunk_shape", "Give CDO -k grid, for one chunk in each field."},
    {"no_compression", "Give CDO no -z option."},
    {"compress_less", "Give CDO -z zip_1."},
    {"once", "Chain the operators in one cdo command, which reads its input once."},
    {"too-many-opens", "{@once}"},
    {"repeated-access", "{@once}"},
    {"too-many-files", 
     "[?is_write:If later commands read these files, chain the operators in one cdo command.|If the files "
     "are read more than once, join them first, with cdo mergetime.]"},
    {NULL},
};
/* clang-format on */

const struct tool_wording tool_wordings[] = {
    {"xarray", xarray},   {"pandas", pandas},
    {"tables", pytables}, {"zarr", zarr},
    {"numpy", numpy},     {"h5repack", h5repack},
    {"nccopy", nccopy},   {NCO_PROGRAMS, nco},
    {"cdo", cdo},         {NULL},
};
