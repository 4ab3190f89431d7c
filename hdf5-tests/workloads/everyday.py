"""Everyday scripts, which the benchmarks time whole. The argument names one."""

import sys

import numpy


def small_reads():
    import h5py
    with h5py.File("rows.h5", "w") as file:
        file["rows"] = numpy.ones((300_000, 8))
    with h5py.File("rows.h5") as file:
        rows = file["rows"]
        assert sum(rows[i][0] for i in range(len(rows))) == len(rows)


def yearly_means():
    import xarray
    field = numpy.random.default_rng(1).random((365, 90, 180), dtype="f4")
    for year in range(5):
        xarray.Dataset({"tas": (("day", "lat", "lon"), field + year)}).to_netcdf(
            f"{year}.nc", encoding={"tas": {"zlib": True, "complevel": 1}})
    means = [xarray.open_dataset(f"{year}.nc").tas.mean("day") for year in range(5)]
    xarray.concat(means, "year").to_netcdf("means.nc")


def many_datasets(count):
    import h5py
    with h5py.File("many.h5", "w") as file:
        for number in range(int(count)):
            file[f"dataset-{number}"] = numpy.ones(8)


globals()[sys.argv[1]](*sys.argv[2:])
