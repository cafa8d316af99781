function tests = test_results()
    %TEST_RESULTS Each result has the right values in the right places.
    tests = localfunctions();
end

function several_outputs_keep_their_places()
    [x, y] = smooth_runs(40);
    m = gpemu.fit(x, [y, 1000 * y, cos(3 * x(:, 2))], 'Kernel', 'matern72', ...
                  'LengthScales', [1 1]);
    for count = [1 3 4]
        p = 0.2 + 0.15 * [1:count; count:-1:1]';
        [mu, sd, interval] = predict(m, p);
        near(mu(:, 3), cos(3 * p(:, 2)), 0.01, 1);
        near(sd(:, 2), 1000 * sd(:, 1), 0.01);
        near(interval(:, :, 2), mu(:, 2) + sd(:, 2) * [-1 1] * 1.959963984540054, 1e-12);
        slopes = gradient(m, p);
        near(slopes(:, :, 1), [4 * cos(4 * p(:, 1)), 2 * p(:, 2)], 0.02);
        near(slopes(:, :, 3), [0 * p(:, 1), -3 * sin(3 * p(:, 2))], 0.02);
        c = covariance(m, p);
        near(sqrt(diag(c(:, :, 2))), sd(:, 2), 0.01);
        same(size(simulate(m, p, 5)), [count 5 3]);
    end
end

