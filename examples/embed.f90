! An emulator in a simulator's inner loop. It loads the jet-engine model that any language saved,
! and finds by Newton's method the radius at which the exhaust has cooled to 800 degrees.
program embed
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use gpemu
  implicit none

  real(dp), parameter :: limit = 800
  type(gp_model) :: model
  real(dp) :: point(2), temperature, gradient(2), sd
  character(200) :: message
  integer :: station, step, stat

  call model%load('jet_engine.json', stat, message)
  if (stat /= gp_status_ok) error stop trim(message)//': run jet_engine first'

  print '(3a12)', 'x', 'radius', 'its sd'
  point(2) = 0.025_dp
  do station = 0, 4
    point(1) = 0.05_dp + 0.01_dp*station
    do step = 1, 20
      call model%predict_gradient(point, temperature, gradient, sd)
      if (abs(temperature - limit) < 1e-6_dp) exit
      point(2) = point(2) - (temperature - limit)/gradient(2)
    end do
    if (step > 20) error stop 'no convergence'
    print '(3f12.5)', point, sd/abs(gradient(2))
  end do
  call model%free()
end program
