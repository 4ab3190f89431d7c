! Writes 8000 bytes to /d of "data.h5" through HDF5's Fortran API.
program hdf5_api
    use hdf5
    implicit none
    integer(hid_t) :: handle, space, dataset
    integer(hsize_t) :: extent(1) = [1000]
    integer :: error
    double precision :: values(1000)

    values = 1
    call h5open_f(error)
    call h5fcreate_f('data.h5', H5F_ACC_TRUNC_F, handle, error)
    call h5screate_simple_f(1, extent, space, error)
    call h5dcreate_f(handle, 'd', H5T_NATIVE_DOUBLE, space, dataset, error)
    call h5dwrite_f(dataset, H5T_NATIVE_DOUBLE, values, extent, error)
    call h5dclose_f(dataset, error)
    call h5fclose_f(handle, error)
    call h5close_f(error)
end program hdf5_api
