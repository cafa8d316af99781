classdef Model
    %MODEL A Gaussian-process emulator, made by gpemu.fit or gpemu.loadModel.
    %   A model is a value that never changes. Its memory is freed with its last copy.
    %
    %   Points are a matrix, table, struct or cell array, as in gpemu.fit. Named columns are matched
    %   by name, and others are ignored. A bare vector is one point, or several if there is one
    %   input. Every method takes name-value options: see gpemu.options.
    %
    %   gpemu.Model methods:
    %     predict       - Means, standard deviations and intervals.
    %     gradient      - Gradients of the mean and of the standard deviation.
    %     covariance    - The joint covariance at some points.
    %     simulate      - Sample paths.
    %     outside       - Which points lie outside the range of the runs.
    %     describe      - What was fitted.
    %     runs          - The runs that it was fitted to.
    %     likelihood    - The likelihood and its gradient.
    %     leaveOneOut   - Predict each run from the others.
    %     crossValidate - Predict each fold of the runs from a fresh fit to the others.
    %     validate      - Predict runs that were held out.
    %     sensitivity   - Share the output's variance among the inputs.
    %     effects       - The mean output along each input.
    %     propagate     - Quantiles of the output, and probabilities of failure.
    %     calibrate     - Infer the inputs that explain some measurements.
    %     suggest       - Choose the next runs.
    %     update        - Add runs.
    %     plot          - Plot the checks, or the predictions.
    %     save          - Write the file that every language reads.
    %     toBytes       - The contents of that file.
    %
    %   See also gpemu.fit, gpemu.loadModel, gpemu.options.

    % These are readable because Octave refuses private access after `clear functions`.
    properties (Hidden, SetAccess = private)
        key  % What the gateway knows the model by
        inputs  % Their names, and the levels of each
        outputs  % Their names
        numeric = true  % Whether no input is categorical
        style  % The kind of data that the runs came in, and that points go back in
        owner
    end

    methods

        function m = Model(key, style, isNew)
            if nargin == 0
                return  % MATLAB fills the gaps in an array of models with these.
            elseif nargin < 3
                error('gpemu:input', 'make a model with gpemu.fit or gpemu.loadModel');
            end
            m.owner = gpemu.internal.Owner(key);
            m.key = key;
            m.style = style;
            about = gpemu_mex('describe', key);
            m.numeric = isempty(about.levels);
            m.outputs = about.output_names';
            levels = arrayfun(@(count, last) about.levels(last - count + 1:last), ...
                              about.level_counts', cumsum(about.level_counts'), 'UniformOutput', false);
            m.inputs = struct('names', {about.input_names'}, 'levels', {levels});
            if isNew
                gpemu.internal.warn(about);
            end
        end

        function [mu, sd, interval] = predict(m, x, varargin)
            %PREDICT Means, standard deviations and intervals.
            %   [MU, SD] = predict(M, X) have a row for each point and a column for each output.
            %   [MU, SD, INTERVAL] = predict(M, X) adds [lower upper], with a page for each output.
            %   Options: 'Level' of the interval, and 'IncludeNoise'.
            if ~(m.numeric && isnumeric(x))
                [x, varargin] = gpemu.internal.encodePoints(x, m.inputs, varargin);
            end
            switch nargout
                case 2
                    [mu, sd] = gpemu_mex('predict', m.key, x, varargin{:});
                case 3
                    [mu, sd, low, high] = gpemu_mex('predict', m.key, x, varargin{:});
                    interval = permute(cat(3, low, high), [1 3 2]);
                otherwise
                    mu = gpemu_mex('predict', m.key, x, varargin{:});
            end
        end

        function varargout = gradient(m, x, varargin)
            %GRADIENT Gradients of the mean and of the standard deviation.
            %   [DMU, DSD] = gradient(M, X) are points by inputs by outputs, and 0 for categories.
            [x, varargin] = gpemu.internal.encodePoints(x, m.inputs, varargin);
            nargoutchk(0, 2);
            [varargout{1:max(nargout, 1)}] = gpemu_mex('gradient', m.key, x, varargin{:});
        end

        function c = covariance(m, x, varargin)
            %COVARIANCE The joint covariance at some points.
            %   C = covariance(M, X) is points by points by outputs. Option: 'IncludeNoise'.
            [x, varargin] = gpemu.internal.encodePoints(x, m.inputs, varargin);
            c = gpemu_mex('covariance', m.key, x, varargin{:});
        end

        function paths = simulate(m, x, varargin)
            %SIMULATE Sample paths.
            %   PATHS = simulate(M, X, COUNT) is points by paths by outputs; without COUNT, one path.
            %   The seed is drawn from the global random stream, unless 'Seed' gives it. Option:
            %   'IncludeNoise'.
            [count, varargin] = gpemu.internal.leading(varargin, 1);
            [x, varargin] = gpemu.internal.encodePoints(x, m.inputs, varargin);
            [seed, varargin] = gpemu.internal.take(varargin, 'seed', []);
            if isempty(seed)
                seed = floor(rand() * flintmax());
            end
            paths = gpemu_mex('simulate', m.key, x, count, 'seed', seed, varargin{:});
        end

        function answer = outside(m, x, varargin)
            %OUTSIDE Which points lie outside the range of the runs in some input.
            %   TF = outside(M, X) is a logical column.
            [x, varargin] = gpemu.internal.encodePoints(x, m.inputs, varargin);
            answer = logical(gpemu_mex('outside', m.key, x, varargin{:}));
        end

        function about = describe(m)
            %DESCRIBE What was fitted.
            %   D = describe(M) is a struct. Among its fields are input_names, kernel,
            %   length_scales, theta (for the Gaussian kernel), trend_coefficients, variance,
            %   noise_sd, minus_two_log_likelihood and warnings. Each output has a column.
            about = gpemu_mex('describe', m.key);
        end

        function [x, y] = runs(m)
            %RUNS The runs that the model was fitted to.
            %   [X, Y] = runs(M) gives X in the form that gpemu.fit got it, and Y as a matrix.
            report = gpemu_mex('runs', m.key);
            x = gpemu.internal.decodePoints(report.x, m.inputs, m.style);
            y = report.y;
        end

        function [value, slope] = likelihood(m, varargin)
            %LIKELIHOOD The likelihood and its gradient.
            %   [VALUE, SLOPE] = likelihood(M) are -2 log L and its gradient in the log length scales.
            report = gpemu_mex('likelihood', m.key, varargin{:});
            value = report.minus_two_log_likelihood;
            slope = report.likelihood_gradient;
        end

        function v = leaveOneOut(m, varargin)
            %LEAVEONEOUT Predict each run from the others.
            %   V = leaveOneOut(M) is a gpemu.Validation. Options: 'Level', 'BySite', 'IncludeNoise'.
            v = withEntries(gpemu.Validation(), gpemu_mex('leave_one_out', m.key, varargin{:}));
        end

        function v = crossValidate(m, varargin)
            %CROSSVALIDATE Predict each fold of the runs from a fresh fit to the others.
            %   V = crossValidate(M) is a gpemu.Validation, with the fold of each run. Repeats and
            %   sweeps are kept together. Options: 'Folds', 'Level', 'IncludeNoise'.
            v = withEntries(gpemu.Validation(), gpemu_mex('cross_validate', m.key, varargin{:}));
        end

        function v = validate(m, x, varargin)
            %VALIDATE Predict runs that were held out.
            %   V = validate(M, X, Y) is a gpemu.Validation. Options: 'Level' and 'IncludeNoise'.
            %   V = validate(M, DATA) finds the outputs among the named columns of DATA, as does
            %   validate(M, DATA, NAME).
            [x, y, varargin] = encodeRuns(m, x, varargin);
            v = withEntries(gpemu.Validation(), gpemu_mex('validate', m.key, x, y, varargin{:}));
        end

        function s = sensitivity(m, varargin)
            %SENSITIVITY Share the output's variance among the inputs.
            %   S = sensitivity(M) is a gpemu.Sensitivity, with the main and total Sobol indices.
            %   Options:
            %     'SecondOrder', 'Shapley', 'Intervals'   true adds each of them
            %     'Distributions'  a row {input, kind, parameters} for each input that is not uniform
            %                      over the runs, as in {'e', 'normal', [0.05 0.005]}; a matrix with
            %                      a row [low high] for each input; or a struct as in gpemu.design
            %     'Groups'         a row {name, inputs} for each group, as in {'size', {'w', 'h'}}
            %   Inputs are given by name or number, and categories by the names of their levels.
            varargin = gpemu.internal.distributions(varargin, m.inputs);
            [groups, varargin] = gpemu.internal.take(varargin, {'groups', 'group'}, {});
            for row = gpemu.internal.optionRows(groups, 'Groups', 2, '{name, inputs}')'
                members = gpemu.internal.locate(row{2}, m.inputs.names);
                varargin = [varargin, {'-group', {row{1}, members}}]; %#ok<AGROW>
            end
            s = withEntries(gpemu.Sensitivity(), gpemu_mex('sensitivity', m.key, varargin{:}));
        end

        function e = effects(m, varargin)
            %EFFECTS The mean output along each input, averaged over the others.
            %   E = effects(M) is a gpemu.Effects. 'Pair' adds the surface of two inputs, given by
            %   name or number. Other options: 'Distributions' as in sensitivity, 'Grid', 'Level'.
            varargin = gpemu.internal.distributions(varargin, m.inputs);
            varargin = gpemu.internal.byName(varargin, 'pair', m.inputs.names);
            e = withEntries(gpemu.Effects(), gpemu_mex('effects', m.key, varargin{:}));
        end

        function p = propagate(m, varargin)
            %PROPAGATE Quantiles of the output, and probabilities of failure.
            %   P = propagate(M) is a gpemu.Propagation. Options:
            %     'Distributions'  those of the inputs, as in sensitivity
            %     'Correlation'    a row and a column for each input
            %     'InputSample'    draws of the inputs, in place of those two
            %     'Threshold'      the value of the output whose tail is wanted
            %     'Probabilities'  those of the quantiles
            %     'Output'         the outputs that are wanted, by name or number
            varargin = gpemu.internal.distributions(varargin, m.inputs);
            varargin = pointOptions(varargin, m.inputs, {'input_sample'});
            varargin = gpemu.internal.byName(varargin, 'output', m.outputs);
            p = withEntries(gpemu.Propagation(), gpemu_mex('propagate', m.key, varargin{:}));
        end

        function c = calibrate(m, x, varargin)
            %CALIBRATE Infer the inputs that explain some measurements.
            %   C = calibrate(M, X, Y) is a gpemu.Calibration. X has a named column for each input that
            %   was set, or is []. Y has the measurements, with NaN for gaps, or names columns of X.
            %   C = calibrate(M, DATA) finds both among the named columns of DATA, and ignores others.
            %   Options: 'Distributions' gives the priors, as in sensitivity; 'MeasurementSd';
            %   'Discrepancy'; 'Points' to predict the real system at; 'OutputGrid', the times of Y.
            isAlone = mod(numel(varargin), 2) == 0;
            [y, varargin] = gpemu.internal.leading(varargin, []);
            [~, names] = gpemu.internal.splitColumns(x, 'input', varargin);
            if isAlone
                y = names(ismember(names, m.outputs));
                if isempty(y)
                    error('gpemu:input', 'give the measurements as Y, or name them as the outputs');
                end
            end
            varargin = gpemu.internal.distributions(varargin, m.inputs);
            [y, varargin, taken] = gpemu.internal.encodeOutputs(x, y, varargin);
            names(taken) = [];
            names(isAlone & ~ismember(names, m.inputs.names)) = [];
            if isempty(names) && ~isempty(taken)
                x = [];
            elseif ~isempty(names)
                known = struct('names', {names}, 'levels', ...
                               {m.inputs.levels(gpemu.internal.locate(names, m.inputs.names))});
                x = gpemu.internal.modelPoints(x, known, 'x', varargin);
                varargin = [pointOptions(varargin, known, {'points'}), {'input_names', names}];
            end
            entries = gpemu_mex('calibrate', m.key, x, y, varargin{:});
            entries.input_sample = gpemu.internal.decodePoints(entries.input_sample, m.inputs, m.style);
            c = withEntries(gpemu.Calibration(), entries);
        end

        function [x, expected, search] = suggest(m, varargin)
            %SUGGEST Choose the next runs.
            %   X = suggest(M, COUNT) gives COUNT points, in the form that gpemu.fit got the runs.
            %   Without COUNT it gives one.
            %   [X, EXPECTED] = suggest(...) adds a struct with the mean and sd at each and, if they
            %   were chosen from candidates, their candidate_rows. Options:
            %     'Goal'           'accuracy', 'minimum', 'maximum', 'threshold', or 'probability',
            %                      for which EXPECTED says whether the probability is settled
            %     'Threshold'      the value of the output whose contour is sought
            %     'Output'         the output that the goal is about, by name or number
            %     'Distributions'  the region, as in sensitivity
            %     'Candidates'     the only points that may be chosen
            %     'Pending'        runs that have been started and are not yet in the model
            %   [X, EXPECTED, SEARCH] = suggest(...) adds a gpemu.Search, whose help has the goal
            %   'pareto', bounds on outputs and constraints on inputs.
            [count, varargin] = gpemu.internal.leading(varargin, 1);
            varargin = gpemu.internal.distributions(varargin, m.inputs);
            varargin = pointOptions(varargin, m.inputs, {'candidates', 'pending', 'input_sample'});
            varargin = gpemu.internal.byName(varargin, 'output', m.outputs);
            varargin = gpemu.internal.labelled(varargin, m.inputs.names, m.outputs);
            expected = gpemu.internal.warn(gpemu_mex('suggest', m.key, count, varargin{:}));
            search = withEntries(gpemu.Search(), setfield(expected, 'warnings', {})); %#ok<SFLD>
            x = gpemu.internal.decodePoints(expected.points, m.inputs, m.style);
        end

        function m = update(m, x, varargin)
            %UPDATE Add runs.
            %   M2 = update(M, X, Y) is a new model, and M is unchanged.
            %   M2 = update(M, DATA) finds the outputs among the named columns of DATA, as does
            %   update(M, DATA, NAME).
            %   Options: 'Refit', false keeps the hyperparameters, which is much faster;
            %   'NoiseVariance' is that of the new runs.
            [x, y, varargin] = encodeRuns(m, x, varargin);
            varargin = gpemu.internal.labelled(varargin, m.inputs.names, m.outputs);
            m = gpemu.Model(gpemu_mex('update', m.key, x, y, varargin{:}), m.style, true);
        end

        function varargout = plot(m, varargin)
            %PLOT Plot the checks, or the predictions.
            %   plot(M) is plot(leaveOneOut(M)).
            %   plot(M, INPUT) draws the mean and its interval along an input, by name or number.
            %   plot(M, {INPUT1, INPUT2}) draws contours of the mean over two.
            %   plot(M, 'Plot', 'curve') draws all the outputs at one point, with their intervals.
            %   AX = plot(...) gives the axes.
            %
            %   Other inputs are held at the middle of their range or at their commonest level, or as
            %   'At' says: a struct, or a row {input, value} for each. 'Output' picks an output.
            %   Other options: 'Level', 'IncludeNoise', 'Grid', 'Limits' and 'LogAxes'.
            isSlice = mod(numel(varargin), 2) == 1;
            if ~isSlice && ~any(strcmpi(varargin(1:2:end), 'plot'))
                [output, varargin] = gpemu.internal.take(varargin, 'output', []);
                chosen = repmat({'Output', output}, 1, ~isempty(output));
                [varargout{1:nargout}] = plot(leaveOneOut(m, varargin{:}), chosen{:});
            else
                options = [repmat({'along'}, 1, isSlice), varargin];
                options = gpemu.internal.byName(options, 'along', m.inputs.names);
                options = gpemu.internal.byName(heldAt(options, m.inputs), 'output', m.outputs);
                ax = gpemu.internal.draw(gpemu_mex('plot_slice', m.key, options{:}));
                varargout = repmat({ax}, 1, nargout);
            end
        end

        function save(m, file)
            %SAVE Write the file that gpemu.loadModel, and gpemu in every other language, reads.
            %   save(M, FILE) leaves any old file whole if it fails.
            gpemu_mex('save', m.key, gpemu.internal.expandHome(file));
        end

        function bytes = toBytes(m)
            %TOBYTES The contents of the model's file, as a uint8 row for gpemu.loadModel.
            bytes = gpemu_mex('bytes', m.key);
        end

    end

    methods (Hidden)

        function disp(m)
            if ~isscalar(m)
                fprintf('  %d gpemu models\n', numel(m));
                return
            end
            about = describe(m);
            lines = [about.summary; regexprep(about.warnings, '(.+)', 'Warning: $1')];
            fprintf('  %s\n', lines{:});
        end

        function saved = saveobj(m)
            saved = struct('key', m.key, 'style', m.style);
        end

    end

    methods (Hidden, Static)

        function m = loadobj(saved)
            m = gpemu.loadModel(saved);
        end

    end
end

function [x, y, options] = encodeRuns(m, x, options)
    % With an even number of arguments after X there is no Y, and X holds the outputs too.
    if mod(numel(options), 2) == 0 && ~gpemu.internal.isNamed(x)
        error('gpemu:input', 'give the outputs after the inputs, and options in pairs');
    end
    [y, options] = gpemu.internal.leading(options, m.outputs);
    [y, options] = gpemu.internal.encodeOutputs(x, y, options, m.outputs);
    [x, options] = gpemu.internal.encodePoints(x, m.inputs, options);
end

function options = pointOptions(options, inputs, names)
    % Gives the options of these names the model's own columns and level codes.
    for option = names
        [points, options] = gpemu.internal.take(options, strrep(option, '_', ''), []);
        if ~isequal(size(points), [0 0])
            points = gpemu.internal.modelPoints(points, inputs, option{1}, options);
            options = [options, option, {points}]; %#ok<AGROW>
        end
    end
    [~, options] = gpemu.internal.take(options, 'inputnames', []);
end

function options = heldAt(options, inputs)
    % The library takes At as a value for each input, with NaN where none is given.
    [held, options] = gpemu.internal.take(options, 'at', {});
    point = NaN(size(inputs.names));
    for row = gpemu.internal.optionRows(held, 'At', 2, '{input, value}')'
        k = gpemu.internal.locate(row(1), inputs.names);
        value = gpemu.internal.modelCodes(row{2}, inputs, k);
        if ~isscalar(value)
            error('gpemu:option', 'At must give one value for ''%s''', inputs.names{k});
        end
        point(k) = value;
    end
    options = [options, {'at', point}];
end
