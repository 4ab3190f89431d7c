/* A user's own profiling wrappers. */
#include <mpi.h>
#include <stdio.h>

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    puts("wrapped MPI_Send");
    return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_File_write_at(MPI_File fh, MPI_Offset offset, const void *buf, int count,
                      MPI_Datatype datatype, MPI_Status *status)
{
    puts("wrapped MPI_File_write_at");
    return PMPI_File_write_at(fh, offset, buf, count, datatype, status);
}
