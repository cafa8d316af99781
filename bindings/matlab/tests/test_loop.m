function tests = test_loop()
    %TEST_LOOP Designs, suggestions and updates.
    tests = localfunctions();
end

function a_design_is_a_seeded_latin_hypercube()
    x = gpemu.design(10, [0 10; 100 200]);
    same(sort(floor([x(:, 1), (x(:, 2) - 100) / 10])), [0:9; 0:9]');
    same(gpemu.design(10, 3), gpemu.design(10, 3));
    assert(~isequal(gpemu.design(10, 3, 'Seed', 1), gpemu.design(10, 3)));
    fails(@() gpemu.design(10, [1 2 3]), 'input', 'a row [low high]');
    fails(@() gpemu.design(10, [0 1; 1 1], 'IndexBase', 0), 'option', 'input 2');
    fails(@() gpemu.design(2.5, 2), 'input', 'whole number');
end

function a_design_with_names_distributions_and_levels()
    inputs = struct('a', [2 3], 'e', {{'normal', [10 2]}}, 'alloy', {{'zinc', 'brass'}});
    d = gpemu.design(40, inputs);
    same(fieldnames(d), {'a'; 'e'; 'alloy'});
    assert(all(d.a >= 2 & d.a <= 3));
    near([mean(d.e), std(d.e)], [10 2], 0.03);
    same([sum(strcmp(d.alloy, 'zinc')), sum(strcmp(d.alloy, 'brass'))], [20 20]);
    fails(@() gpemu.design(5, struct('a', 1:3)), 'input', 'input ''a'' must be');
end

function the_loop_finds_a_minimum()
    f = @(x) (x(:, 1) - 0.3).^2 + (x(:, 2) - 0.6).^2;
    x = gpemu.design(8, 2);
    m = gpemu.fit(x, f(x));
    for step = 1:8
        next = suggest(m, 1, 'Goal', 'minimum', 'Distributions', [0 1; 0 1]);
        m = update(m, next, f(next));
    end
    [~, y] = runs(m);
    assert(numel(y) == 16 && min(y) < 1e-3);
end

function failed_runs_are_kept_and_predicted()
    x = gpemu.design(20, 2);
    y = sum(x, 2);
    y(x(:, 1) > 0.7) = NaN;
    fails(@() gpemu.fit(x, y), 'input', 'failed_runs=1');
    m = update(gpemu.fit(x, y, 'FailedRuns', true), [0.95 0.5], NaN);
    near(predict(m, [0.1 0.5; 0.9 0.5], 'FailureChance', true), [0; 1], 0.1);
end

function a_search_takes_bounds_directions_and_constraints()
    tidy = onCleanup(@() close('all'));
    order = [1 -1 -Inf 0];
    x = gpemu.design(20, 2, 'InputConstraints', order);
    assert(all(x(:, 1) <= x(:, 2)));
    y = [sum(x, 2), sum((1 - x).^2, 2)];
    m = gpemu.fit(x, y);
    [next, expected, search] = suggest(m, 'Goal', 'minimum', 'InputConstraints', order, ...
                                       'OutputBounds', [-Inf Inf; -Inf 0.5]);
    near(next, [0.5 0.5], 0.02);
    same(y(expected.best_rows, 1), min(y(y(:, 2) <= 0.5, 1)));
    same(char(get(get(plot(search), 'XLabel'), 'String')), 'Run');
    [~, ~, search] = suggest(m, 0, 'Directions', [-1 -1], 'KeepRelations', false);
    assert(all(diff(y(search.best_rows, 1)) > 0 & diff(y(search.best_rows, 2)) < 0));
    same(char(get(get(plot(search), 'YLabel'), 'String')), 'y2');
end

function suggestions_feed_the_simulator_and_the_update()
    [data, simulator, m] = mixed_runs();
    [next, expected] = suggest(m, 3, 'Pending', {0.5, 0.5, 'zinc'});
    near(expected.mean, simulator(next), 0.05);
    next.y = simulator(next);
    [~, y] = runs(update(m, next, 'Refit', false));
    same(y, [data.y; next.y]);
    [~, y] = runs(m);
    same(y, data.y);
    d = describe(update(m, {0.5, 0.5, 'tin'}, 4));
    same(d.levels, {'brass'; 'steel'; 'zinc'; 'tin'});
end

function candidates_are_matched_by_name()
    [~, ~, m] = mixed_runs();
    candidates = struct('alloy', {{'steel'; 'zinc'; 'brass'}}, 'b', [1 1 1], 'a', [0.4 0.39 0.4]);
    [next, expected] = suggest(m, 1, 'Goal', 'maximum', 'Output', 1, 'Candidates', candidates, ...
                               'Pending', []);
    same(next, struct('a', 0.39, 'b', 1, 'alloy', {{'zinc'}}));
    same(expected.candidate_rows, 2);
    fails(@() suggest(m, 1, 'Candidates', {1, 1, 'tin'}), 'input', 'no level ''tin''');
    fails(@() suggest(m, 1, 'Candidates', cell(0, 3)), 'input', 'candidates');
    fails(@() suggest(m, 1, 'Pending', [1 1]), 'option', 'pending has 2 columns');
end

function input_names_describe_candidates_once()
    [~, ~, m] = mixed_runs();
    next = suggest(m, 'Candidates', {'zinc', 0.2, 0.7}, 'InputNames', {'alloy', 'b', 'a'});
    same(next, struct('a', 0.7, 'b', 0.2, 'alloy', {{'zinc'}}));
    [~, ~, m] = smooth_runs(12);
    same(suggest(m, 'Candidates', [0.2 0.7], 'InputNames', {'x2', 'x1'}), [0.7 0.2]);
    same(size(suggest(m, 0)), [0 2]);
end

function one_struct_serves_the_design_the_indices_and_the_suggestions()
    [~, ~, m] = mixed_runs();
    inputs = struct('alloy', {{'zinc', 'steel'}}, 'a', {{'fixed', 0.3}}, 'b', [0 1]);
    s = sensitivity(m, 'Distributions', inputs);
    % b^2 has variance 4/45, and the alloy adds 2 with probability 1/2.
    near(s.main, [0; 4 / 45; 1] / (1 + 4 / 45), 0.01);
    for points = {gpemu.design(4, inputs), suggest(m, 4, 'Distributions', inputs)}
        assert(all(points{1}.a == 0.3 & ismember(points{1}.alloy, inputs.alloy)));
    end
    x = gpemu.design(4, 2, 'InputNames', {'a', 'b'}, 'Distributions', {'b', 'fixed', 7});
    same(x(:, 2), [7; 7; 7; 7]);
end

function outputs_are_named_as_in_the_fit()
    [data, ~, m] = mixed_runs();
    data.other = -data.y;
    same(toStruct(validate(m, data, 'y')), toStruct(validate(m, data)));
    same(toStruct(validate(m, data, data)), toStruct(validate(m, data)));
    v = validate(m, data, 'other');
    same(v.observed, data.other);
    [~, y] = runs(update(m, struct('y', 3, 'a', 0.5, 'b', 0.3, 'alloy', 'zinc'), 'y'));
    same(y(end), 3);
end

function a_model_keeps_the_distributions_of_its_design()
    inputs = struct('load', {{'normal', [3 0.5]}}, 'metal', {{'tin', 'brass'}});
    runs = gpemu.design(12, inputs);
    inputs.metal = {'tin'};
    m = gpemu.fit(runs, runs.load + strcmp(runs.metal, 'tin'), 'Distributions', inputs, 'Method', 'ml');
    s = sensitivity(m);
    same(s.distributions(:), {'normal(3, 0.5)'; 'fixed(tin)'});
    m = gpemu.fit(runs.load, runs.load.^2, 'Distributions', [2.5 3.5], 'Method', 'ml');
    s = sensitivity(m);
    same(s.distributions, {'uniform(2.5, 3.5)'});
end

function bounds_directions_and_constraints_by_name()
    region = struct('a', [0 1], 'b', [0 1]);
    x = gpemu.design(12, region, 'InputConstraints', struct('high', 0, 'b', -1, 'a', 1));
    same(x, gpemu.design(12, region, 'InputConstraints', [1 -1 -Inf 0]));
    m = gpemu.fit(x, struct('cost', x.a + x.b, 'miss', (1 - x.a).^2 + (1 - x.b).^2), 'Method', 'ml');
    [next, ~, search] = suggest(m, 'Goal', 'minimum', 'OutputBounds', struct('miss', [-Inf 0.5]));
    same(next, suggest(m, 'Goal', 'minimum', 'OutputBounds', [-Inf Inf; -Inf 0.5]));
    shown = strsplit(strtrim(evalc('disp(search)')), newline());
    same(strsplit(shown{1}), {'a', 'b', 'cost', 'miss'});
    same(shown(3:end), search.advice);
    same(suggest(m, 'Directions', struct('miss', 1, 'cost', -1)), suggest(m, 'Directions', [-1 1]));
    fails(@() suggest(m, 'OutputBounds', struct('miss', 1)), 'option', 'of length 2');
    same(predict(m, struct('a', [0.1; 0.2], 'b', 0.5)), predict(m, [0.1 0.5; 0.2 0.5]));
end
