% Times the package in Octave: scripts/hosts/matlab bench [FILE...]
% Without files it gives the overhead over the C call. With them it serves hosts.py.
1;

function y = simulator(x)
    y = sin(x * (4 ./ (1:size(x, 2)))') + x(:, 1) .* x(:, end);
end

function [seconds, result] = best(action)
    % The least time of as many calls as fit in 50 ms. A first call loads code, so a second is made
    % unless it is slow anyway.
    [seconds, calls] = deal(Inf, 0);
    began = tic();
    while toc(began) < 0.05 || (calls < 2 && toc(began) < 2)
        calls = calls + 1;
        started = tic();
        result = action();
        seconds = min(seconds, toc(started));
    end
end

function m = reloaded(m, file)
    save(m, file);
    m = gpemu.loadModel(file);
end

function sd = with_sd(m, points)
    [~, sd] = predict(m, points);
end

function interval = with_interval(m, points)
    [~, ~, interval] = predict(m, points);
end

function text = printed(m)
    text = evalc('disp(m)');
end

function ax = drawn(file, varargin)
    ax = plot(varargin{:});
    print('-dsvg', [file '.svg']);
end

function overhead()
    here = fileparts(mfilename('fullpath'));
    package = fullfile(here, '..', '..', 'bindings', 'matlab');
    folder = tempname();
    mkdir(folder);
    mex('-Wall', '-Wextra', '-Werror', ['-I' package '/src'], fullfile(here, 'time_in_c.c'), ...
        ['-L' package '/lib'], '-lgpemu', '-o', fullfile(folder, 'time_in_c'));
    addpath(folder);
    x = gpemu.design(300, 8);
    y = simulator(x);
    points = rand(10000, 8);
    point = points(1, :);
    % The two take turns, so that both meet the same state of the machine.
    [ours, c] = deal(Inf(1, 4));
    for trial = 1:9
        started = tic();
        m = gpemu.fit(x, y);
        marks = toc(started);
        mu = predict(m, points);
        marks(2) = toc(started);
        [mu, sd] = predict(m, points);
        marks(3) = toc(started);
        for k = 1:1000
            mu = predict(m, point);
        end
        marks(4) = toc(started);
        ours = min(ours, diff([0 marks]) ./ [1 1 1 1000]);
        c = min(c, time_in_c(x, y, points));
    end
    rmpath(folder);
    confirm_recursive_rmdir(false, 'local');
    rmdir(folder, 's');

    names = {'Default fit', '10,000 means', '10,000 means and sds'};
    fprintf('| 300 runs, 8 inputs | C | Octave | Overhead |\n|---|---|---|---|\n');
    for k = 1:3
        fprintf('| %s | %.2f ms | %.2f ms | %.1f%% |\n', names{k}, 1e3 * [c(k), ours(k)], ...
                100 * (ours(k) / c(k) - 1));
    end
    fprintf('| One mean | %.1f us | %.1f us | %.1f us |\n', 1e6 * [c(4), ours(4), ours(4) - c(4)]);
end

function time_calls(file)
    stream = fopen(file);
    values = fread(stream, Inf, 'double');
    fclose(stream);
    table = reshape(values(3:end), values(1), []);
    isCurve = endsWith(file, 'curves');
    [n, d] = deal(rows(table) - merge(isCurve, 100, 1000), merge(isCurve, 4, columns(table) - 1));
    [x, y] = deal(table(1:n, 1:d), table(1:n, d + 1:end));
    [points, result] = deal(table(n + 1:end, 1:d), table(n + 1, d + 1:end));
    [one, few] = deal(points(1, :), points(1:100, :));
    show = @(name, seconds) fprintf('%s\t%s\t%g\n', file, name, seconds);
    [seconds, m] = best(@() gpemu.fit(x, y));
    show('Fit', seconds);
    show('One mean', best(@() predict(m, one)));
    show('One mean and sd', best(@() with_sd(m, one)));
    show('Means', best(@() predict(m, points)));
    show('With sds', best(@() with_sd(m, points)));
    show('Paths', best(@() simulate(m, merge(isCurve, one, few), merge(isCurve, 100, 10))));
    [seconds, leftOut] = best(@() leaveOneOut(m));
    show('Leave-one-out', seconds);
    [seconds, indices] = best(@() sensitivity(m));
    show('Indices', seconds);
    show('Suggest', best(@() suggest(m)));
    show('Intervals', best(@() with_interval(m, points)));
    show('Print', best(@() printed(m)));
    show('Plot a validation', best(@() drawn(file, leftOut)));
    show('Plot indices', best(@() drawn(file, indices)));
    show('Plot a slice', best(@() drawn(file, m, 1)));
    show('Add a run', best(@() update(m, one, result, 'Refit', false)));
    show('Save and load', best(@() reloaded(m, [file '.json'])));
    if ~isCurve
        show('Design', best(@() gpemu.design(n, d)));
        show('Gradients', best(@() gradient(m, points)));
        show('Covariance', best(@() covariance(m, few)));
        show('Effects', best(@() effects(m)));
        show('Plot contours', best(@() drawn(file, m, {1, 2})));
        show('Cross-validate', best(@() crossValidate(m)));
        show('Propagate', best(@() propagate(m)));
        correlation = blkdiag([1 0.5; 0.5 1], eye(d - 2));
        show('Dependent indices', best(@() sensitivity(m, 'Correlation', correlation)));
        show('Suggest for a tail', best(@() suggest(m, 'Goal', 'probability', 'Threshold', result)));
    end
end

set(0, 'DefaultFigureVisible', 'off');
warning('off', 'Octave:gnuplot-graphics');
warning('off', 'gpemu:warning');
rng(1);
if isempty(argv())
    overhead();
end
cellfun(@time_calls, argv());
