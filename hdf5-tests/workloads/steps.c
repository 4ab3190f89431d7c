/* MPI programs for jobs of several launches. */
#include "workload.h"

#include <mpi.h>

static int rank;
static char *program;

/* Each rank writes options[1] bytes to a file of its own, or rank 0 options[2]. */
static void own_files(void)
{
    char name[64];
    snprintf(name, sizeof name, "%s-%d", options[0], rank);
    make_file(name, (size_t)number(options[!rank && options[2] ? 2 : 1]));
}

/* Starts two ranks, twice, the second time as two programs. */
static void spawn(void)
{
    char *first[] = {"own_files", "first", "200", NULL};
    char *second[] = {"own_files", "second", "300", NULL};
    MPI_Comm children[2];
    MPI_Comm_spawn(program, first, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children[0],
                   MPI_ERRCODES_IGNORE);
    MPI_Comm_disconnect(&children[0]);
    MPI_Comm_spawn_multiple(2, (char *[]){program, program}, (char **[]){second, second},
                            (int[]){1, 1}, (MPI_Info[]){MPI_INFO_NULL, MPI_INFO_NULL}, 0,
                            MPI_COMM_WORLD, &children[1], MPI_ERRCODES_IGNORE);
    MPI_Comm_disconnect(&children[1]);
    own_files();
}

int main(int count, char **words)
{
    static const struct scenario scenarios[] = {SCENARIO(own_files), SCENARIO(spawn), {0}};
    MPI_Comm parent;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_parent(&parent);
    program = words[0];
    int status = play(words, scenarios);
    if (parent != MPI_COMM_NULL)
        MPI_Comm_disconnect(&parent);
    MPI_Finalize();
    return status;
}
