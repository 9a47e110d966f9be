! Launches with three resident arrays, entered one by one, and two dummies. It runs once for each
! argument, and once more. With two arguments it then stops, for lack of `c`.
module grids
  real(8), allocatable :: a(:), b(:, :), c(:)
contains
  subroutine step(x, y)
    real(8) :: x(:), y(:)
    !$omp target
    a(1) = a(1) + b(1, 1) + c(1) + x(1) + y(1)
    !$omp end target
  end subroutine
end module

program descriptors
  use grids
  real(8) :: x(100), y(100)
  allocate(a(100), b(10, 10), c(100), source=1d0)
  x = 1
  y = 1
  !$omp target enter data map(to: a, x)
  !$omp target enter data map(to: b, y)
  !$omp target enter data map(to: c)
  c = 0
  x = 0
  do i = 0, command_argument_count()
    call step(x, y)
  end do
  !$omp target update from(a)
  if (a(1) /= 1 + 4 * i) error stop
  !$omp target exit data map(release: c) if(i > 2)
  !$omp target enter data map(present, to: c)
end program
