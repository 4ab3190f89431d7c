! Each rank writes 8000 bytes to "data" through MPI-IO, and rank 0 as many to "stream" by itself.
! BINDING chooses mpif.h (1), use mpi (2) or use mpi_f08 (3).
program bindings
#if BINDING == 2
    use mpi
#elif BINDING == 3
    use mpi_f08
#endif
    implicit none
#if BINDING == 1
    include 'mpif.h'
#endif
#if BINDING == 3
    type(MPI_File) :: handle
#else
    integer :: handle
#endif
    integer :: rank, error, stream
    integer(kind=MPI_OFFSET_KIND) :: offset
    double precision :: values(1000)

    values = 1
    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_File_open(MPI_COMM_WORLD, 'data', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, handle, error)
    offset = rank * 8000
    call MPI_File_write_at(handle, offset, values, 1000, MPI_DOUBLE_PRECISION, MPI_STATUS_IGNORE, error)
    call MPI_File_close(handle, error)
    if (rank == 0) then
        open(newunit=stream, file='stream', access='stream')
        write(stream) values
        close(stream)
    end if
    call MPI_Finalize(error)
end program bindings
