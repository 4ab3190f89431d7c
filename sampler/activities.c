#include "sampler/activities.h"

#include "base/text.h"
#include "records/system_paths.h"
#include "survey/survey.h"

static const char *const functions[ACTIVITIES] = {
    [ACTIVITY_COMPRESSION] = "deflate inflate zng_deflate zng_inflate ZSTD_* LZ4_* LZ4F_* BZ2_* "
                             "lzma_code blosc_* blosc2_* aec_* SZ_* zfp_*compress lzf_*compress "
                             "libdeflate_* _ZN6snappy* Brotli*",
    [ACTIVITY_FORMATTING] =
        /* C's, with the fortified and internal forms */
    "*printf *printf_chk *printf_internal __printf_* *scanf *scanf_internal strtod strtod_l strtof "
    "strtold "
    "strtol strtoll strtoul strtoull __strto*_l *__strto*_internal __isoc23_strto* atof atoi atol "
    "?cvt "
    /* C++'s streams, <charconv> and {fmt} */
    "_ZNSo9_M_insert* _ZNSolsE* _ZNSi10_M_extract* _ZNSirsE* _ZSt7getline* *7num_put* "
    "*7num_get* _ZSt8to_chars* _ZSt10from_chars* _ZN3fmt* "
    /* Python's and NumPy's conversions of numbers */
    "PyOS_double_to_string PyOS_string_to_double _Py_dg_dtoa _Py_dg_strtod Dragon4_* "
    "PyUnicode_Format PyObject_Format "
    /* R's and Octave's readers */
    "R_strtod* readtablehead typeconvert _ZN6octave8textscan*",
    /* Streams that are not known to be formatted, and ADIOS2. */
    [ACTIVITY_BINDING] =
        "fwrite fread fputs fgets putc fputc getc fgetc f*_unlocked _IO_fwrite "
        "_IO_fread _IO_fputs _IO_fgets getdelim __getdelim "
        /* C++'s streams, where they move bytes, characters or words as they are */
        "_ZNSi3get* _ZNSi4read* _ZNSi4peek* _ZNSi6ignore* _ZNSi7getline* _ZNSo3put* _ZNSo5write* "
        "_ZStrsIc* "
        /* R's connections */
        "Rconn_* "
        "_gfortran_st_* _gfortran_transfer_* formatted_transfer* _gfortrani_list_formatted_* "
        "unformatted_read unformatted_write for_write_seq* for_read_seq* "
        "adios2_* _ZN6adios2* _ZNK6adios2*",
};

/* For the libraries that do one thing, whose own functions may have lost their names. */
// NOLINTBEGIN(bugprone-suspicious-missing-comma)
static const char *const modules[ACTIVITIES] = {
    [ACTIVITY_COMPRESSION] =
        "*/libz.so* */libz-* */libzstd* */liblz4* */libbz2* */liblzma* */libblosc* "
        "*/libaec* */libsz* */libsnappy* */libdeflate* */libzfp* */libbrotli* "
        "*/zlib.cpython* */_bz2.* */_lzma.* */numcodecs/*",
    [ACTIVITY_WAITING] =
        "*/libucp.* */libuct* */libfabric* */libpsm* */mca_btl_* */mca_pml_* */mca_coll_*",
    [ACTIVITY_FORMATTING] = "*/_csv.* */_json.* */pandas/_libs/parsers.* */pandas/_libs/writers.* "
                            "*/_fmm_core.*",
    [ACTIVITY_BINDING] = "*/_pickle.* */h5py/* */netCDF4/* */tables/* */adios2/* */libadios*",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

activity_set activities_of_code(const char *module, const char *function)
{
    if (starts_with(base_name(module), "libioledger."))
        return IN_RUNTIME;
    activity_set set = 0;
    for (enum activity activity = 0; activity < ACTIVITIES; activity++) {
        bool does_it = functions[activity] && matches_any(functions[activity], ' ', function);
        does_it |= modules[activity] && matches_any(modules[activity], ' ', module);
        EACH_LAYER(layer) {
            const char *own = detectors[layer]->activity_functions[activity];
            does_it |= own && matches_any(own, ' ', function);
        }
        set |= (activity_set)does_it << activity;
    }
    if (matches_any(SPINNING_RUNTIMES, ' ', base_name(module)) ||
        matches_any("*sched_yield pthread_spin_* gomp_*wait* __kmp_*wait* __kmp_*barrier*", ' ',
                    function))
        set |= SPINS;
    if (matches_any("PyInit_* PyModule_ExecDef dlopen", ' ', function))
        set |= LOADS_CODE;
    /* glibc chooses its memcpy for the processor, and exports no name for the one that it chose. */
    if (matches_any("memcpy memmove memset __mem*", ' ', function) ||
        (!function[0] && is_c_library(module)))
        set |= IN_MEMORY_ROUTINE;
    return set;
}

enum activity activity_of_stack(const activity_set *frames, size_t count, activity_set wanted)
{
    if (wanted == ACTIVITIES_OUTSIDE_CALLS && count && (frames[0] & SPINS))
        return ACTIVITY_WAITING;
    /* A binding that sets itself up as it is imported does no I/O yet. */
    for (size_t i = 0; wanted == ACTIVITIES_OUTSIDE_CALLS && i < count; i++) {
        if (frames[i] & LOADS_CODE)
            return ACTIVITY_OTHER;
    }
    /* An unnamed function of glibc's that another module called directly is a memory routine. */
    bool is_copying = (wanted & DOING(COPYING)) && count > 1 && (frames[0] & IN_MEMORY_ROUTINE) &&
                      !(frames[1] & IN_MEMORY_ROUTINE);
    for (size_t i = 0; i < count; i++) {
        activity_set known = frames[i] & wanted;
        /* Whatever a selection's iterator copies, it copies for the caller. */
        if (known && !(is_copying && known == DOING(SELECTIONS)))
            return (enum activity)__builtin_ctz(known);
    }
    return is_copying ? ACTIVITY_COPYING : ACTIVITY_OTHER;
}

enum python_file python_file_of(const char *path)
{
    if (starts_with(path, "<frozen importlib"))
        return PYTHON_IMPORTING;
    const char *package = strstr(path, "-packages/");
    if (!package) {
        if (!matches_any("*/lib/python3*/* */lib64/python3*/* <frozen* <__*", ' ', path))
            return PYTHON_USERS;
        return matches_any("*/json/* */csv.py", ' ', path) ? PYTHON_FORMATTING : PYTHON_NEUTRAL;
    }
    const char *file = strchr(package, '/') + 1;
    if (matches_any("pandas/io/formats/* pandas/io/parsers* pandas/io/json/* numpy/lib/*npyio*",
                    ' ', file))
        return PYTHON_FORMATTING;
    if (matches_any(
            "h5py/* h5netcdf/* netCDF4/* pnetcdf/* zarr/* numcodecs/* adios2/* tables/* fsspec/* "
            "xarray/backends/* scipy/io/*",
            ' ', file))
        return PYTHON_BINDING;
    return starts_with(file, "dask/") ? PYTHON_USERS : PYTHON_NEUTRAL;
}

bool is_compressor(const char *program)
{
    return matches_any(
        "gzip pigz unpigz bgzip bzip2 bunzip2 bzcat pbzip2 lbzip2 xz unxz xzcat pixz "
        "zstd unzstd zstdcat pzstd lz4 lz4cat lzop lzip brotli",
        ' ', base_name(program));
}
