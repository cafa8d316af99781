! gpemu for Fortran 2018: Gaussian-process emulators of expensive simulators. MIT licence.
!
! A row of x is a run or a point. Like allocate, each call takes an optional stat and errmsg, and
! without stat a failure stops the program. docs/fortran.md has the shapes of the arrays.
module gpemu
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private

  integer, parameter, public :: gp_status_ok = 0, gp_status_input = 1, gp_status_option = 2, &
    gp_status_numerical = 3, gp_status_too_large = 4, gp_status_cancelled = 5, gp_status_io = 6, &
    gp_status_format = 7, gp_status_unsupported = 8, gp_status_internal = 9

  !> Options by name. Assignment copies only the handle, so free one of the copies.
  type, public :: gp_options
    type(c_ptr) :: handle = c_null_ptr
  contains
    generic :: set => set_integer, set_integers, set_reals, set_string, set_strings
    procedure :: set_levels
    procedure :: free => free_options
    procedure, private :: set_integer, set_integers, set_reals, set_string, set_strings
  end type

  !> A fitted emulator, which threads may share. Assignment copies only the handle.
  type, public :: gp_model
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: fit, update, load, save, from_bytes, to_bytes
    procedure :: predict, predict_gradient, predict_interval
    procedure :: input_count, output_count, level_code, summary
    procedure :: free => free_model
  end type

  type, bind(c) :: gp_matrix
    type(c_ptr) :: data
    integer(c_size_t) :: rows, cols
    integer(c_ptrdiff_t) :: row_stride, col_stride
  end type

  interface
    type(c_ptr) function gp_last_error() bind(c)
      import
    end function
    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
    integer(c_int32_t) function gp_fit(x, y, options, out) bind(c)
      import
      type(gp_matrix), value :: x, y
      type(c_ptr), value :: options
      type(c_ptr), intent(out) :: out
    end function
    integer(c_int32_t) function gp_update(model, x, y, options, out) bind(c)
      import
      type(c_ptr), value :: model, options
      type(gp_matrix), value :: x, y
      type(c_ptr), intent(out) :: out
    end function
    subroutine gp_free(model) bind(c)
      import
      type(c_ptr), value :: model
    end subroutine
    pure integer(c_size_t) function gp_input_count(model) bind(c)
      import
      type(c_ptr), value :: model
    end function
    pure integer(c_size_t) function gp_output_count(model) bind(c)
      import
      type(c_ptr), value :: model
    end function
    integer(c_int32_t) function gp_level_code(model, input, level, code) bind(c)
      import
      type(c_ptr), value :: model
      integer(c_size_t), value :: input
      character(kind=c_char), intent(in) :: level(*)
      real(c_double), intent(out) :: code
    end function
    integer(c_int32_t) function gp_load(path, out) bind(c)
      import
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), intent(out) :: out
    end function
    integer(c_int32_t) function gp_save(model, path) bind(c)
      import
      type(c_ptr), value :: model
      character(kind=c_char), intent(in) :: path(*)
    end function
    integer(c_int32_t) function gp_from_bytes(bytes, size, out) bind(c)
      import
      character(kind=c_char), intent(in) :: bytes(*)
      integer(c_size_t), value :: size
      type(c_ptr), intent(out) :: out
    end function
    integer(c_int32_t) function gp_to_bytes(model, bytes, size) bind(c)
      import
      type(c_ptr), value :: model
      type(c_ptr), intent(out) :: bytes
      integer(c_size_t), intent(out) :: size
    end function
    subroutine gp_bytes_free(bytes, size) bind(c)
      import
      type(c_ptr), value :: bytes
      integer(c_size_t), value :: size
    end subroutine
    integer(c_int32_t) function gp_predict_gradient(model, x, options, mean, sd, gradient, sd_gradient) bind(c)
      import
      type(c_ptr), value :: model, options, mean, sd, gradient, sd_gradient
      type(gp_matrix), value :: x
    end function
    integer(c_int32_t) function gp_predict_interval(model, x, options, mean, sd, lower, upper) bind(c)
      import
      type(c_ptr), value :: model, options, mean, sd, lower, upper
      type(gp_matrix), value :: x
    end function
    integer(c_int32_t) function gp_describe(model, out) bind(c)
      import
      type(c_ptr), value :: model
      type(c_ptr), intent(out) :: out
    end function
    integer(c_int32_t) function gp_report_strings(report, name, out, count) bind(c)
      import
      type(c_ptr), value :: report
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(out) :: out
      integer(c_size_t), intent(out) :: count
    end function
    subroutine gp_report_free(report) bind(c)
      import
      type(c_ptr), value :: report
    end subroutine
    type(c_ptr) function gp_options_new() bind(c)
      import
    end function
    type(c_ptr) function gp_options_copy(options) bind(c)
      import
      type(c_ptr), value :: options
    end function
    subroutine gp_options_free(options) bind(c)
      import
      type(c_ptr), value :: options
    end subroutine
    integer(c_int32_t) function gp_options_set_int(options, name, value) bind(c)
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), value :: value
    end function
    integer(c_int32_t) function gp_options_set_matrix(options, name, values) bind(c)
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: name(*)
      type(gp_matrix), value :: values
    end function
    integer(c_int32_t) function gp_options_set_strings(options, name, values, count) bind(c)
      import
      type(c_ptr), value :: options
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(in) :: values(*)
      integer(c_size_t), value :: count
    end function
    integer(c_int32_t) function gp_options_set_levels(options, column, levels, count) bind(c)
      import
      type(c_ptr), value :: options
      integer(c_size_t), value :: column, count
      type(c_ptr), intent(in) :: levels(*)
    end function
  end interface

