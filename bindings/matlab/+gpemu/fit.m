function model = fit(x, y, varargin)
    %FIT Fit a Gaussian-process emulator to the runs of a simulator.
    %   M = gpemu.fit(X, Y) takes a row of X and of Y for each run, and gives a gpemu.Model. X has
    %   a column for each input, and Y one for each output. Each is a matrix, a table or a struct
    %   of columns. X may also be a struct array or a cell array. Columns of text and categorical
    %   columns are categorical inputs.
    %
    %   M = gpemu.fit(DATA, NAME) takes the output from the column NAME of a table or struct, and
    %   the inputs from the others. NAME may be a cell array of several names.
    %
    %   M = gpemu.fit(..., NAME, VALUE) sets options, in CamelCase or snake_case. Among them:
    %     'Method'       'ml' or 'reml' for the textbook model, in place of the most accurate one
    %     'Kernel'       the smoothness, such as 'gaussian' or 'matern52'
    %     'Noise'        'none' to pass through the runs, or 'estimate'
    %     'InputNames'   names for the columns of a matrix; likewise 'OutputNames'
    %     'Categorical'  the names or numbers of numeric columns whose values are categories
    %     'Distributions'  those of the design, which the model keeps as the default of later calls
    %     'Fidelity'     the level of each run, from 0 for the coarsest
    %     'Gradients'    runs by inputs by outputs, or a table or struct with columns named by input
    %   gpemu.options('fit') lists the rest.
    %
    %   Example:
    %     x = rand(30, 2);
    %     m = gpemu.fit(x, sin(4 * x(:, 1)) + x(:, 2).^2);
    %     [mu, sd] = predict(m, [0.5 0.5])
    %
    %   See also gpemu.Model, gpemu.design, gpemu.options.
    narginchk(2, Inf);
    [y, varargin, taken] = gpemu.internal.encodeOutputs(x, y, varargin);
    if ~gpemu.internal.isNamed(x) && isvector(y) && numel(y) > 1 && isequal(size(x), [1, numel(y)])
        x = x(:);
    end
    [marked, varargin] = gpemu.internal.take(varargin, 'categorical', []);
    style = struct('form', 'matrix', 'classes', {{}});
    if ~isnumeric(x) || ~isempty(taken) || ~isempty(marked)
        [columns, names, style.form, varargin] = gpemu.internal.splitColumns(x, 'input', varargin);
        known = cell(size(columns));
        known(gpemu.internal.locate(marked, names, numel(columns))) = {{''}};
        if ~isempty(taken)
            columns(taken) = [];
            names(taken) = [];
            known(taken) = [];
            varargin = [varargin, {'input_names', names}];
        end
        [x, varargin] = gpemu.internal.encodeColumns(columns, names, known, varargin);
        style.classes = cellfun(@class, columns, 'UniformOutput', false);
    end
    names = arrayfun(@(k) sprintf('x%d', k), 1:size(x, 2), 'UniformOutput', false);
    names = gpemu.internal.take(varargin, 'inputnames', names);
    [laws, varargin] = gpemu.internal.take(varargin, {'distributions', 'distribution'}, []);
    if ~isempty(laws)
        about = struct('names', {cellstr(names)}, 'levels', {cell(1, size(x, 2))});
        for named = varargin(find(strcmp(varargin, '-levels')) + 1)
            about.levels{named{1}{1}} = named{1}{2};
        end
        varargin = [varargin, gpemu.internal.distributions({'distributions', laws}, about)];
    end
    varargin = gpemu.internal.labelled(varargin, names, {});
    model = gpemu.Model(gpemu_mex('fit', x, y, varargin{:}), style, true);
end
