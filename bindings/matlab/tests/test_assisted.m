function tests = test_assisted()
    %TEST_ASSISTED Coarser runs and gradients.
    tests = localfunctions();
end

function a_fine_level_follows_the_coarse_one()
    x = [linspace(0, 1, 12), 0.05:0.3:1]';
    level = [zeros(12, 1); ones(4, 1)];
    m = gpemu.fit(x, (1 + level) .* sin(7 * x) + 3 * level, 'Fidelity', level);
    near(predict(m, 0.3), 2 * sin(2.1) + 3, 0.01);
    near(predict(m, 0.3, 'Fidelity', 0), sin(2.1), 0.01);
    [next, expected] = suggest(m, 2, 'Costs', [1e9 1]);
    same(expected.fidelities, [1; 1]);
    m = update(m, next, 2 * sin(7 * next) + 3, 'Fidelity', expected.fidelities);
    assert(size(runs(m), 1) == 6);
end

function gradients_are_a_row_for_each_run()
    x = gpemu.design(10, 2);
    m = gpemu.fit(x, sin(5 * x(:, 1)) + x(:, 2).^2, 'Gradients', [5 * cos(5 * x(:, 1)), 2 * x(:, 2)]);
    near(predict(m, [0.3 0.6]), sin(1.5) + 0.36, 1e-3);
end

function gradients_are_matched_by_name_and_may_have_pages()
    x = gpemu.design(8, struct('a', [0 1], 'b', [0 1]));
    y = sin(5 * x.a) + x.b.^2;
    [a, b] = deal(5 * cos(5 * x.a), 2 * x.b);
    fitted = @(outputs, slopes) toBytes(gpemu.fit(x, outputs, 'Gradients', slopes, 'Method', 'ml'));
    same(fitted(y, struct('b', b, 'a', a)), fitted(y, [a b]));
    same(fitted(y, table(b, 'VariableNames', {'b'})), fitted(y, [NaN * a, b]));
    same(fitted([y -y], cat(3, [a b], -[a b])), fitted([y -y], [a b -a -b]));
    fails(@() fitted(y, struct('B', b, 'a', a)), 'input', 'is not one of a, b');
end
