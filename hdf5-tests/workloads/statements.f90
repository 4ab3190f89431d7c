! Spends its time in I/O statements that make few system calls, or with "matmul" in another part of
! Fortran's library. Prints the processor time of that.
program statements
    implicit none
    character(16) :: scenario
    integer :: numbers(8) = 1234567, i
    real :: start, now, square(400, 400) = 0.5

    call get_command_argument(1, scenario)
    if (scenario == "unformatted") then
        open(10, file="data", form="unformatted", access="stream")
    else
        open(10, file="data")
    end if
    call cpu_time(start)
    now = start
    do while (now - start < 0.5)
        if (scenario == "matmul") square = matmul(square, square) / 400
        do i = 1, merge(1, 10000, scenario == "matmul")
            if (scenario == "unformatted") then
                write(10) numbers(1)
            else
                write(10, "(8i10)") numbers
            end if
        end do
        call cpu_time(now)
    end do
    print "(a, f0.3)", "time=", now - start
end program
