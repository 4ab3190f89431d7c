/* MPI-IO's calls. Every scenario uses the file "data". */
#include "workload.h"

#include <mpi.h>
#include <signal.h>

enum {
    N = 1000 /* bytes in each call */
};

static int rank;
static int ranks;
static MPI_File file;

#define CHECK(call) REQUIRE((call) == MPI_SUCCESS)

static void open_data(const char *name, MPI_Info info)
{
    CHECK(MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, info, &file));
}

static void settle(void)
{
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
}

/* Completes a request by each of the eight forms in turn, behind one that is already null. */
static void complete(MPI_Request request)
{
    static int form;
    MPI_Request both[2] = {MPI_REQUEST_NULL, request};
    MPI_Status statuses[2];
    int indices[2];
    int flag = 0;
    for (form++; both[1] != MPI_REQUEST_NULL;) {
        MPI_Status *many = form % 3 ? statuses : MPI_STATUSES_IGNORE;
        MPI_Status *one = form % 3 ? statuses : MPI_STATUS_IGNORE;
        CHECK(form % 8 == 0   ? MPI_Wait(&both[1], one)
              : form % 8 == 1 ? MPI_Test(&both[1], &flag, one)
              : form % 8 == 2 ? MPI_Waitall(2, both, many)
              : form % 8 == 3 ? MPI_Testall(2, both, &flag, many)
              : form % 8 == 4 ? MPI_Waitany(2, both, indices, one)
              : form % 8 == 5 ? MPI_Testany(2, both, indices, &flag, one)
              : form % 8 == 6 ? MPI_Waitsome(2, both, &flag, indices, many)
                              : MPI_Testsome(2, both, &flag, indices, many));
    }
}

