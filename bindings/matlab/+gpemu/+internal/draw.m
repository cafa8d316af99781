function ax = draw(f)
    %DRAW Draw a figure of the library, and give its axes. The manual's page on plots lays out F.
    ax = panels(f);
    for p = 1:numel(ax)
        layers = find(f.layer_panel == p)';
        drawn = arrayfun(@(k) {drawLayer(ax(p), f, k, 3 * p)}, layers);
        set(ax(p), 'Box', 'on', 'Layer', 'top');
        setAxis(ax(p), 'X', f, 3 * p - 2);
        setAxis(ax(p), 'Y', f, 3 * p - 1);
        label(@xlabel, ax(p), f.axis_label(3 * p - 2));
        label(@ylabel, ax(p), f.axis_label(3 * p - 1));
        label(@title, ax(p), f.panel_title(p));
        keyed = ~cellfun('isempty', f.layer_label(layers));
        if any(keyed)
            entries = gpemu.internal.literal(ax(p), f.layer_label(layers(keyed)), false);
            key = legend(ax(p), [drawn{keyed}], entries, 'Location', 'northwest');
            set(key, 'Interpreter', 'none', 'FontSize', 8, 'Box', 'off');
            % Above the panel it hides nothing, unless a title is there.
            if isempty(f.panel_title{p})
                set(key, 'Location', 'northoutside', 'Orientation', 'horizontal');
            end
        end
    end
    % The notes belong to the last panel, and go when it is cleared.
    box = get(ax(end), 'Position');
    room = getappdata(ax(end), 'gpemu_room');
    place = (room(1:2) + [room(3) / 2, 0.035 * numel(f.notes) + 0.015] - box(1:2)) ./ box(3:4);
    label(@(on, varargin) text(0, 0, varargin{:}, 'Parent', on, 'Units', 'normalized', ...
                               'Position', place, 'HorizontalAlignment', 'center', ...
                               'VerticalAlignment', 'top', 'FontSize', 7), ax(end), f.notes);
end

function label(put, ax, lines)
    % Lines are joined first, since Octave would hand the breaks of a cell array to gnuplot unescaped.
    put(ax, gpemu.internal.literal(ax, strjoin(lines(:)', newline()), false), 'Interpreter', 'none');
end

function ax = panels(f)
    % The current axes, or several that fill the figure. A plot replaces all of an earlier one's.
    [count, across] = deal(numel(f.panel_title), f.columns);
    if count > 1 || strcmp(get(gca(), 'Tag'), 'gpemu panel')
        clf();
    end
    ax = newplot();
    room = getappdata(ax, 'gpemu_room');
    if isempty(room)
        room = get(ax, 'OuterPosition');
    end
    % Octave leaves no room for labels beside a colour key, so each panel is placed by hand.
    down = ceil(count / across);
    corner = room(1:2) + [0, 0.035 * numel(f.notes)];
    extent = (room(1:2) + room(3:4) - corner) ./ [across, down];
    names = f.tick_name(mod(f.tick_axis, 3) == 2);
    left = 0.07 + 0.014 * max([8; cellfun('length', names)]);
    margins = [left, 0.16, 0.08, 0.1] ./ sqrt([across, down, across, down]);
    margins = min(margins, 0.45 * [extent, extent]);
    for k = 1:count
        if k > 1
            ax(k) = axes();
        end
        start = corner + extent .* [mod(k - 1, across), down - ceil(k / across)];
        set(ax(k), 'Position', [start + margins(1:2), extent - margins(1:2) - margins(3:4)]);
        setappdata(ax(k), 'gpemu_room', room);
    end
    set(ax(1:end * (count > 1)), 'Tag', 'gpemu panel', 'FontSize', max(5, 11 - 1.5 * across));
end

function setAxis(ax, side, f, k)
    scales = {'linear', 'log'};
    set(ax, [side 'Lim'], [f.axis_low(k), f.axis_high(k)], [side 'Scale'], scales{1 + f.axis_log(k)});
    names = f.tick_name(f.tick_axis == k);
    if ~isempty(names)
        set(ax, 'TickLabelInterpreter', 'none', [side 'Tick'], 1:numel(names));
        set(ax, [side 'TickLabel'], gpemu.internal.literal(ax, names, true));
    end
end

function drawn = drawLayer(ax, f, k, key)
    own = f.mark_layer == k & ~isnan(f.x + f.y);
    [x, y, x2, y2, value] = deal(f.x(own), f.y(own), f.x2(own), f.y2(own), f.value(own));
    colour = sscanf(f.layer_colour{k}(2:end), '%2x')' / 255;
    filled = {'Parent', ax, 'FaceColor', colour, 'EdgeColor', 'none'};
    marked = {'Color', colour, 'LineStyle', 'none', 'Marker'};
    kind = f.layer_kind{k};
    switch kind
        case 'line'
            drawn = line(ax, x, y, 'Color', colour, 'LineWidth', 1.5);
        case 'dashes'
            drawn = line(ax, x, y, 'Color', colour, 'LineStyle', '--');
        case 'band'
            drawn = patch('XData', [x; flipud(x)], 'YData', [y; flipud(y2)], filled{:});
        case 'boxes'
            drawn = patch('XData', [x, x2, x2, x]', 'YData', [y, y, y2, y2]', filled{:});
        case 'points'
            drawn = line(ax, x, y, marked{:}, 'o', 'MarkerSize', 3, 'MarkerFaceColor', colour);
        case 'crosses'
            drawn = line(ax, x, y, marked{:}, 'x', 'MarkerSize', 6);
        case 'segments'
            drawn = line(ax, reshape([x, x2, NaN * x]', [], 1), reshape([y, y2, NaN * y]', [], 1), ...
                         'Color', colour, 'LineWidth', 1);
        case {'text', 'labels'}
            sides = struct('text', 'center', 'labels', 'left');
            for i = 1:numel(x)
                words = gpemu.internal.literal(ax, [' ' f.text{value(i)} ' '], false);
                drawn = text(x(i), y(i), words, 'Parent', ax, 'Color', colour, 'Interpreter', 'none', ...
                             'HorizontalAlignment', sides.(kind));
            end
        otherwise
            z = reshape(value, numel(unique(x)), [])';
            if strcmp(kind, 'contours')
                [~, drawn] = contourf(ax, unique(x), unique(y), z, 12);
            else
                drawn = image('Parent', ax, 'XData', x([1 end])', 'YData', y([1 end])', 'CData', z, ...
                              'CDataMapping', 'scaled');
            end
            set(ax, 'CLim', [f.axis_low(key), f.axis_high(key)]);
            colormap(ax, 1 - linspace(0, 1, 64)' * (1 - colour));
            colorbar(ax);
    end
end