function the_gradient_of_the_sd_matches_differences()
    [x, y] = smooth_runs(12);
    m = gpemu.fit(x, y, 'Kernel', 'matern52', 'LengthScales', [0.4 0.6]);
    [~, slope] = gradient(m, [0.4 0.7]);
    [~, sd] = predict(m, [0.4 0.7] + 1e-5 * [1 0; 0 1; -1 0; 0 -1]);
    near(slope', (sd(1:2) - sd(3:4)) / 2e-5, 1e-6);
end

function paths_follow_the_random_stream_or_a_seed()
    [x, y, m] = smooth_runs(15);
    p = [x(1:3, :); 1.2 1.2];
    rng(4);
    first = simulate(m, p, 2000);
    assert(~isequal(simulate(m, p, 2000), first));
    rng(4);
    same(simulate(m, p, 2000), first);
    near(first(1:3, 1), y(1:3), 0.01);
    [~, sd] = predict(m, p(4, :));
    near(std(first(4, :)), sd, 0.1);
    seed = bitshift(uint64(1), 60);
    same(simulate(m, p, 2, 'Seed', seed), simulate(m, p, 2, 'Seed', seed));
    assert(~isequal(simulate(m, p, 2, 'Seed', seed), simulate(m, p, 2, 'Seed', seed + 1)));
    same(size(simulate(m, p, 'Seed', 1)), [4 1]);
    same(outside(m, p), [false; false; false; true]);
    fails(@() simulate(m, p, 1e14), 'too_large', 'GB');
end

function validation_names_the_worst_row()
    [data, ~, m] = mixed_runs();
    data.y(7) = data.y(7) + 3;
    for result = {validate(m, data), validate(m, rmfield(data, 'y'), data.y, 'Level', 0.5)}
        v = result{1};
        same(v.worst_runs(1), 7);
        near(v.rmse, 3 / sqrt(45), 0.01);
    end
    same(v.observed(end), data.y(end));
    assert(isfield(v, 'q2') && isequal(fieldnames(v), fieldnames(toStruct(v))));
end

function indices_with_distributions_and_groups()
    [data, ~, m] = mixed_runs();
    weights = {{'zinc', 'steel'}, [1 3]};
    s = sensitivity(m, 'Distributions', {'a', 'fixed', 0.3; 2, 'uniform', [0 1]
                                         'alloy', 'weighted', weights}, ...
                    'Groups', {'numbers', {'a', 'b'}; 'last', 3}, 'Intervals', true);
    % b^2 has variance 4/45, and the alloy adds 2 with probability 1/4.
    shares = [0; 4 / 45; 3 / 4] / (4 / 45 + 3 / 4);
    near(s.main, shares, 0.01);
    near(s.group_total, shares(2:3), 0.01);
    same(s.group_names, {'numbers'; 'last'});
    assert(all(s.total_lower <= s.total_upper));
    fails(@() sensitivity(m, 'Distributions', {'alloy', 'fixed', 'tin'}), 'input', 'no level ''tin''');
    fails(@() sensitivity(m, 'Distributions', {'a', 'normal', 0, 1}), 'option', '{input, kind,');

    s = sensitivity(gpemu.fit([data.a, data.b], data.a + 2 * data.b), ...
                    'Distributions', [0 1; 0.25 0.75]);
    near(s.main, [0.5; 0.5], 0.01);
end

function effect_curves_and_a_surface()
    [~, ~, m] = mixed_runs();
    e = effects(m, 'Pair', {'b', 1}, 'Grid', 9);
    same(e.level(e.input == 3), {'brass'; 'steel'; 'zinc'});
    near(diff(e.effect(e.input == 3)), [-1; 2], 0.01);
    near(diff(e.effect(e.input == 2)), diff(e.x(e.input == 2).^2), 0.05);
    near(reshape(e.surface, 9, 9), e.surface_x.^2 + sin(4 * e.surface_y') + 1, 0.02);
end

function a_radial_model_gets_sampled_indices()
    x = smooth_runs(30);
    s = sensitivity(gpemu.fit(x, x * [1; 2], 'KernelForm', 'radial'), 'Distributions', [0 1; 0 1]);
    same(s.route, {'sampling'});
    near(s.total, [0.2; 0.8], 0.02);
end

function the_solver_for_many_runs()
    [x, y] = smooth_runs(700);
    m = gpemu.fit(x(1:600, :), y(1:600), 'Solver', 'vecchia', 'Neighbours', 15);
    d = describe(m);
    same(d.solver, {'vecchia'});
    v = validate(m, x(601:end, :), y(601:end));
    assert(v.q2 > 0.999);
    near(gradient(m, [0.5 0.5]), [4 * cos(2), 1], 0.02);
    same(size(covariance(m, x(1:3, :))), [3 3]);
    tidy = onCleanup(@() close('all'));
    same(numel(plot(effects(m, 'Grid', 5, 'Samples', 64))), 2);
end

function the_version_is_the_crates()
    [number, provider] = gpemu.version();
    assert(~isempty(strfind(fileread(in_checkout('Cargo.toml')), ['version = "' number '"'])));
    assert(any(strcmp(provider, {'mkl', 'faer'})));
end

function cross_validation_fits_each_fold_afresh()
    [x, y, m] = smooth_runs(30);
    v = crossValidate(m, 'Folds', 3);
    same(sort(v.fold), kron((1:3)', ones(10, 1)));
    out = v.fold == 2;
    near(v.mean(out), predict(gpemu.fit(x(~out, :), y(~out)), x(out, :)), 1e-9);
    assert(~isempty(strfind(evalc('disp(v)'), '30 distinct points')));
    fails(@() crossValidate(m, 'Folds', 1), 'option', 'folds');
end

function logs_outliers_and_varying_noise()
    x = gpemu.design(40, [0 1; 0 1]);
    y = exp(6 * x(:, 1) .* x(:, 2));
    y(7) = -9999;
    state = warning('off', 'all');
    m = gpemu.fit(x, y);
    warning(state);
    d = describe(m);
    same(d.outlier_rows, 7);
    same(d.transform, {'log'});
    near(predict(m, [0.5 0.5]), exp(1.5), 1e-3);
    d = describe(gpemu.fit(x, y + 1e4, 'Outliers', 'keep', 'Transform', 'none', 'Method', 'ml'));
    assert(isempty(d.outlier_rows));

    t = linspace(0, 1, 200)';
    m = gpemu.fit(t, t + (0.01 + t.^2) .* sin((1:200)'.^2));
    [~, sd] = predict(m, [0.1; 0.9], 'NoiseOnly', true);
    assert(sd(2) > 10 * sd(1));
end

function the_options_that_no_other_test_sets()
    [x, y, m] = smooth_runs(40);
    d = describe(gpemu.fit(x, y, 'Method', 'ml', 'LengthScaleBounds', [0.01 0.1; 0.01 0.2]));
    near(d.length_scales, [0.1; 0.2], 1e-6);
    d = describe(gpemu.fit(x, y, 'Solver', 'vecchia', 'PredictionNeighbours', 20));
    same(d.prediction_neighbours, 20);
    s = sensitivity(m, 'Route', 'sampling');
    same(s.route, {'sampling'});
    [~, expected] = suggest(m, 'Threshold', 1.2);
    near(expected.mean, 1.2, 0.05);
end

function every_option_is_set_by_some_test()
    files = dir(in_checkout('bindings', 'matlab', 'tests', 'test_*.m'));
    texts = cellfun(@fileread, fullfile({files.folder}, {files.name}), 'UniformOutput', false);
    listed = gpemu.options();
    % The package sets these two itself.
    for name = strrep(setdiff({listed.name}, {'levels', 'index_base'}), '_', '')
        assert(~isempty(regexpi([texts{:}], ['\W' name{1} 's?''+, '], 'once')), name{1});
    end
end