contains

  ! Errors and strings

  ! Not a function, since gfortran keeps the length of a function's string where threads share it.
  subroutine read_text(address, length, text)
    type(c_ptr), intent(in) :: address
    integer(c_size_t), intent(in) :: length
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    integer(c_size_t) :: i
    call c_f_pointer(address, letters, [length])
    allocate (character(length) :: text)
    do i = 1, length
      text(i:i) = letters(i)
    end do
  end subroutine

  subroutine refuse(status, message, stat, errmsg)
    integer, intent(in) :: status
    character(*), intent(in) :: message
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (present(errmsg)) errmsg = message
    if (present(stat)) then
      stat = status
    else
      write (error_unit, '(2a)') 'gpemu: ', message
      error stop 1
    end if
  end subroutine

  subroutine check(status, stat, errmsg)
    integer(c_int32_t), intent(in) :: status
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: message
    if (present(stat)) stat = gp_status_ok
    if (status == gp_status_ok) return
    call read_text(gp_last_error(), strlen(gp_last_error()), message)
    call refuse(status, message, stat, errmsg)
  end subroutine

  !> Ends each text with a NUL in `held`, and gives its address.
  subroutine hold(texts, held, addresses)
    character(*), intent(in) :: texts(:)
    character(kind=c_char), target, intent(out) :: held(len(texts) + 1, size(texts))
    type(c_ptr), intent(out) :: addresses(size(texts))
    integer :: k
    do k = 1, size(texts)
      held(:len_trim(texts(k)) + 1, k) = transfer(trim(texts(k))//c_null_char, c_null_char, len_trim(texts(k)) + 1)
      addresses(k) = c_loc(held(1, k))
    end do
  end subroutine

  ! Arrays

  type(c_ptr) function address(values)
    real(c_double), contiguous, target, optional :: values(..)
    address = c_null_ptr
    if (.not. present(values)) return
    if (size(values, kind=c_size_t) > 0) address = c_loc(values)
  end function

  !> A vector is one row if there are several `columns`, and otherwise a column. Any axes after the
  !> second are more columns.
  type(gp_matrix) function view(values, columns)
    real(c_double), contiguous, target, intent(in) :: values(..)
    integer, intent(in) :: columns
    integer(c_size_t) :: rows, cols
    rows = 1
    if (rank(values) > 1 .or. (rank(values) == 1 .and. columns <= 1)) rows = size(values, 1, c_size_t)
    cols = max(columns, 1)
    if (rows > 0) cols = size(values, kind=c_size_t)/rows
    view = gp_matrix(address(values), rows, cols, 1, rows)
  end function

  !> Whether a result is absent, or has the wanted shape apart from any axes of length 1.
  logical function fits(result, wanted)
    real(c_double), intent(in), optional :: result(..)
    integer(c_size_t), intent(in) :: wanted(:)
    integer :: axis, k
    fits = .true.
    if (.not. present(result)) return
    fits = size(result, kind=c_size_t) == product(wanted)
    k = 0
    do axis = 1, rank(result)
      if (size(result, axis) == 1) cycle
      do k = k + 1, size(wanted)
        if (wanted(k) /= 1) exit
      end do
      if (k <= size(wanted)) fits = fits .and. size(result, axis, c_size_t) == wanted(k)
    end do
  end function

  subroutine refuse_shapes(wanted, stat, errmsg)
    integer(c_size_t), intent(in) :: wanted(3)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(200) :: message
    write (message, '(*(g0))') 'results must be points x outputs, here ', wanted(1), ' x ', wanted(3), &
      ', and gradients points x inputs x outputs, here ', wanted(1), ' x ', wanted(2), ' x ', wanted(3)
    call refuse(gp_status_input, trim(message), stat, errmsg)
  end subroutine

  ! Options

  !> The handle, which is made when it is first needed. Messages then count from 1.
  type(c_ptr) function made(options)
    class(gp_options), intent(inout) :: options
    if (.not. c_associated(options%handle)) then
      options%handle = gp_options_new()
      call check(gp_options_set_int(options%handle, 'index_base'//c_null_char, 1_c_int64_t))
    end if
    made = options%handle
  end function

  type(c_ptr) function handle_of(options)
    type(gp_options), intent(in), optional :: options
    handle_of = c_null_ptr
    if (present(options)) handle_of = options%handle
  end function

  !> New options, with the values of any that were given.
  type(gp_options) function copy_of(options) result(copy)
    type(gp_options), intent(in), optional :: options
    if (c_associated(handle_of(options))) copy%handle = gp_options_copy(options%handle)
  end function

  subroutine set_integer(options, name, value, stat, errmsg)
    class(gp_options), intent(inout) :: options
    character(*), intent(in) :: name
    integer, intent(in) :: value
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call check(gp_options_set_int(made(options), trim(name)//c_null_char, int(value, c_int64_t)), stat, errmsg)
  end subroutine

  subroutine set_integers(options, name, value, stat, errmsg)
    class(gp_options), intent(inout) :: options
    character(*), intent(in) :: name
    integer, intent(in) :: value(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call set_reals(options, name, real(value, c_double), stat, errmsg)
  end subroutine

  subroutine set_reals(options, name, value, stat, errmsg)
    class(gp_options), intent(inout) :: options
    character(*), intent(in) :: name
    real(c_double), contiguous, target, intent(in) :: value(..)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call check(gp_options_set_matrix(made(options), trim(name)//c_null_char, view(value, 1)), stat, errmsg)
  end subroutine

  subroutine set_string(options, name, value, stat, errmsg)
    class(gp_options), intent(inout) :: options
    character(*), intent(in) :: name, value
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call set_strings(options, name, [value], stat, errmsg)
  end subroutine

  subroutine set_strings(options, name, value, stat, errmsg)
    class(gp_options), intent(inout) :: options
    character(*), intent(in) :: name, value(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(kind=c_char), target :: held(len(value) + 1, size(value))
    type(c_ptr) :: addresses(size(value))
    call hold(value, held, addresses)
    call check(gp_options_set_strings(made(options), trim(name)//c_null_char, addresses, &
                                      size(value, kind=c_size_t)), stat, errmsg)
  end subroutine

  !> Says that a column of x, counted from 1, holds the codes 0, 1, ... of these levels.
  subroutine set_levels(options, column, levels, stat, errmsg)
    class(gp_options), intent(inout) :: options
    integer, intent(in) :: column
    character(*), intent(in) :: levels(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(kind=c_char), target :: held(len(levels) + 1, size(levels))
    type(c_ptr) :: addresses(size(levels))
    if (column < 1) then
      call refuse(gp_status_option, 'columns are counted from 1', stat, errmsg)
      return
    end if
    call hold(levels, held, addresses)
    call check(gp_options_set_levels(made(options), int(column - 1, c_size_t), addresses, &
                                     size(levels, kind=c_size_t)), stat, errmsg)
  end subroutine

  subroutine free_options(options)
    class(gp_options), intent(inout) :: options
    call gp_options_free(options%handle)
    options%handle = c_null_ptr
  end subroutine

  ! Making a model. A success frees the one that was there, and a failure leaves it.

  subroutine replace(model, status, handle, stat, errmsg)
    class(gp_model), intent(inout) :: model
    integer(c_int32_t), intent(in) :: status
    type(c_ptr), intent(in) :: handle
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call check(status, stat, errmsg)
    if (status /= gp_status_ok) return
    call model%free()
    model%handle = handle
  end subroutine

  subroutine fit(model, x, y, options, stat, errmsg)
    class(gp_model), intent(inout) :: model
    real(c_double), contiguous, target, intent(in) :: x(..), y(..)
    type(gp_options), intent(in), optional :: options
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(gp_options) :: own
    type(c_ptr) :: handle
    integer(c_int32_t) :: status
    own = copy_of(options)
    status = gp_fit(view(x, 1), view(y, 1), made(own), handle)
    call own%free()
    call replace(model, status, handle, stat, errmsg)
  end subroutine

  !> Adds runs.
  subroutine update(model, x, y, options, stat, errmsg)
    class(gp_model), intent(inout) :: model
    real(c_double), contiguous, target, intent(in) :: x(..), y(..)
    type(gp_options), intent(in), optional :: options
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(gp_options) :: own
    type(c_ptr) :: handle
    integer(c_int32_t) :: status
    own = copy_of(options)
    status = gp_update(model%handle, view(x, model%input_count()), view(y, model%output_count()), made(own), handle)
    call own%free()
    call replace(model, status, handle, stat, errmsg)
  end subroutine

  !> Reads a model that any language saved.
  subroutine load(model, path, stat, errmsg)
    class(gp_model), intent(inout) :: model
    character(*), intent(in) :: path
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: handle
    integer(c_int32_t) :: status
    status = gp_load(trim(path)//c_null_char, handle)
    call replace(model, status, handle, stat, errmsg)
  end subroutine

  !> Makes a model from the contents of its file.
  subroutine from_bytes(model, bytes, stat, errmsg)
    class(gp_model), intent(inout) :: model
    character(*), intent(in) :: bytes
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: handle
    integer(c_int32_t) :: status
    status = gp_from_bytes(bytes, len(bytes, c_size_t), handle)
    call replace(model, status, handle, stat, errmsg)
  end subroutine

  subroutine free_model(model)
    class(gp_model), intent(inout) :: model
    call gp_free(model%handle)
    model%handle = c_null_ptr
  end subroutine

  ! Using a model

  subroutine save(model, path, stat, errmsg)
    class(gp_model), intent(in) :: model
    character(*), intent(in) :: path
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call check(gp_save(model%handle, trim(path)//c_null_char), stat, errmsg)
  end subroutine

  !> The contents of the model's file, for a checkpoint or a broadcast.
  subroutine to_bytes(model, bytes, stat, errmsg)
    class(gp_model), intent(in) :: model
    character(:), allocatable, intent(out) :: bytes
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: start
    integer(c_size_t) :: length
    integer(c_int32_t) :: status
    status = gp_to_bytes(model%handle, start, length)
    call check(status, stat, errmsg)
    if (status /= gp_status_ok) return
    call read_text(start, length, bytes)
    call gp_bytes_free(start, length)
  end subroutine

  pure integer function input_count(model)
    class(gp_model), intent(in) :: model
    input_count = int(gp_input_count(model%handle))
  end function

  pure integer function output_count(model)
    class(gp_model), intent(in) :: model
    output_count = int(gp_output_count(model%handle))
  end function

  !> The code that stands for a named level of an input, counted from 1.
  real(c_double) function level_code(model, input, level, stat, errmsg) result(code)
    class(gp_model), intent(in) :: model
    integer, intent(in) :: input
    character(*), intent(in) :: level
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    code = -1
    if (input < 1 .or. input > model%input_count()) then
      call refuse(gp_status_input, 'the model has no such input; they are counted from 1', stat, errmsg)
    else
      call check(gp_level_code(model%handle, int(input - 1, c_size_t), trim(level)//c_null_char, code), stat, errmsg)
    end if
  end function

  !> The model in words, and then the warnings of its fit.
  function summary(model) result(text)
    class(gp_model), intent(in) :: model
    character(:), allocatable :: text
    type(c_ptr) :: report
    call check(gp_describe(model%handle, report))
    text = ''
    call append('summary', '')
    call append('warnings', 'Warning: ')
    call gp_report_free(report)
    text = text(2:)
  contains
    subroutine append(name, prefix)
      character(*), intent(in) :: name, prefix
      type(c_ptr) :: first
      type(c_ptr), pointer :: lines(:)
      integer(c_size_t) :: count, k
      character(:), allocatable :: line
      call check(gp_report_strings(report, name//c_null_char, first, count))
      if (count > 0) call c_f_pointer(first, lines, [count])
      do k = 1, count
        call read_text(lines(k), strlen(lines(k)), line)
        text = text//new_line(text)//prefix//line
      end do
    end subroutine
  end function

  !> The mean, and the sd if it is wanted. The mean of one point allocates nothing.
  subroutine predict(model, x, mean, sd, options, stat, errmsg)
    class(gp_model), intent(in) :: model
    real(c_double), contiguous, target, intent(in) :: x(..)
    real(c_double), contiguous, target, intent(out) :: mean(..)
    real(c_double), contiguous, target, intent(out), optional :: sd(..)
    type(gp_options), intent(in), optional :: options
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call predict_gradient(model, x, mean, sd=sd, options=options, stat=stat, errmsg=errmsg)
  end subroutine

  !> Those of the mean, its gradient, the sd and its gradient that are wanted.
  subroutine predict_gradient(model, x, mean, gradient, sd, sd_gradient, options, stat, errmsg)
    class(gp_model), intent(in) :: model
    real(c_double), contiguous, target, intent(in) :: x(..)
    real(c_double), contiguous, target, intent(out), optional :: mean(..), gradient(..), sd(..), sd_gradient(..)
    type(gp_options), intent(in), optional :: options
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(gp_matrix) :: points
    type(gp_options) :: own
    integer(c_size_t) :: wanted(3)
    integer(c_int32_t) :: status
    points = view(x, model%input_count())
    wanted = [points%rows, gp_input_count(model%handle), gp_output_count(model%handle)]
    if (c_associated(model%handle) .and. .not. (fits(mean, wanted(::2)) .and. fits(sd, wanted(::2)) .and. &
                                                fits(gradient, wanted) .and. fits(sd_gradient, wanted))) then
      call refuse_shapes(wanted, stat, errmsg)
      return
    end if
    status = attempt(handle_of(options))
    ! No options are the quickest, but the message must count from 1.
    if (status == gp_status_input .and. .not. c_associated(handle_of(options))) then
      status = attempt(made(own))
      call own%free()
    end if
    call check(status, stat, errmsg)
  contains
    integer(c_int32_t) function attempt(chosen)
      type(c_ptr), intent(in) :: chosen
      attempt = gp_predict_gradient(model%handle, points, chosen, address(mean), address(sd), &
                                    address(gradient), address(sd_gradient))
    end function
  end subroutine

  !> predict, with the ends of the central interval at the option "level".
  subroutine predict_interval(model, x, mean, sd, lower, upper, options, stat, errmsg)
    class(gp_model), intent(in) :: model
    real(c_double), contiguous, target, intent(in) :: x(..)
    real(c_double), contiguous, target, intent(out) :: mean(..), sd(..), lower(..), upper(..)
    type(gp_options), intent(in), optional :: options
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(gp_matrix) :: points
    type(gp_options) :: own
    integer(c_size_t) :: wanted(3)
    points = view(x, model%input_count())
    wanted = [points%rows, gp_input_count(model%handle), gp_output_count(model%handle)]
    if (c_associated(model%handle) .and. .not. (fits(mean, wanted(::2)) .and. fits(sd, wanted(::2)) .and. &
                                                fits(lower, wanted(::2)) .and. fits(upper, wanted(::2)))) then
      call refuse_shapes(wanted, stat, errmsg)
      return
    end if
    own = copy_of(options)
    call check(gp_predict_interval(model%handle, points, made(own), address(mean), address(sd), &
                                   address(lower), address(upper)), stat, errmsg)
    call own%free()
  end subroutine
end module
