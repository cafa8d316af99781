! Fits the exhaust temperature of a jet turbine to ten CFD runs, and saves the model for embed.f90.
! They are Example 11.4 of Montgomery's Design and Analysis of Experiments, 8th edition.
program jet_engine
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use gpemu
  implicit none

  real(dp), parameter :: runs(10, 3) = reshape([ &
    0.0560573769818389_dp, 0.0618_dp, 338.07_dp, &
    0.0947_dp, 0.0126487944665913_dp, 1613.04_dp, &
    0.0765974898313444_dp, 0.0618_dp, 335.91_dp, &
    0.0947_dp, 0.0608005210868486_dp, 327.82_dp, &
    0.0898402482375096_dp, 0.0367246615426894_dp, 449.23_dp, &
    0.0717377150616494_dp, 0.0377241897055609_dp, 440.58_dp, &
    0.0644873310121405_dp, 0.0148210408248663_dp, 1173.82_dp, &
    0.0499_dp, 0.0_dp, 1140.36_dp, &
    0.0499_dp, 0.0347687447931648_dp, 453.83_dp, &
    0.0790747191607881_dp, 0.0_dp, 1261.39_dp], [10, 3], order=[2, 1])
  type(gp_options) :: options
  type(gp_model) :: model
  real(dp) :: mean, sd

  ! The textbook model, which JMP also fits. With no options, gpemu chooses the model itself.
  call options%set('method', 'ml')
  call options%set('kernel', 'gaussian')
  call options%set('noise', 'none')
  call options%set('input_names', ['x_axis', 'r_axis'])
  call options%set('output_names', 'temperature')
  call model%fit(runs(:, 1:2), runs(:, 3), options)
  print '(a)', model%summary()

  call model%predict([0.07_dp, 0.02_dp], mean, sd)
  print '(a, f0.1, a, f0.1)', 'At (0.07, 0.02) the temperature is ', mean, ', with sd ', sd
  call model%save('jet_engine.json')

  call model%free()
  call options%free()
end program
