! routines.f90: each shape of Fortran's routines. It runs with OMP_PLACES=threads.
program routines
  use, intrinsic :: iso_c_binding
  use omp_lib
  implicit none

  call integers_of_both_sizes
  call arrays_of_both_sizes
  call locks
  call strings
  call allocators

contains

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end subroutine

  subroutine integers_of_both_sizes
    integer(omp_sched_kind) :: schedule
    integer(8) :: chunk

    call omp_set_num_threads(2_8**40)
    call check(omp_get_max_threads() == huge(0), 'a size beyond 32 bits')
    call omp_set_num_threads(3)
    !$omp parallel
    call check(omp_in_parallel(), 'in parallel')
    call check(omp_get_num_threads() == 3, 'the size')
    call check(omp_get_ancestor_thread_num(1_8) == omp_get_thread_num(), 'the ancestor')
    call check(omp_get_team_size(2_8**32 + 1) == -1, 'a level beyond 32 bits')
    !$omp end parallel

    call omp_set_dynamic(.true._8)
    call check(omp_get_dynamic(), 'a logical of 8 bytes')
    call omp_set_dynamic(.false.)
    call omp_set_schedule(omp_sched_guided, 5)
    chunk = -1
    call omp_get_schedule(schedule, chunk)
    call check(schedule == omp_sched_guided .and. chunk == 5, 'the schedule')
    call check(omp_get_wtick() > 0, 'a real result')
    call check(omp_pause_resource(omp_pause_soft, omp_get_initial_device()) == 0, 'a pause')
  end subroutine

  subroutine arrays_of_both_sizes
    integer(4), allocatable :: narrow(:)
    integer(8), allocatable :: wide(:)
    integer :: i

    allocate(narrow(omp_get_num_places()), wide(omp_get_num_places()))
    wide = -1
    call omp_get_partition_place_nums(narrow)
    call omp_get_partition_place_nums(wide)
    call check(all(narrow == [(i, i = 0, size(narrow) - 1)]) .and. all(wide == narrow), 'places')
    wide = -1
    call omp_get_place_proc_ids(size(narrow) - 1, narrow)
    call omp_get_place_proc_ids(size(narrow, kind=8) - 1, wide)
    call check(wide(1) == narrow(1), 'the CPU of a place')
  end subroutine

  subroutine locks
    integer(omp_lock_kind) :: lock
    integer(omp_nest_lock_kind) :: nest(2)
    integer :: counts(2), i

    counts = 0
    nest(2) = -1
    call omp_init_lock(lock)
    call omp_init_nest_lock(nest(1))
    !$omp parallel do
    do i = 1, 1000
      call omp_set_lock(lock)
      call check(.not. omp_test_lock(lock), 'a lock that is held')
      counts(1) = counts(1) + 1
      call omp_unset_lock(lock)
      call omp_set_nest_lock(nest(1))
      call check(omp_test_nest_lock(nest(1)) == 2, 'the depth')
      call omp_unset_nest_lock(nest(1))
      counts(2) = counts(2) + 1
      call omp_unset_nest_lock(nest(1))
    end do
    call omp_destroy_lock(lock)
    call omp_destroy_nest_lock(nest(1))
    call check(all(counts == 1000) .and. nest(2) == -1, 'exclusion, in 8 bytes')
  end subroutine

  subroutine strings
    character(8) :: long
    character(2) :: short

    long = '%.3Lmore'
    call omp_set_affinity_format(long(1:4))
    call check(omp_get_affinity_format(long) == 4, 'the length of the format')
    call check(long == '%.3L', 'padding')
    call check(omp_capture_affinity(long, '') == 3, 'the length of the default')
    call check(long == '  0', 'the default format')
    call check(omp_capture_affinity(short, '%N%N%N') == 3, 'the whole length')
    call check(short == '11', 'truncation')
  end subroutine

  subroutine allocators
    integer(omp_allocator_handle_kind) :: aligned
    type(c_ptr) :: memory

    aligned = omp_init_allocator(omp_default_mem_space, 1_8, [omp_alloctrait(omp_atk_alignment, 512)])
    call omp_set_default_allocator(aligned)
    call check(omp_get_default_allocator() == aligned, 'a handle of 8 bytes')
    memory = omp_alloc(10_c_size_t, omp_null_allocator)
    call check(mod(transfer(memory, 0_c_intptr_t), 512_c_intptr_t) == 0, 'alignment')
    call omp_free(memory, aligned)
    call omp_set_default_allocator(omp_default_mem_alloc)
    call omp_destroy_allocator(aligned)
  end subroutine
end program
