/* MPI programs whose ranks wait for each other in known ways. Each rank prints NAME=SECONDS. */
#include "workload.h"

#include <mpi.h>

#define CHECK(call) REQUIRE((call) == MPI_SUCCESS)

enum {
    MEBIBYTE = 1 << 20,
    ROUNDS = 8,
    MOST_FILES = 4,
};

static int rank;
static int ranks;
static MPI_File file;

/* In each round one rank sleeps before a small collective write, so that the others wait in it. */
static void come_late(bool in_turn)
{
    double slept = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double start = MPI_Wtime();
        if (rank == (in_turn ? round % ranks : 1)) {
            usleep(80000);
            slept += MPI_Wtime() - start;
        }
        MPI_Offset offset = (MPI_Offset)(round * ranks + rank) * 4096;
        CHECK(MPI_File_write_at_all(file, offset, buffer, 4096, MPI_BYTE, MPI_STATUS_IGNORE));
        CHECK(MPI_Barrier(MPI_COMM_WORLD));
    }
    printf("slept=%f\n", slept);
}

static void late(void)
{
    come_late(false);
}

static void late_in_turn(void)
{
    come_late(true);
}

static double write_for_a_while(void)
{
    double start = MPI_Wtime();
    for (int i = 0; i < 600; i++)
        CHECK(MPI_File_write_at(file, (MPI_Offset)rank * (MPI_Offset)sizeof buffer, buffer,
                                sizeof buffer, MPI_BYTE, MPI_STATUS_IGNORE));
    return MPI_Wtime() - start;
}

/* One rank at a time writes, while the others wait at a barrier. */
static void take_turns(void)
{
    for (int turn = 0; turn < ranks; turn++) {
        if (turn == rank)
            printf("writing=%f\n", write_for_a_while());
        CHECK(MPI_Barrier(MPI_COMM_WORLD));
    }
}

/* The same, and the second rank's turn is three times as long as the first's. */
static void unequal_turns(void)
{
    for (int turn = 0; turn < 4; turn++) {
        if ((turn > 0) == rank)
            printf("writing=%f\n", write_for_a_while());
        CHECK(MPI_Barrier(MPI_COMM_WORLD));
    }
}

/* MPICH has a thread of glibc's do each file's writes, for which the rank waits at once. The last
 * of the files gets tiny writes, if there are several. */
static void write_nonblocking(int count)
{
    MPI_File files[MOST_FILES] = {file};
    MPI_Request requests[MOST_FILES];
    MPI_Status statuses[MOST_FILES];
    for (int i = 1; i < count; i++)
        CHECK(MPI_File_open(MPI_COMM_SELF, (char[]){(char)('0' + i), 0},
                            MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &files[i]));
    double start = MPI_Wtime();
    for (int round = 0; round < 40; round++) {
        static char large[16 * MEBIBYTE];
        for (int i = 0; i < count; i++)
            CHECK(MPI_File_iwrite_at(files[i], 0, large, i == MOST_FILES - 1 ? 8 : sizeof large,
                                     MPI_BYTE, &requests[i]));
        // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker)
        CHECK(MPI_Waitall(count, requests, statuses));
    }
    printf("writing=%f\n", MPI_Wtime() - start);
    for (int i = 1; i < count; i++)
        CHECK(MPI_File_close(&files[i]));
}

static void nonblocking(void)
{
    write_nonblocking(1);
}

static void nonblocking_to_several(void)
{
    write_nonblocking(MOST_FILES);
}

/* Every rank has every Nth pair of bytes, so that a collective write is all work on datatypes. */
static void tiny_pieces(void)
{
    MPI_Datatype pieces;
    CHECK(MPI_Type_vector(MEBIBYTE / 2, 2, 2 * ranks, MPI_BYTE, &pieces));
    CHECK(MPI_Type_commit(&pieces));
    CHECK(MPI_File_set_view(file, (MPI_Offset)2 * rank, MPI_BYTE, pieces, "native", MPI_INFO_NULL));
    for (int round = 0; round < ROUNDS; round++)
        CHECK(MPI_File_write_at_all(file, 0, buffer, MEBIBYTE, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK(MPI_Type_free(&pieces));
}

int main(int count, char **words)
{
    CHECK(MPI_Init(&count, &words));
    CHECK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    CHECK(MPI_Comm_size(MPI_COMM_WORLD, &ranks));
    CHECK(MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                        &file));
    int status = play(words, (struct scenario[]){SCENARIO(late),
                                                 SCENARIO(late_in_turn),
                                                 SCENARIO(take_turns),
                                                 SCENARIO(unequal_turns),
                                                 SCENARIO(tiny_pieces),
                                                 SCENARIO(nonblocking),
                                                 SCENARIO(nonblocking_to_several),
                                                 {0}});
    CHECK(MPI_File_close(&file));
    CHECK(MPI_Finalize());
    return status;
}
