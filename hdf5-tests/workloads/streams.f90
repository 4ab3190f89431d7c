! Writes through Fortran's own I/O, from a module's procedure.
module output
contains
  subroutine save_field(unit, field)
    integer :: unit
    real :: field(:)
    write (unit) field ! the field
  end subroutine
end module

program streams
  use output
  real :: field(100000) = 1
  open (10, file='data', access='stream')
  call save_field(10, field) ! saves it
  close (10)
end program
