"""Running workloads/mpiio.c and workloads/serial.c, with strace to confirm their POSIX bytes."""

from support.profiles import profile_beside_strace

PASS_THROUGH = {"HDF5_VOL_CONNECTOR": "pass_through under_vol=0;under_info={}"}
SIZE = 8 << 15  # of the serial workload's dataset
# The bytes that some scenarios of serial.c read from "data.h5", and write to it, through HDF5.
HDF5_BYTES = {"compressed": (0, SIZE), "left_open": (0, SIZE), "errors": (0, 2 * SIZE),
              "elsewhere": (SIZE, SIZE), "variable_length": (0, 3 * 8 + 2 * 16),
              "selections": (8 * 1000, 8 * (1 + 300 + 2000))}


def profile_mpiio(stack, *words, ranks=2, **options):
    return profile_beside_strace(*stack.mpiexec(ranks), stack.build("mpiio.c"), *words,
                                 env=stack.env, **options).assert_sound()


def profile_serial(stack, *words):
    return profile_beside_strace(stack.build("serial.c"), *words, env=stack.env).assert_sound()
