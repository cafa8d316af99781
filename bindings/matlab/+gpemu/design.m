function x = design(count, inputs, varargin)
    %DESIGN Lay out the runs of a simulator as an optimised Latin hypercube.
    %   X = gpemu.design(COUNT, D) is a matrix of COUNT runs in the unit cube of D inputs.
    %   X = gpemu.design(COUNT, BOUNDS) takes a row [low high] for each input.
    %   X = gpemu.design(COUNT, INPUTS) takes a struct with a field for each input, and gives a
    %   struct of columns. Each field is one of
    %     [low high]              a range
    %     value                   a fixed value
    %     {kind, parameters}      a distribution, such as {'normal', [10 2]}
    %     {level1, level2, ...}   the names of categories
    %
    %   The same struct serves as the 'Distributions' of fit, sensitivity, effects and suggest.
    %
    %   The same arguments give the same design, and the option 'Seed' gives others.
    %
    %   Example:
    %     inputs.load = [1 5];
    %     inputs.alloy = {'steel', 'brass'};
    %     runs = gpemu.design(20, inputs)
    %
    %   See also gpemu.fit, gpemu.Model.
    narginchk(2, Inf);
    form = 'matrix';
    if isstruct(inputs) && isscalar(inputs)
        form = 'struct';
        names = fieldnames(inputs)';
        levels = struct2cell(inputs)';
    elseif isnumeric(inputs) && (size(inputs, 2) == 2 || (isscalar(inputs) && any(inputs == 1:1e4)))
        levels = cell(1, size(inputs, 1));
        if isscalar(inputs)
            levels = cell(1, inputs);
            inputs = [];
        end
        names = arrayfun(@(k) sprintf('x%d', k), 1:numel(levels), 'UniformOutput', false);
    else
        error('gpemu:input', ['the inputs must be their number, a row [low high] for each, or a ' ...
                              'scalar struct']);
    end
    [~, names, ~, varargin] = gpemu.internal.splitColumns(zeros(0, numel(names)), 'input', ...
                                                          [{'input_names', names}, varargin]);
    levels(~cellfun(@gpemu.internal.isLevels, levels)) = {{}};
    for k = find(~cellfun(@isempty, levels))
        levels{k} = cellstr(levels{k});
        varargin = [varargin, {'-levels', {k, levels{k}}}]; %#ok<AGROW>
    end
    about = struct('names', {names}, 'levels', {levels});
    varargin = [gpemu.internal.distributions({'distributions', inputs}, about), ...
                gpemu.internal.distributions(varargin, about)];
    varargin = gpemu.internal.labelled(varargin, names, {});
    report = gpemu.internal.warn(gpemu_mex('design', count, numel(names), varargin{:}));
    style = struct('form', form, 'classes', {repmat({'cell'}, size(names))});
    x = gpemu.internal.decodePoints(report.points, about, style);
end