/* The 14 calls of one direction and count size, with the three that end a split. */
#define FOURTEEN_CALLS(verb, c)                                                                 \
    do {                                                                                        \
        MPI_Offset at = (MPI_Offset)rank * N;                                                   \
        MPI_Request request;                                                                    \
        MPI_File_seek(file, (MPI_Offset)rank * 5 * N, MPI_SEEK_SET);                            \
        MPI_File_seek_shared(file, 0, MPI_SEEK_SET);                                            \
        CHECK(MPI_File_##verb##c(file, buffer, N, MPI_BYTE, MPI_STATUS_IGNORE));                \
        CHECK(MPI_File_##verb##_at##c(file, at, buffer, N / 4, MPI_INT, MPI_STATUS_IGNORE));    \
        CHECK(MPI_File_##verb##_shared##c(file, buffer, N, MPI_BYTE, MPI_STATUS_IGNORE));       \
        CHECK(MPI_File_##verb##_all##c(file, buffer, N, MPI_BYTE, MPI_STATUS_IGNORE));          \
        CHECK(MPI_File_##verb##_at_all##c(file, at, buffer, N, MPI_BYTE, MPI_STATUS_IGNORE));   \
        CHECK(MPI_File_##verb##_ordered##c(file, buffer, N, MPI_BYTE, MPI_STATUS_IGNORE));      \
        complete((MPI_File_i##verb##c(file, buffer, N, MPI_BYTE, &request), request));          \
        complete((MPI_File_i##verb##_at##c(file, at, buffer, N, MPI_BYTE, &request), request)); \
        complete((MPI_File_i##verb##_shared##c(file, buffer, N, MPI_BYTE, &request), request)); \
        complete((MPI_File_i##verb##_all##c(file, buffer, N, MPI_BYTE, &request), request));    \
        complete(                                                                               \
            (MPI_File_i##verb##_at_all##c(file, at, buffer, N, MPI_BYTE, &request), request));  \
        CHECK(MPI_File_##verb##_all_begin##c(file, buffer, N, MPI_BYTE));                       \
        CHECK(MPI_File_##verb##_all_end(file, buffer, MPI_STATUS_IGNORE));                      \
        CHECK(MPI_File_##verb##_at_all_begin##c(file, at, buffer, N, MPI_BYTE));                \
        CHECK(MPI_File_##verb##_at_all_end(file, buffer, MPI_STATUS_IGNORE));                   \
        CHECK(MPI_File_##verb##_ordered_begin##c(file, buffer, N, MPI_BYTE));                   \
        CHECK(MPI_File_##verb##_ordered_end(file, buffer, MPI_STATUS_IGNORE));                  \
        settle();                                                                               \
    } while (0)

/* Prints how many calls each rank made in each direction. */
static void every_call(void)
{
    int calls = 14;
    open_data("data", MPI_INFO_NULL);
    FOURTEEN_CALLS(write, );
    FOURTEEN_CALLS(read, );
#if MPI_VERSION >= 4
    FOURTEEN_CALLS(write, _c);
    FOURTEEN_CALLS(read, _c);
    calls *= 2;
#endif
    if (rank == 0)
        printf("%d\n", calls);
}

static void set_strided_view(int piece)
{
    MPI_Datatype pattern;
    MPI_Datatype spaced;
    MPI_Type_contiguous(piece, MPI_BYTE, &pattern);
    MPI_Type_create_resized(pattern, 0, (MPI_Aint)piece * 2, &spaced);
    MPI_Type_commit(&spaced);
    CHECK(MPI_File_set_view(file, (MPI_Offset)rank * piece, MPI_BYTE, spaced, "native",
                            MPI_INFO_NULL));
}

/* Of a 100-byte file, each of two ranks reads 100 bytes twice, and then 50 through a view. */
static void past_the_end(void)
{
    if (rank == 0)
        make_file("data", 100);
    MPI_Barrier(MPI_COMM_WORLD);
    open_data("data", MPI_INFO_NULL);
    CHECK(MPI_File_read_at(file, 0, buffer, 65536, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK(MPI_File_read_at_all(file, 0, buffer, 65536, MPI_BYTE, MPI_STATUS_IGNORE));
    set_strided_view(10);
    CHECK(MPI_File_read(file, buffer, 200, MPI_BYTE, MPI_STATUS_IGNORE));
}

static void nothing_at_all(void)
{
    MPI_Datatype empty;
    MPI_Status status;
    int count = -1;
    open_data("data", MPI_INFO_NULL);
    CHECK(MPI_File_write_at(file, 0, NULL, 0, MPI_BYTE, &status));
    REQUIRE(MPI_Get_count(&status, MPI_BYTE, &count) == MPI_SUCCESS && count == 0);
    REQUIRE(MPI_File_write_at(file, 0, buffer, 1, MPI_DATATYPE_NULL, &status) != MPI_SUCCESS);
    MPI_Type_contiguous(0, MPI_BYTE, &empty);
    MPI_Type_commit(&empty);
    CHECK(MPI_File_set_view(file, 0, MPI_BYTE, empty, "native", MPI_INFO_NULL));
    CHECK(MPI_File_read_all(file, buffer, 0, MPI_BYTE, &status));
}

static void three_gibibytes(void)
{
    MPI_Datatype mebibyte;
    MPI_Type_contiguous(1 << 20, MPI_BYTE, &mebibyte);
    MPI_Type_commit(&mebibyte);
    void *zeros = calloc(3072, 1 << 20);
    CHECK(MPI_File_open(MPI_COMM_SELF, "/dev/null", MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    CHECK(MPI_File_write_at(file, 0, zeros, 3072, mebibyte, MPI_STATUS_IGNORE));
    free(zeros);
}

/* Interleaved pieces of 100 bytes, written with the hint key=value that the options give. */
static void strided(void)
{
    MPI_Info info;
    MPI_Info_create(&info);
    if (options[1])
        MPI_Info_set(info, options[1], options[2]);
    open_data("ufs:data", info);
    set_strided_view(100);
    CHECK((strcmp(options[0], "collective") == 0 ? MPI_File_write_all : MPI_File_write)(
        file, buffer, 100 * N, MPI_BYTE, MPI_STATUS_IGNORE));
}

/* Rank r moves (r + 1) * N bytes, and the last rank none. */
static void uneven(void)
{
    open_data("data", MPI_INFO_NULL);
    if (rank < ranks - 1)
        CHECK(MPI_File_write_at(file, (MPI_Offset)rank * 10 * N, buffer, (rank + 1) * N, MPI_BYTE,
                                MPI_STATUS_IGNORE));
    if (ranks > 1 && rank < 2)
        rank ? MPI_Recv(buffer, 1, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
             : MPI_Send(buffer, 1, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
}

/* Every rank writes N bytes. Then the last one ends as the option says, while the others wait. */
static void ends(void)
{
    open_data("data", MPI_INFO_NULL);
    CHECK(MPI_File_write_at(file, (MPI_Offset)rank * N, buffer, N, MPI_BYTE, MPI_STATUS_IGNORE));
    MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(options[0], "unfinalized") == 0) {
        usleep(200000);
        exit(0);
    }
    if (rank == ranks - 1) {
        usleep(300000);
        if (strcmp(options[0], "abort") == 0) {
            MPI_Abort(MPI_COMM_WORLD, 3);
            pause(); /* MPICH 4.2 returns, and the launcher's kill follows */
        }
        raise((int)number(options[0]));
    }
    set_strided_view(10);
}

/* Writes one element of N bytes, then of 2 N and of 3 N. MPI gives each type the handle of the one
 * that it has just freed. */
static void reused_type_handle(void)
{
    open_data("data", MPI_INFO_NULL);
    for (int size = N; size <= 3 * N; size += N) {
        MPI_Datatype type;
        CHECK(MPI_Type_contiguous(size, MPI_BYTE, &type));
        CHECK(MPI_Type_commit(&type));
        CHECK(MPI_File_write_at(file, 0, buffer, 1, type, MPI_STATUS_IGNORE));
        CHECK(MPI_Type_free(&type));
    }
    CHECK(MPI_File_write_at(file, 0, buffer, N, MPI_INT, MPI_STATUS_IGNORE));
    CHECK(MPI_File_write_at(file, 0, buffer, N, MPI_DOUBLE, MPI_STATUS_IGNORE));
}

/* Reads 1 to 40 bytes at the end of a file, asking for N each time. Every second request is a
 * message, and those are also tested on their own while the reads are in flight. */
static void among_messages(void)
{
    enum {
        READS = 40
    };
    static char received[READS][N];
    MPI_Request requests[2 * READS];
    MPI_Request message;
    int indices[2 * READS];
    int done = 0;
    open_data("data", MPI_INFO_NULL);
    CHECK(MPI_File_write_at(file, 0, buffer, N, MPI_BYTE, MPI_STATUS_IGNORE));
    settle();
    for (long i = 0; i < READS; i++) {
        CHECK(MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF, &requests[2 * i]));
        CHECK(MPI_File_iread_at(file, N - 1 - i, received[i], N, MPI_BYTE, &requests[2 * i + 1]));
    }
    for (int i = 0; i < READS / 2; i++) {
        CHECK(MPI_Isend(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF, &message));
        for (done = 0; !done;)
            CHECK(MPI_Testall(1, &message, &done, MPI_STATUSES_IGNORE));
    }
    for (int left = READS + READS / 2; left; left -= done)
        CHECK(MPI_Waitsome(2 * READS, requests, &done, indices, MPI_STATUSES_IGNORE));
    for (long i = READS / 2; i < READS; i++) {
        CHECK(MPI_Cancel(&requests[2 * i]));
        CHECK(MPI_Wait(&requests[2 * i], MPI_STATUS_IGNORE));
    }
}

int main(int count, char **words)
{
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int status = play(words, (struct scenario[]){SCENARIO(every_call),
                                                 SCENARIO(past_the_end),
                                                 SCENARIO(nothing_at_all),
                                                 SCENARIO(reused_type_handle),
                                                 SCENARIO(three_gibibytes),
                                                 SCENARIO(strided),
                                                 SCENARIO(uneven),
                                                 SCENARIO(ends),
                                                 SCENARIO(among_messages),
                                                 {0}});
    CHECK(MPI_File_close(&file));
    MPI_Finalize();
    return status;
}
