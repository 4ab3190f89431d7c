"""Workloads for rules of `ioledger advise`, in Python. With "fixed", the advice is applied."""

import sys

import h5py
import netCDF4
import numpy as np

fixed = sys.argv[2:] == ["fixed"]


def variable_length():
    with h5py.File("data.h5", "w") as file:
        names = np.array([f"cell {number}" for number in range(300_000)], "S12" if fixed else "O")
        file.create_dataset("names", data=names, dtype="S12" if fixed else h5py.string_dtype())


def too_many_resizes():
    with h5py.File("data.h5", "w") as file:
        log = file.create_dataset("log", (0, 2048), "f8", maxshape=(None, 2048), chunks=(8, 2048))
        for row in range(0, 200_000, 4000 if fixed else 1):
            log.id.set_extent((row + 1, 2048))


def sieve_buffer():
    with h5py.File("data.h5", "w") as file:
        file["table"] = np.arange(1 << 20, dtype="f8").reshape(-1, 64)
    access = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    if fixed:
        access.set_sieve_buf_size(512)
    table = h5py.File(h5py.h5f.open(b"data.h5", h5py.h5f.ACC_RDONLY, access))["table"]
    print(sum(table[row * 1009 % 16384][0] for row in range(8000)))


def define_mode():
    with netCDF4.Dataset("data.nc", "w", format="NETCDF4" if fixed else "NETCDF4_CLASSIC") as file:
        file.createDimension("x", 4)
        for number in range(200):
            file.createVariable(f"v{number}", "f4", ("x",)).units = "m"


def classic_fill():
    with netCDF4.Dataset("data.nc", "w", format="NETCDF3_64BIT_OFFSET") as file:
        if fixed:
            file.set_fill_off()
        file.createDimension("time", None)
        file.createDimension("x", 1 << 20)
        heat = file.createVariable("heat", "f4", ("time", "x"))
        for step in range(4):
            heat[step] = np.ones(1 << 20, "f4")


def shared_mode():
    netCDF4.Dataset("data.nc", "w", format="NETCDF3_CLASSIC").close()
    shared = "ws" if netCDF4.__version__ < "1.7" else "r+s"  # the one that sets NC_SHARE
    with netCDF4.Dataset("data.nc", "w" if fixed else shared, format="NETCDF3_CLASSIC") as file:
        file.set_fill_off()
        file.createDimension("x", 64_000)
        height = file.createVariable("height", "f4", ("x",))
        for start in range(0, 64_000, 64):
            height[start:start + 64] = 1


def syncing():
    with netCDF4.Dataset("data.nc", "w") as file:
        file.createDimension("time", None)
        file.createDimension("x", 8192)
        heat = file.createVariable("heat", "f4", ("time", "x"))
        for step in range(90):
            heat[step] = 1
            if not fixed:
                file.sync()


def many_chunks():
    """Written at once; then each of 6,000 chunks is read four times, converted, and directly."""
    with h5py.File("data.h5", "w") as file:
        file.create_dataset("grid", data=np.ones((4, 6000 * 256), "f4"), chunks=(4, 256))
        file.create_dataset("packed", data=np.ones(4096), chunks=(4096,), compression="gzip")
    with h5py.File("data.h5", rdcc_nbytes=1 << 20) as file:
        grid, packed = file["grid"], file["packed"]
        for row in range(4):
            grid.astype(">f8")[row]
        for _ in range(50):
            packed.id.read_direct_chunk((0,))


def lossy_cache():
    """Prints what it reads back, which is exact only while a chunk stays in the cache."""
    values = np.random.default_rng(1).random((8, 65536))
    with h5py.File("data.h5", "w", userblock_size=512) as file:
        for name, options in ("lossy", {"scaleoffset": 2}), ("exact", {"compression": "gzip"}):
            dataset = file.create_dataset(name, data=values, chunks=(1, 65536), **options)
            print(dataset[...].sum())
        layout = h5py.VirtualLayout(values.shape, values.dtype)
        layout[...] = h5py.VirtualSource(".", "source", values.shape)
        file.create_dataset("source", values.shape, "f8", chunks=(1, 65536), scaleoffset=2)
        view = file.create_virtual_dataset("view", layout)
        view[...] = values
        print(view[...].sum())
    try:
        h5py.File("absent.h5")
    except OSError as error:
        print(error)


globals()[sys.argv[1]]()
