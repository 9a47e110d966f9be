! Descriptors and their attachment. A kernel of the host plugin can read the host's memory, so each
! region also reports an address that it saw.
module scenes
  use iso_c_binding
  implicit none

  interface
    integer(c_intptr_t) function omp_get_mapped_ptr(address, device) bind(c)
      import
      integer(c_intptr_t), value :: address
      integer(c_int), value :: device
    end function
  end interface

  type row
    integer :: len
    real(8), allocatable :: values(:)
  end type
  type outer
    integer :: tag
    type(row), allocatable :: inner
  end type

  type(outer) :: nest
  integer :: counter = 1, linked(4) = 2
  !$omp declare target to(counter) link(linked)

contains
  subroutine check(holds, what)
    logical :: holds
    character(*) :: what
    if (.not. holds) print '(a)', 'wrong: ' // what
  end subroutine

  subroutine check_device(seen, host, what)
    integer(c_intptr_t) :: seen, host
    character(*) :: what
    call check(seen /= host .and. seen == omp_get_mapped_ptr(host, 0), what)
  end subroutine

  subroutine check_moved(seen, host, what)
    integer(c_intptr_t) :: seen, host
    character(*) :: what
    call check(seen /= host .and. omp_get_mapped_ptr(host, 0) == 0, what)
  end subroutine

  subroutine sections
    integer, allocatable :: a(:), empty(:), unallocated(:)
    integer(c_intptr_t) :: seen
    allocate(a(-5:20), source=1)
    allocate(empty(5:1))
    !$omp target map(a(10:14), empty, unallocated) map(from: seen)
    a(12) = lbound(a, 1) + size(empty) + merge(100, 0, allocated(unallocated))
    seen = loc(a(10))
    !$omp end target
    call check_moved(seen, loc(a(10)), 'section')
    call check(a(12) == -5 .and. a(11) == 1, 'values of a section')
  end subroutine

  subroutine use_dummies(shaped, sized)
    integer :: shaped(:, :), sized(*)
    integer(c_intptr_t) :: seen(2)
    !$omp target map(from: seen)
    shaped(2, 2) = size(shaped)
    seen(1) = loc(shaped(1, 1))
    seen(2) = loc(sized(1))
    !$omp end target
    call check_device(seen(1), loc(shaped(1, 1)), 'assumed shape')
    call check_device(seen(2), loc(sized(1)), 'assumed size')
  end subroutine

  subroutine dummies
    integer :: a(3, 4), b(5)
    !$omp target data map(a, b)
    a = 0
    call use_dummies(a, b)
    call check(a(2, 2) == 0, 'a copy back too early')
    !$omp end target data
    call check(a(2, 2) == 12, 'values of a dummy')
  end subroutine

  ! The descriptor stays on the device while the host changes its bounds, and then its target.
  subroutine resident_pointer
    integer, target :: a(6), b(6)
    integer, pointer :: p(:)
    p => a
    !$omp target enter data map(to: p, b)
    call look(1)
    call look(1)
    p(3:) => a
    call look(3)
    p(4:) => a
    !$omp target update to(p)
    p(3:) => a
    call look(3)
    p(3:) => b
    call look(3)
    p => a
    !$omp target exit data map(release: p, b)
    !$omp target enter data map(alloc: p)
    p(3:) => a
    call look(3)
    !$omp target exit data map(release: p)
  contains
    subroutine look(lower)
      integer :: lower
      integer(c_intptr_t) :: seen(2)
      !$omp target map(from: seen)
      seen(1) = lbound(p, 1)
      seen(2) = loc(p(seen(1)))
      !$omp end target
      call check(seen(1) == lower, 'bounds of a resident pointer')
      call check_device(seen(2), loc(p(lower)), 'target of a resident pointer')
    end subroutine
  end subroutine

  subroutine deep_copy
    type(row), allocatable :: rows(:)
    integer(c_intptr_t) :: seen
    integer :: i
    allocate(rows(50))
    do i = 1, 49
      allocate(rows(i)%values(i), source=1d0)
    end do
    !$omp target map(rows) map(from: seen)
    rows(49)%values(49) = size(rows(7)%values) + merge(100, 0, allocated(rows(50)%values))
    seen = loc(rows(49)%values(1))
    !$omp end target
    call check_moved(seen, loc(rows(49)%values(1)), 'component')
    call check(rows(49)%values(49) == 7 .and. rows(1)%values(1) == 1, 'values of a component')
  end subroutine

  ! Flang names `nest` as the base of the members of `inner`, which is far away on the heap. What
  ! lies between the two is not part of either.
  subroutine nested_components
    integer(c_intptr_t) :: seen, address
    allocate(nest%inner)
    allocate(nest%inner%values(2), source=1d0)
    !$omp target data map(nest%inner%values)
    !$omp target map(nest%inner%values) map(from: seen)
    seen = loc(nest%inner%values(1))
    !$omp end target
    call check_device(seen, loc(nest%inner%values(1)), 'nested component')
    address = loc(nest%inner) - 4
    call check(translated(address) == address, 'an address before a nested component')
    !$omp end target data
  end subroutine

  ! What `use_device_ptr` makes of a C pointer.
  integer(c_intptr_t) function translated(address)
    integer(c_intptr_t) :: address, base, zero, return_param
    interface
      subroutine enter(where, device, count, bases, begins, sizes, types, names, mappers) &
          bind(c, name='__tgt_target_data_begin_mapper')
        import
        type(c_ptr), value :: where, names, mappers
        integer(c_int64_t), value :: device
        integer(c_int), value :: count
        integer(c_intptr_t) :: bases, begins, sizes, types
      end subroutine
    end interface
    base = address
    zero = 0
    return_param = 64
    call enter(c_null_ptr, 0_8, 1, base, address, zero, return_param, c_null_ptr, c_null_ptr)
    translated = base
  end function

  subroutine device_addresses
    integer, allocatable :: a(:)
    integer(c_intptr_t) :: seen
    allocate(a(4), source=0)
    !$omp target data map(a) use_device_addr(a)
    seen = loc(a(1))
    !$omp target has_device_addr(a)
    a(2) = 5
    !$omp end target
    !$omp end target data
    call check_moved(seen, loc(a(1)), 'use_device_addr')
    call check(a(2) == 5, 'has_device_addr')
  end subroutine

  subroutine declared
    integer(c_intptr_t) :: seen
    !$omp target map(linked) map(from: seen)
    counter = counter + linked(1)
    seen = loc(linked(1))
    !$omp end target
    call check_moved(seen, loc(linked(1)), 'link')
    call check(counter == 1, 'a declared variable before its update')
    !$omp target update from(counter)
    call check(counter == 3, 'a declared variable')
  end subroutine

  subroutine tasks
    integer :: a(4), i
    a = 0
    !$omp parallel num_threads(2)
    !$omp single
    do i = 1, 10
      !$omp target map(a) depend(inout: a) nowait
      a(1) = a(1) + 1
      a(2) = int(ishft(loc(a(1)), -4), 4)
      !$omp end target
    end do
    !$omp end single
    !$omp end parallel
    call check(a(1) == 10 .and. a(2) /= int(ishft(loc(a(1)), -4), 4), 'nowait')
  end subroutine
end module

program arrays
  use scenes
  call sections
  call dummies
  call resident_pointer
  call deep_copy
  call nested_components
  call device_addresses
  call declared
  call tasks
  print '(a)', 'ok'
end program
