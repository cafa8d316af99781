function tests = test_plots()
    %TEST_PLOTS Plots hold the right numbers, and show names as they were typed.
    tests = localfunctions();
end

function a_slice_is_the_prediction_with_its_interval()
    [~, ~, m] = mixed_runs();
    tidy = onCleanup(@() close('all'));
    ax = plot(m, 'b', 'At', struct('a', 0.2, 'alloy', 'zinc'), 'Level', 0.5);
    curve = findobj(ax, 'Type', 'line');
    assert(~isempty(strfind(char(get(findobj(ax, 'Type', 'text'), 'String')), 'a = 0.2, alloy = zinc')));
    b = get(curve, 'XData')';
    [mu, ~, interval] = predict(m, struct('a', 0.2 + 0 * b, 'b', b, ...
                                          'alloy', {repmat({'zinc'}, size(b))}), 'Level', 0.5);
    near(get(curve, 'YData')', mu, 1e-12);
    near(get(findobj(ax, 'Type', 'patch'), 'YData'), [interval(:, 1); flipud(interval(:, 2))], 1e-12);

    surface = findobj(plot(m, {'b', 'a'}, 'At', {3, 'steel'}), '-property', 'LevelList');
    [b, a] = deal(get(surface, 'XData'), get(surface, 'YData'));
    near(get(surface, 'ZData'), unique(b(:))'.^2 + sin(4 * unique(a(:))), 0.02);
    fails(@() plot(m, [1 1]), 'input', 'two different');
    fails(@() plot(m, 'a', 'Output', 'z'), 'input', '''z'' is not one of y');
end

function bars_are_ranked_and_pairs_are_in_place()
    x = gpemu.design(60, 4);
    m = gpemu.fit(x, [x(:, 1), 0.1 * x(:, 3) + (x(:, 1) - 0.5) .* (x(:, 4) + 0.5)]);
    s = sensitivity(m, 'SecondOrder', true);
    tidy = onCleanup(@() close('all'));
    ax = plot(s, 'Output', 'y2');
    same(reshape(get(ax, 'YTickLabel'), 1, []), {'x2', 'x3', 'x4', 'x1'});
    lengths = cellfun(@(ends) max(ends(:)), get(findobj(ax, 'Type', 'patch'), 'XData'));
    same(sort(lengths), [s.main(1, 2); s.total(1, 2)]);
    tiles = get(findobj(plot(s, 'interactions', 'Output', 2), 'Type', 'image'), 'CData');
    same(find(flipud(tiles) > 0.02), [2; 5]);
    same(get(plot(s, 'Plot', 'indices', 'Top', 1), 'YTickLabel'), {'x1'});
    same(numel(plot(effects(m), 'Along', {'x1', 'x3'})), 2);
    same(numel(plot(effects(m), 2:4)), 3);
    fails(@() plot(s, 'groups'), 'input', 'groups');
end

function every_plot_renders_with_names_as_typed()
    data = mixed_runs();
    names = awkward_names();
    levels = repmat(names(:), 15, 1);
    m = gpemu.fit([num2cell([data.a, data.b]), levels], data.y, 'InputNames', names, ...
                  'OutputNames', names{2});
    s = sensitivity(m, 'SecondOrder', true, 'Intervals', true, 'Groups', {names{2}, 1:2});
    plots = {@() plot(m), @() plot(m, 1), @() plot(m, 3), @() plot(m, 1:2), @() plot(m, [3 1]), ...
             @() plot(s), @() plot(s, 'groups'), @() plot(s, 'interactions'), ...
             @() plot(effects(m)), @() plot(effects(m, 'Pair', 1:2))};
    file = [tempname() '.svg'];
    tidy = onCleanup(@() delete(file));
    for k = 1:numel(plots)
        plots{k}();
        print(file, '-dsvg');
        close('all');
        drawn = strrep(regexprep(fileread(file), '<[^>]*>', ''), '&amp;', '&');
        assert(~isempty(strfind(drawn, names{2})) && isempty(strfind(drawn, '\1')), ...
               'a name is changed in %s', func2str(plots{k}));
        assert(numel(strfind(drawn, 'alpha')) == numel(strfind(drawn, names{2})));
    end
end

function a_plot_replaces_earlier_panels_but_not_the_users_own()
    [~, ~, m] = smooth_runs(15);
    tidy = onCleanup(@() close('all'));
    plot(m);
    ax = plot(m, 1);
    assert(isequal(findobj(gcf(), 'Type', 'axes', '-not', 'Tag', 'legend'), ax));
    place = get(ax, 'Position');
    near(get(plot(m, 1), 'Position'), place, 1e-9);
    for k = 1:2
        subplot(1, 2, k);
        plot(m, k);
    end
    same(numel(findobj(gcf(), 'Type', 'axes', '-not', 'Tag', 'legend')), 2);
    fails(@() plot(leaveOneOut(m), 'y'), 'option', 'not ''y''');
end

function tiles_at_uneven_values_are_labelled_with_them()
    [~, ~, m] = mixed_runs();
    tidy = onCleanup(@() close('all'));
    ax = plot(effects(m, 'Pair', {'a', 'alloy'}, 'Distributions', {'a', 'sample', [0.1 0.2 0.9]}));
    same(reshape(get(ax, 'XTickLabel'), 1, []), {'0.1', '0.2', '0.9'});
    ax = plot(effects(m, 'Pair', {'a', 'alloy'}, 'Distributions', {'a', 'uniform', [0.2 0.6]}));
    near(get(findobj(ax, 'Type', 'image'), 'XData'), [0.2 0.6], 1e-12);
end

function runs_are_drawn_against_predictions_and_those_set_aside_are_crossed()
    [~, ~, m] = smooth_runs(15);
    r = toStruct(leaveOneOut(m));
    r.outlier_rows = [4; NaN];
    tidy = onCleanup(@() close('all'));
    ax = plot(withEntries(gpemu.Validation(), r));
    cross = findobj(ax(1), 'Marker', 'x');
    same([get(cross, 'XData'), get(cross, 'YData')], [r.mean(4), r.observed(4)]);
    same(get(plot(m, 1, 'Limits', [0.1 2], 'LogAxes', 'x'), 'XScale'), 'log');
end

function a_curve_is_drawn_along_its_grid()
    x = gpemu.design(30, 2);
    times = linspace(0, 3, 40);
    wave = @(x) (1 + x(:, 1)) * sin(times) + x(:, 2).^2 * cos(times);
    m = gpemu.fit(x, wave(x), 'OutputGrid', times, 'Components', 2);
    tidy = onCleanup(@() close('all'));
    about = describe(m);
    same(about.components, 2);
    curve = findobj(plot(m, 'Plot', 'curve', 'At', struct('x1', 0.3, 'x2', 0.6)), 'Type', 'line');
    near(get(curve, 'XData'), times, 1e-12);
    near(get(curve, 'YData'), wave([0.3, 0.6]), 1e-3);
    s = sensitivity(m);
    near(sum(s.overall_total), 1, 1e-3);
    same(numel(plot(s)), 2);
    same(numel(plot(m)), 4);
end
