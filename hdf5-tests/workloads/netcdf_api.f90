! netCDF's Fortran interface.
program netcdf_api
    use netcdf
    implicit none
    integer :: file, x, y, variable
    real(8) :: values(50, 20) = 1

    call check(nf90_create("data.nc", NF90_NETCDF4, file))
    call check(nf90_def_dim(file, "x", 50, x))
    call check(nf90_def_dim(file, "y", 20, y))
    call check(nf90_def_var(file, "wind", NF90_FLOAT, [x, y], variable))
    call check(nf90_enddef(file))
    call check(nf90_put_var(file, variable, values))
    call check(nf90_close(file))
contains
    subroutine check(status)
        integer, intent(in) :: status
        if (status /= NF90_NOERR) error stop 99
    end subroutine
end program
