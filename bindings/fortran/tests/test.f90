! The Fortran module against the fixtures that every language checks. The argument is tests/data.
program test
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use, intrinsic :: ieee_arithmetic, only: ieee_value, ieee_quiet_nan
  use gpemu
  implicit none

  character(4096) :: folder
  character(300) :: message
  integer :: stat

  call get_command_argument(1, folder)
  call known_mean()
  call saved_models()
  call shapes_and_gradients()
  call fidelities()
  call failures()

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop 'failed: '//what
  end subroutine

  subroutine expect_failure(status, text)
    integer, intent(in) :: status
    character(*), intent(in) :: text
    call expect(stat == status .and. index(message, text) > 0, text//', but it said: '//trim(message))
  end subroutine

  function read_csv(name, rows, cols) result(table)
    character(*), intent(in) :: name
    integer, intent(in) :: rows, cols
    real(dp) :: table(rows, cols)
    integer :: unit, i
    open (newunit=unit, file=trim(folder)//'/'//name, action='read')
    read (unit, *)
    read (unit, *) (table(i, :), i=1, rows)
    close (unit)
  end function

  subroutine known_mean()
    type(gp_options) :: options
    type(gp_model) :: model
    real(dp) :: expected(35, 3), mean(35), sd(35), lower(35), upper(35)
    expected = read_csv('known_mean.csv', 35, 3)
    call options%set('kernel', 'gaussian  ')
    call options%set('trend_powers', 2)
    call options%set('trend_coefficients', 0.25_dp)
    call options%set('length_scales', [1.0_dp])
    call options%set('variance', reshape([2.0_dp], [1, 1]))
    call options%set('noise_variance', 0.005_dp)
    call model%fit([1.0_dp, 2.0_dp, 3.0_dp, 4.0_dp], [0.25_dp, 0.95_dp, 2.3_dp, 3.9_dp], options)
    call model%predict_interval(expected(:, 1), mean, sd, lower, upper)
    call expect(all(abs([mean, sd] - [expected(:, 2:)]) < 1e-9_dp), 'the known mean and sd')
    call expect(all(abs([upper - mean, mean - lower] - 1.959964_dp*[sd, sd]) < 1e-5_dp), 'the interval')
    call model%free()
    call options%free()
  end subroutine

  subroutine saved_models()
    character(*), parameter :: kinds(*) = [character(18) :: 'ml', 'default', 'levels_and_outputs', 'vecchia']
    type(gp_model) :: model, copy
    real(dp), allocatable :: rows(:, :), mean(:, :), sd(:, :)
    character(:), allocatable :: bytes
    integer :: k, d, m
    do k = 1, size(kinds)
      call model%load(trim(folder)//'/models/'//trim(kinds(k))//'.json')
      call model%save('copy.json')
      call copy%load('copy.json')
      call copy%to_bytes(bytes)
      call copy%from_bytes(bytes)
      d = copy%input_count()
      m = copy%output_count()
      rows = read_csv('models/'//trim(kinds(k))//'.csv', 6, d + 2*m)
      allocate (mean(6, m), sd(6, m))
      call copy%predict(rows(:, :d), mean, sd)
      call expect(all(abs([mean, sd] - [rows(:, d + 1:)]) <= 1e-7_dp*maxval(abs(rows(:, d + 1:)))), kinds(k))
      deallocate (mean, sd)
    end do
    call model%free()
    call copy%free()
  end subroutine

  ! Two outputs of t and a metal: sin(3t) + the metal's code, and t^2.
  subroutine fit_two_outputs(model)
    type(gp_model), intent(inout) :: model
    type(gp_options) :: options
    real(dp) :: runs(4, 16)
    integer :: i
    do i = 1, 16
      runs(1:2, i) = [(i - 1)/15.0_dp, real(mod(i, 2), dp)]
      runs(3:4, i) = [sin(3*runs(1, i)) + runs(2, i), runs(1, i)**2]
    end do
    call options%set('method', 'ml')
    call options%set('kernel', 'gaussian')
    call options%set('input_names', ['t    ', 'metal'])
    call options%set_levels(2, ['steel', 'tin  '])
    call model%fit(transpose(runs(1:2, :)), transpose(runs(3:4, :)), options)
    call options%free()
  end subroutine

  subroutine shapes_and_gradients()
    type(gp_model) :: model
    real(dp) :: x(6, 2), mean(6, 2), gradient(3, 2, 2), one(2), slopes(2, 2)
    call fit_two_outputs(model)
    x(:, 1) = [0.2_dp, 0.0_dp, 0.5_dp, 0.0_dp, 0.7_dp, 0.0_dp]
    x(:, 2) = model%level_code(2, 'tin')
    mean = -7
    call model%predict_gradient(x(::2, :), mean(::2, :), gradient)
    call expect(all(abs(mean(::2, 1) - sin(3*x(::2, 1)) - 1) < 1e-3_dp), 'the means of a strided section')
    call expect(all(mean(2::2, :) < -6), 'the rows between are untouched')
    call expect(all(abs(gradient(:, 1, 1) - 3*cos(3*x(::2, 1))) < 1e-2_dp), 'the first gradient')
    call expect(all(abs(gradient(:, 1, 2) - 2*x(::2, 1)) < 1e-2_dp), 'the second gradient')
    call model%predict_gradient(x(3, :), one, slopes)
    call expect(all(abs([one, slopes] - [mean(3, :), gradient(2, :, :)]) < 1e-4_dp), 'one point')
    call model%predict(x(:0, :), mean(:0, :))
    call model%update([2.0_dp, 0.0_dp], [sin(6.0_dp), 4.0_dp])
    call model%predict([2.0_dp, 0.0_dp], one)
    call expect(abs(one(1) - sin(6.0_dp)) < 1e-3_dp, 'an update')
    call expect(index(model%summary(), '17 runs') > 0, 'the summary')
    call model%free()
  end subroutine

  subroutine fidelities()
    type(gp_options) :: options
    type(gp_model) :: model
    integer :: i
    integer, parameter :: level(*) = [(0, i=1, 12), (1, i=1, 4)]
    real(dp), parameter :: x(*) = [(i/11.0_dp, i=0, 11), (0.05_dp + 0.3_dp*i, i=0, 3)]
    real(dp) :: mean
    call options%set('fidelity', level)
    call model%fit(x, (1 + level)*sin(7*x) + 3*level, options)
    call model%predict(0.3_dp, mean)
    call expect(abs(mean - 2*sin(2.1_dp) - 3) < 0.05_dp, 'the fine level')
    call model%free()
    call options%free()
  end subroutine

  subroutine failures()
    type(gp_model) :: model
    type(gp_options) :: options
    real(dp) :: x(3, 2), mean(3, 2), crosswise(2, 3)
    x = 0
    mean = 0
    call model%predict(x, mean, stat=stat, errmsg=message)
    call expect_failure(gp_status_input, 'model')
    call fit_two_outputs(model)
    call model%predict(x, mean(:, 1), stat=stat, errmsg=message)
    call expect_failure(gp_status_input, 'here 3 x 2')
    call model%predict(x, mean, crosswise, stat=stat, errmsg=message)
    call expect_failure(gp_status_input, 'here 3 x 2')
    call model%predict(x(:, 1), mean(1, :), stat=stat, errmsg=message)
    call expect_failure(gp_status_input, '3 columns')
    x(3, 1) = ieee_value(1.0_dp, ieee_quiet_nan)
    call model%predict(x, mean, stat=stat, errmsg=message)
    call expect_failure(gp_status_input, 'row 3, column 1')
    call model%fit(x, mean(:, 1), stat=stat, errmsg=message)
    call expect_failure(gp_status_input, 'row 3, column 1')
    call options%set('kernal', 'gaussian', stat, message)
    call expect_failure(gp_status_option, "'kernel'")
    call model%load('absent.json', stat, message)
    call expect_failure(gp_status_io, 'absent.json')
    call model%from_bytes('a,b', stat, message)
    call expect_failure(gp_status_format, 'not a gpemu model')
    x(1, 1) = model%level_code(2, 'zinc', stat, message)
    call expect_failure(gp_status_input, 'zinc')
    call model%predict(x(2, :), mean(1, :), stat=stat)
    call expect(stat == gp_status_ok .and. abs(mean(1, 1)) < 0.1_dp, 'the model outlives the failures')
    call model%free()
    call model%free()
    call options%free()
  end subroutine
end program
