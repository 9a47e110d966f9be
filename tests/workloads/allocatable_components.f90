! A deep copy of 2,000 allocatable components. It prints nanoseconds per step, as workload.h does.
program allocatable_components
  implicit none
  type row
    real(8), allocatable :: values(:)
  end type
  integer, parameter :: n = 2000
  type(row), allocatable :: rows(:)
  integer(8) :: start, now, rate, best
  integer :: i, round, count, steps

  allocate(rows(n))
  do i = 1, n
    allocate(rows(i)%values(1 + mod(i, 8)), source=0d0)
  end do
  call step
  steps = 1
  best = huge(best)
  do round = 1, 5
    call system_clock(start, rate)
    do count = 1, huge(count) - 1
      call step
      call system_clock(now)
      if (now - start > rate / 50) exit
    end do
    steps = steps + count
    best = min(best, int(1d9 * (now - start) / rate / count, 8))
  end do
  if (rows(n)%values(1) /= steps) error stop 'wrong result'
  print '(i0)', best
contains
  subroutine step
    !$omp target map(tofrom: rows)
    rows(n)%values(1) = rows(n)%values(1) + 1
    !$omp end target
  end subroutine
end program
