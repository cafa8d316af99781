function tests = test_propagate()
    %TEST_PROPAGATE Quantiles, tails and dependent inputs.
    tests = localfunctions();
end

function a_rare_tail_of_correlated_inputs()
    x = gpemu.design(20, [-6 6; -6 6]);
    m = gpemu.fit(x, sum(x, 2));
    laws = {1, 'normal', [0 1]; 2, 'normal', [0 1]};
    p = propagate(m, 'Distributions', laws, 'Correlation', [1 0.5; 0.5 1], ...
                  'Threshold', 4 * sqrt(3), 'Probabilities', [0.5 0.975], 'Tolerance', 0.5);
    near(p.above / 3.167e-5, 1, 0.05);
    near(p.quantiles, [0; 1.96 * sqrt(3)], 0.03);
    same(p.settled, 1);
    assert(~isempty(strfind(evalc('disp(p)'), 'x1:x2 0.5')));
    same(numel(plot(p)), 2);
    same(get(plot(p, 'tail'), 'YScale'), 'log');
    close('all');
    fails(@() propagate(m, 'Correlation', [1 2; 2 1]), 'option', 'from -1 to 1');
    [x, expected] = suggest(m, 2, 'Distributions', laws, 'Goal', 'probability', 'Threshold', 6);
    near(sum(x, 2), [6; 6], 0.3);
    near(expected.above / 1.1045e-5, 1, 0.05);
end

function a_sample_stands_for_the_law()
    x = gpemu.design(20, [-6 6; -6 6]);
    m = gpemu.fit(x, sum(x, 2));
    p = propagate(m, 'InputSample', [2 * ones(100, 1), linspace(0, 1, 100)'], 'Threshold', 2.75);
    near(p.above, 0.25, 1e-12);
    p = propagate(m, 'Distributions', {1, 'gamma', [2 0.25]; 2, 'integer', [1 3]});
    near(p.output_mean, 2.5, 0.01);
end
