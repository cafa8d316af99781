function tests = test_calibrate()
    %TEST_CALIBRATE Calibration to measurements.
    tests = localfunctions();
end

function a_slope_from_measurements_at_some_settings()
    runs = gpemu.design(30, struct('t', [0 1], 'a', [-3 3], 'kind', {{'low', 'high'}}));
    m = gpemu.fit(runs, runs.a .* runs.t + strcmp(runs.kind, 'high'));
    x = struct('kind', {repmat({'high'}, 4, 1)}, 't', [0.25; 0.5; 0.75; 1]);
    points = struct('t', [0.4; 0.4], 'kind', {{'low'; 'high'}});
    c = calibrate(m, x, [1.25 1.5 NaN 2], 'Distributions', {'a', 'normal', [0 1]}, ...
                  'MeasurementSd', 0.05, 'Points', points);
    precision = 1 + sum([0.25 0.5 1].^2) / 0.05^2;
    near(c.posterior_mean, 1 - 1 / precision, 0.01);
    near(std(c.draws) * sqrt(precision), 1, 0.15);
    near(c.prediction, [0.4; 1.4], 0.01);
    next = suggest(m, 2, 'InputSample', c.input_sample);
    same(numel(next.a), 2);
    assert(~isempty(strfind(evalc('disp(c)'), 'needs no discrepancy')));
    same(numel(plot(c)), 1);
    same(numel(plot(c, 'fit')), 1);
    close('all');
    data = struct('day', 'Monday', 'y', [1.25; 1.5; NaN; 2], 'kind', 'high', 't', x.t);
    together = calibrate(m, data, 'Distributions', {'a', 'normal', [0 1]}, 'MeasurementSd', 0.05);
    same(together.draws, c.draws);
    alone = calibrate(m, struct('y', 1), 'Distributions', struct('t', 1, 'kind', 'low'), ...
                      'MeasurementSd', 0.05);
    near(mean(alone.input_sample.a), 1, 0.02);
    fails(@() calibrate(m, x), 'input', 'give the measurements');
    fails(@() calibrate(m, struct('time', 1), 2), 'input', 'time');
end

function a_curve_at_times_of_its_own()
    [rates, grid, times] = deal(linspace(1, 3, 20)', 0:0.05:1, [0.13 0.42 0.77]);
    m = gpemu.fit(rates, exp(-rates * grid), 'OutputGrid', grid);
    c = calibrate(m, [], exp(-2 * times), 'OutputGrid', times, 'MeasurementSd', 0.002, ...
                  'Discrepancy', 'none');
    near(c.posterior_mean, 2, 0.01);
    p = propagate(m, 'InputSample', c.draws, 'Output', 21);
    near(p.output_mean, exp(-2), 0.002);
end
